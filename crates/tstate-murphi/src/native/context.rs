//! What compiled code is given beside its memory, and the way back from it into Rust.

#![allow(unsafe_code)]

use crate::ir::{Event, Host};

/// The status of an event that is a step. Any other is one more than a fault.
pub const STEP: i64 = 0;

pub type Entry = unsafe extern "sysv64" fn(memory: *mut u64, context: *mut Context) -> i64;

#[repr(C)]
pub struct Context<'h> {
    /// The address of each routine's code.
    pub routines: *const usize,
    pub report: unsafe extern "sysv64" fn(*mut Context, i64, i64) -> i64,
    memory: *mut [u64],
    host: Host<'h>,
}

/// Runs the code at `routines[routine]`.
///
/// # Safety
/// `routines` must be the addresses of one program's translated routines, `routine` one that takes no parameters, and
/// `memory` at least a word longer than the size for which they were translated.
#[inline]
pub unsafe fn enter(routines: &[usize], routine: usize, memory: &mut [u64], host: Host) -> i64 {
    let memory = std::ptr::from_mut(memory);
    let mut context = Context { routines: routines.as_ptr(), report, memory, host };
    // SAFETY: such a routine has this signature. It touches only `memory`, `context` and `routines`, which outlive it.
    unsafe { std::mem::transmute::<usize, Entry>(routines[routine])(memory.cast(), &raw mut context) }
}

/// A panic cannot unwind through compiled code, and ends the process here. So no host runs a user's code.
unsafe extern "sysv64" fn report(context: *mut Context, status: i64, value: i64) -> i64 {
    let event = if status == STEP { Event::Step(value as usize) } else { Event::Fault(status as usize - 1, value) };
    // SAFETY: this is the context that `enter` made. The code that shares it and its memory waits for this call.
    unsafe { ((*context).host)(&mut *(*context).memory, event).into() }
}
