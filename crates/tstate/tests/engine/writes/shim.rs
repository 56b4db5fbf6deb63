//! A library for `LD_PRELOAD` that makes calls on files fail. The test beside it compiles it alone.
//!
//! `FAULT` is `CALL FILE NUMBER KIND`: the fault strikes at that call, counted from 0, on the files whose paths contain FILE.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut c_int;
    fn raise(signal: c_int) -> c_int;
}

const RTLD_NEXT: *mut c_void = -1isize as _;
const SIGKILL: c_int = 9;

static CALLS: AtomicU64 = AtomicU64::new(0);

/// The kind of fault, if one strikes now. An error number goes on striking.
fn strikes(call: &str, path: impl FnOnce() -> Option<String>) -> Option<String> {
    let fault = std::env::var("FAULT").ok()?;
    let [wanted, file, number, kind] = fault.split(' ').collect::<Vec<_>>()[..] else { return None };
    if wanted != call || !format!("{}$", path()?).contains(file) {
        return None;
    }
    let since = CALLS.fetch_add(1, Relaxed).checked_sub(number.parse().ok()?)?;
    if since == 0 {
        std::fs::create_dir("struck").ok()?;
    }
    (since == 0 || kind.parse::<c_int>().is_ok()).then(|| kind.into())
}

fn path_of(file: c_int) -> Option<String> {
    Some(std::fs::read_link(format!("/proc/self/fd/{file}")).ok()?.to_str()?.into())
}

/// Kills the process, or sets the error number that `kind` is.
fn fail(kind: &str) -> isize {
    // SAFETY: both are plain calls of the C library, and the first gives this thread's own `errno`.
    unsafe { *__errno_location() = kind.parse().unwrap_or_else(|_| raise(SIGKILL)) };
    -1
}

fn write_badly(kind: &str, bytes: &[u8], write: impl Fn(&[u8]) -> isize) -> isize {
    let half = &bytes[..bytes.len().div_ceil(2)];
    match kind {
        "flip" => {
            let mut flipped = bytes.to_vec();
            flipped[half.len() - 1] ^= 1 << (bytes.len() % 8);
            write(&flipped)
        }
        "short" => write(half),
        "torn" => write(half) + (bytes.len() - half.len()) as isize,
        _ => {
            write(half);
            fail(kind)
        }
    }
}

/// Defines the C function `$name`, which passes the call on unless a fault strikes.
macro_rules! replace {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty, $path:expr, |$kind:ident, $real:ident| $faulty:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the C library's function of this name has this type, and the caller vouches for the arguments.
            unsafe {
                let $real: unsafe extern "C" fn($($type),*) -> $result =
                    std::mem::transmute(dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast()));
                match strikes(stringify!($name), || $path) {
                    Some($kind) => $faulty,
                    None => $real($($argument),*),
                }
            }
        }
    };
}

replace!(write(file: c_int, bytes: *const u8, len: usize) -> isize, path_of(file), |kind, real| {
    write_badly(&kind, std::slice::from_raw_parts(bytes, len), |bytes| real(file, bytes.as_ptr(), bytes.len()))
});
replace!(pwrite64(file: c_int, bytes: *const u8, len: usize, at: i64) -> isize, path_of(file), |kind, real| {
    write_badly(&kind, std::slice::from_raw_parts(bytes, len), |bytes| real(file, bytes.as_ptr(), bytes.len(), at))
});
replace!(read(file: c_int, bytes: *mut u8, len: usize) -> isize, path_of(file), |kind, real| fail(&kind));
replace!(fsync(file: c_int) -> c_int, path_of(file), |kind, real| fail(&kind) as c_int);
replace!(flock(file: c_int, how: c_int) -> c_int, path_of(file), |kind, real| fail(&kind) as c_int);
replace!(
    rename(from: *const c_char, to: *const c_char) -> c_int,
    CStr::from_ptr(from).to_str().ok().map(String::from),
    |kind, real| fail(&kind) as c_int
);
