//! Runs a command several times under caps, and keeps its times, peak memory and counts.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display, Formatter};
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::{Args, ValueEnum};
use serde_json::Value;
use wait4::Wait4;

use crate::Result;
use crate::cases::Size;
use crate::child::Contender;

/// The exit status of `timeout` when it has had to end the command.
const TIMED_OUT: i32 = 124;

/// A run longer than this is not repeated: its spread matters little beside the ratios.
const REPEAT_BELOW_SECONDS: f64 = 20.0;

#[derive(Args, Clone)]
pub struct Bench {
    /// The most threads that any checker gets
    #[arg(long, global = true, default_value_t = 2)]
    pub threads: usize,
    /// How often a short measurement is repeated
    #[arg(long, global = true, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    /// The cap on each run's time
    #[arg(long, global = true, default_value_t = 120)]
    pub cap_seconds: u64,
    /// The cap on each run's address space
    #[arg(long, global = true, default_value_t = 8)]
    pub cap_gib: u64,
}

pub struct Measured {
    /// In ascending order.
    seconds: Vec<f64>,
    pub peak_bytes: u64,
    /// What the last run printed.
    pub output: Value,
}

/// A measurement, or why there is none.
pub type Attempt = std::result::Result<Measured, String>;

pub fn words<const N: usize>(words: [&dyn AsRef<OsStr>; N]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().into()).collect()
}

impl Bench {
    pub fn print_heading(&self) {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let processor = info.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let rustc = version("rustc", "--version").unwrap_or_default();
        println!(
            "{}, {cores} cores; {rustc}; tstate {}",
            processor.unwrap_or("unknown processor"),
            env!("CARGO_PKG_VERSION")
        );
        let Self { threads, runs, cap_seconds, cap_gib } = self;
        println!("Up to {threads} threads; median of up to {runs} runs; caps of {cap_seconds} s and {cap_gib} GiB.");
        if cfg!(debug_assertions) {
            println!("This is not a release build, so the figures mean nothing.");
        }
    }

    /// Measures `command`, whose output `read` turns into JSON with a count of `states`. A wrong count is an error.
    pub fn attempt(
        &self,
        command: &[OsString],
        size: impl Into<Option<Size>>,
        read: impl Fn(&str) -> Option<Value>,
    ) -> Result<Attempt> {
        let size = size.into();
        let mut measured = Measured { seconds: Vec::new(), peak_bytes: 0, output: Value::Null };
        while measured.seconds.len() < self.runs as usize && measured.seconds.first() < Some(&REPEAT_BELOW_SECONDS) {
            // An interrupt lets SPIN release its shared memory, which would outlive it otherwise.
            let kibibytes = self.cap_gib << 20;
            let timeout = format!("timeout -s INT {}", self.cap_seconds);
            let caps = format!("ulimit -c 0; ulimit -v {kibibytes}; exec {timeout} \"$@\"");
            let start = Instant::now();
            let mut text = String::new();
            let mut shell = Command::new("sh");
            let mut child =
                shell.args(["-c", &caps, "sh"]).args(command).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            child.stdout.take().ok_or("the child has no output")?.read_to_string(&mut text)?;
            let used = child.wait4()?;
            let seconds = start.elapsed().as_secs_f64();
            measured.output = match (used.status.code(), read(&text)) {
                (Some(TIMED_OUT), _) => return Ok(Err(format!("over {} s", self.cap_seconds))),
                (Some(0 | 1), Some(output)) => output,
                _ => return Ok(Err(format!("failed at {} MiB ({})", used.rusage.maxrss >> 20, used.status))),
            };
            let states = measured.output["states"].as_u64();
            let edges = measured.output["edges"].as_u64();
            let differs = |size: Size| {
                states != Some(size.states) || edges.zip(size.edges).is_some_and(|(found, right)| found != right)
            };
            if size.is_some_and(differs) {
                return Err(format!("{command:?} counted {states:?} states and {edges:?} edges, which is wrong").into());
            }
            measured.seconds.push(measured.output["timed_seconds"].as_f64().unwrap_or(seconds));
            measured.peak_bytes = measured.peak_bytes.max(used.rusage.maxrss);
        }
        measured.seconds.sort_by(f64::total_cmp);
        Ok(Ok(measured))
    }

    /// Measures one of the contenders that this program holds.
    pub fn child(&self, contender: Contender, model: &str, threads: usize) -> Result<Attempt> {
        self.child_of_size(contender, model, threads, crate::cases::size(model)?)
    }

    pub fn child_of_size(&self, contender: Contender, model: &str, threads: usize, size: Size) -> Result<Attempt> {
        let name = contender.to_possible_value().ok_or("a contender has a name")?;
        let program = std::env::current_exe()?;
        let threads = threads.to_string();
        let command = words([&program, &"child", &name.get_name(), &model, &"--threads", &threads]);
        self.attempt(&command, size, |text| serde_json::from_str(text).ok())
    }

    /// Measures the `tstate` command with `arguments` and `--json`.
    pub fn tstate(&self, arguments: &[&str], threads: usize, size: Size) -> Result<Measured> {
        let mut command = vec![tstate_binary()?.into()];
        command.extend(arguments.iter().chain(&["--json", "--threads", &threads.to_string()]).map(OsString::from));
        let attempt = self.attempt(&command, size, |text| serde_json::from_str(text).ok())?;
        attempt.map_err(|why| format!("{command:?}: {why}").into())
    }
}

/// Builds the command line once, in the directory above this program's.
fn tstate_binary() -> Result<PathBuf> {
    static BUILT: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--release", "-p", "tstate-cli"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    if !BUILT.get_or_init(|| build.status().is_ok_and(|status| status.success())) {
        return Err("cannot build the tstate command".into());
    }
    Ok(std::env::current_exe()?.with_file_name("../tstate"))
}

/// The first line that a program prints about itself, or `None` if it is not installed.
pub fn version(program: &str, flag: &str) -> Option<String> {
    let output = Command::new(program).arg(flag).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned())
}

impl Measured {
    pub fn seconds(&self) -> f64 {
        self.seconds[self.seconds.len() / 2]
    }

    pub fn mebibytes(&self) -> f64 {
        self.peak_bytes as f64 / f64::from(1 << 20)
    }

    pub fn number(&self, name: &str) -> f64 {
        self.output[name].as_f64().unwrap_or(f64::NAN)
    }

    pub fn bytes_a_state(&self) -> f64 {
        self.peak_bytes as f64 / self.number("states")
    }

    pub fn nanoseconds_an_edge(&self) -> f64 {
        1e9 * self.seconds() / self.number("edges")
    }
}

/// The median time, and the range if there was more than one run.
impl Display for Measured {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let digits = if self.seconds() < 0.1 { 3 } else { 2 };
        write!(f, "{:.digits$}", self.seconds())?;
        match self.seconds[..] {
            [least, .., most] => write!(f, " ({least:.digits$}–{most:.digits$})"),
            _ => Ok(()),
        }
    }
}
