//! Starts the processes of a cluster, and ends any that a failed test leaves behind.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A directory with a hosts file and a secret.
pub struct Site {
    directory: TempDir,
    pub hosts: Vec<String>,
}

pub struct Process {
    pub child: Child,
    logs: TempDir,
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Site {
    pub fn new(count: usize) -> Self {
        let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let hosts = listeners.iter().map(|listener| listener.local_addr().unwrap().to_string()).collect();
        let site = Self { directory: TempDir::new().unwrap(), hosts };
        fs::write(site.path("hosts"), site.hosts.join("\n")).unwrap();
        fs::write(site.path("secret"), "correct horse\n").unwrap();
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tstate"));
        command.args(line.split_whitespace()).current_dir(&self.directory).env_remove("SLURM_PROCID");
        command
    }

    pub fn start(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    pub fn rank(&self, rank: usize, line: &str) -> Process {
        self.start(&format!("{line} --threads 1 --hosts hosts --secret-file secret --rank {rank}"))
    }

    pub fn all(&self, line: &str) -> Vec<Process> {
        (0..self.hosts.len()).map(|rank| self.rank(rank, line)).collect()
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let logs = TempDir::new().unwrap();
        let [stdout, stderr] = ["out", "err"].map(|name| File::create(logs.path().join(name)).unwrap());
        Self { child: command.stdout(stdout).stderr(stderr).spawn().unwrap(), logs }
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.logs.path().join("err")).unwrap()
    }

    pub fn end(mut self) -> Ended {
        wait_until("a process ends", || self.child.try_wait().unwrap().is_some());
        let stdout = fs::read_to_string(self.logs.path().join("out")).unwrap();
        Ended { status: self.child.wait().unwrap().code(), stdout, stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Ended {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in {self:?}"))
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert!(self.status == Some(status) && words.iter().all(|word| self.stderr.contains(word)), "{self:?}");
        assert!(self.stdout.is_empty() && self.stderr.matches("error:").count() == 1, "{self:?}");
    }

    /// The status, and all of the report that must not depend on the processes.
    #[track_caller]
    pub fn essence(&self) -> (Option<i32>, [Value; 8]) {
        let fields = ["states", "edges", "depth", "dead_ends", "exact", "stopped_by", "properties", "unreduced_states"];
        let json = self.json();
        assert!(json["states"].is_u64(), "{self:?}");
        (self.status, fields.map(|field| json[field].clone()))
    }
}

/// What rank 0 reported, once the others are seen to have ended alike and in silence.
#[track_caller]
pub fn report(processes: Vec<Process>) -> Ended {
    let mut ended: Vec<_> = processes.into_iter().map(Process::end).collect();
    for other in &ended[1..] {
        assert_eq!((other.status, &*other.stdout, &*other.stderr), (ended[0].status, "", ""), "{ended:?}");
    }
    ended.swap_remove(0)
}
