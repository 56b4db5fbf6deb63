//! The benchmark models for SPIN and Rumur, which compile a model to C. Only the search is timed, not the compiling.
//!
//! One guarded command is one step in both languages, so their state counts must equal tstate's.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;
use crate::cases::Size;
use crate::measure::{Attempt, Bench, words};

/// Guarded commands over small integers. Conditions are written in C's syntax.
pub struct Commands {
    /// Name, array length and greatest value.
    variables: Vec<(&'static str, Option<usize>, usize)>,
    rules: Vec<Rule>,
    invariant: String,
}

struct Rule {
    process: usize,
    guard: String,
    effects: Vec<(String, String)>,
}

fn joined(count: usize, operator: &str, term: impl Fn(usize) -> String) -> String {
    format!("({})", (0..count).map(term).collect::<Vec<_>>().join(operator))
}

impl Commands {
    /// `None` for a model that has no such form.
    pub fn of(model: &str) -> Option<Self> {
        match model.split_once(':').map(|(name, size)| (name, size.parse())) {
            Some(("two-phase", Ok(n))) => Some(Self::two_phase(n)),
            Some(("filter", Ok(n))) => Some(Self::filter(n)),
            _ => None,
        }
    }

    /// Adds a rule, with `#` standing for `process`.
    fn rule(&mut self, process: usize, guard: &str, effects: &[(&str, &str)]) {
        let fill = |text: &str| text.replace('#', &process.to_string());
        let effects = effects.iter().map(|(place, value)| (fill(place), fill(value))).collect();
        self.rules.push(Rule { process, guard: fill(guard), effects });
    }

    fn two_phase(n: usize) -> Self {
        let arrays = [("rm", Some(n), 3), ("heard", Some(n), 1), ("prepared_sent", Some(n), 1)];
        let variables = arrays.into_iter().chain([("tm", None, 2), ("commit_sent", None, 1), ("abort_sent", None, 1)]);
        let none_is = |value| joined(n, " && ", |i| format!("rm[{i}] != {value}"));
        let invariant = format!("{} || {}", none_is(2), none_is(3));
        let mut model = Self { variables: variables.collect(), rules: Vec::new(), invariant };
        let all_heard = joined(n, " && ", |i| format!("heard[{i}] == 1"));
        model.rule(0, &format!("tm == 0 && {all_heard}"), &[("tm", "1"), ("commit_sent", "1")]);
        model.rule(0, "tm == 0", &[("tm", "2"), ("abort_sent", "1")]);
        for i in 0..n {
            model.rule(i, "tm == 0 && prepared_sent[#] == 1", &[("heard[#]", "1")]);
            model.rule(i, "rm[#] == 0", &[("rm[#]", "1"), ("prepared_sent[#]", "1")]);
            model.rule(i, "rm[#] == 0", &[("rm[#]", "3")]);
            model.rule(i, "commit_sent == 1", &[("rm[#]", "2")]);
            model.rule(i, "abort_sent == 1", &[("rm[#]", "3")]);
        }
        model
    }

    fn filter(n: usize) -> Self {
        let top = n - 1;
        let variables =
            vec![("pc", Some(n), 3), ("level", Some(n), top), ("tested", Some(n), n), ("victim", Some(n), top)];
        let alone = |i| format!("(pc[{i}] != 3 || {})", joined(i, " && ", |j| format!("pc[{j}] != 3")));
        let mut model = Self { variables, rules: Vec::new(), invariant: joined(top, " && ", |i| alone(i + 1)) };
        let passes = "(tested[#] == # || level[tested[#]] < level[#] || victim[level[#]] != #)";
        let tested_all = format!("pc[#] == 2 && tested[#] == {n}");
        for i in 0..n {
            model.rule(i, "pc[#] == 0", &[("pc[#]", "1"), ("level[#]", "1")]);
            model.rule(i, "pc[#] == 1", &[("pc[#]", "2"), ("victim[level[#]]", "#")]);
            model.rule(i, &format!("pc[#] == 2 && tested[#] < {n} && {passes}"), &[("tested[#]", "tested[#] + 1")]);
            model.rule(i, &format!("{tested_all} && level[#] == {top}"), &[("pc[#]", "3"), ("tested[#]", "0")]);
            let climb = [("pc[#]", "1"), ("tested[#]", "0"), ("level[#]", "level[#] + 1")];
            model.rule(i, &format!("{tested_all} && level[#] < {top}"), &climb);
            model.rule(i, "pc[#] == 3", &[("pc[#]", "0"), ("level[#]", "0")]);
        }
        model
    }

    fn promela_variables(&self) -> String {
        let declare = |(name, length, _): &(&str, Option<usize>, usize)| {
            format!("byte {name}{};\n", length.map(|length| format!("[{length}]")).unwrap_or_default())
        };
        self.variables.iter().map(declare).collect()
    }

    fn promela_steps(rules: &[Rule]) -> String {
        let step = |Rule { guard, effects, .. }: &Rule| {
            let effects: String = effects.iter().map(|(place, value)| format!("; {place} = {value}")).collect();
            format!(":: d_step {{ {guard}{effects} }}\n")
        };
        rules.iter().map(step).collect()
    }

    fn promela(&self) -> String {
        let steps = Self::promela_steps(&self.rules);
        let check = format!(":: d_step {{ !({}); assert(0) }}", self.invariant);
        format!("{}active proctype model() {{\nend: do\n{steps}{check}\nod\n}}\n", self.promela_variables())
    }

    /// SPIN's fairness is to processes, so here each has its own rules.
    fn promela_with_processes(&self, ltl: &str) -> String {
        let process = |rules: &[Rule]| {
            format!("active proctype p{}() {{\ndo\n{}od\n}}\n", rules[0].process, Self::promela_steps(rules))
        };
        let processes: String = self.rules.chunk_by(|a, b| a.process == b.process).map(process).collect();
        format!("{}{processes}ltl {{ {ltl} }}\n", self.promela_variables())
    }

    fn murphi(&self) -> String {
        let condition = |text: &str| text.replace("==", "=").replace("&&", "&").replace("||", "|");
        let mut text = String::from("var\n");
        let mut start = String::new();
        for (name, length, greatest) in &self.variables {
            let array = length.map(|length| format!("array [0..{}] of ", length - 1)).unwrap_or_default();
            text += &format!("{name}: {array}0..{greatest};\n");
            start += &format!("clear {name}; ");
        }
        text += &format!("startstate begin {start}end;\n");
        for Rule { guard, effects, .. } in &self.rules {
            let effects: String = effects.iter().map(|(place, value)| format!("{place} := {value}; ")).collect();
            text += &format!("rule {} ==> begin {effects}end;\n", condition(guard));
        }
        text + &format!("invariant {};\n", condition(&self.invariant))
    }

    /// SPIN on `cores` processes. Its parallel breadth-first search keeps hashes, and the other three keep states.
    pub fn spin(&self, bench: &Bench, model: &str, breadth_first: bool, cores: usize) -> Result<Attempt> {
        let directory = tempfile::tempdir()?;
        let size = crate::cases::size(model)?;
        std::fs::write(directory.path().join("model.pml"), self.promela())?;
        build(directory.path(), "spin -a model.pml")?;
        // The stack is allocated whole, so it is only as deep as the model needs: two-phase commit has no long run.
        // For the same reason, its cores have to hand work over early.
        let (depth, handoff) = if model.starts_with("two-phase") { (10_000, 2) } else { (size.states, 20) };
        let table = size.states.next_power_of_two().ilog2().max(10);
        // Without a limit, the parallel modes take all the shared memory that there is.
        let shared = format!("-DMEMLIM={}", bench.cap_gib << 9);
        let (mode, options) = match (breadth_first, cores) {
            (true, 1) => ("-DBFS".into(), format!("-w{table}")),
            (false, 1) => (String::new(), format!("-w{table}")),
            (true, _) => (format!("-DBFS_PAR -DBFS_NOTRAIL {shared}"), format!("-w{} -u{cores}", table + 1)),
            (false, _) => (format!("-DNCORE={cores} -DVMAX=64 {shared}"), format!("-w{table} -z{handoff}")),
        };
        let flags = "-O3 -march=native -DSAFETY -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK";
        build(directory.path(), &format!("cc {flags} {mode} -o pan pan.c"))?;
        // The parallel modes name their shared memory after the model's file, which they look for where they run.
        let mut command = words([&"env", &"-C", &directory.path(), &"./pan", &format!("-m{depth}")]);
        command.extend(options.split(' ').map(Into::into));
        bench
            .attempt(&command, size, |text| count_before(text, "states, stored").filter(|_| text.contains("errors: 0")))
    }

    /// SPIN's nested search for a weakly fair run that breaks `ltl`, which must hold. It counts the states of a
    /// product, so its count cannot be compared.
    pub fn spin_liveness(&self, bench: &Bench, model: &str, ltl: &str) -> Result<Attempt> {
        let directory = tempfile::tempdir()?;
        let states = crate::cases::size(model)?.states;
        std::fs::write(directory.path().join("model.pml"), self.promela_with_processes(ltl))?;
        build(directory.path(), "spin -a model.pml")?;
        build(directory.path(), "cc -O3 -march=native -DNOREDUCE -DNOBOUNDCHECK -DNFAIR=3 -o pan pan.c")?;
        let table = format!("-w{}", (4 * states).next_power_of_two().ilog2());
        let command = words([&directory.path().join("pan"), &"-a", &"-f", &format!("-m{}", 4 * states), &table]);
        let is_complete = |text: &str| text.contains("errors: 0") && !text.contains("max search depth too small");
        bench.attempt(&command, None, |text| count_before(text, "states, stored").filter(|_| is_complete(text)))
    }

    pub fn rumur(&self, bench: &Bench, model: &str) -> Result<Attempt> {
        rumur(bench, &self.murphi(), "--deadlock-detection off --pack-state off", crate::cases::size(model)?)
    }
}

/// Rumur's search of the Murphi model `text`.
pub fn rumur(bench: &Bench, text: &str, options: &str, size: Size) -> Result<Attempt> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("model.m"), text)?;
    // It starts with a large table. One that never has to grow is no faster, and with a very small one it crashes.
    let capacity = (32 * size.states.next_power_of_two()).max(8 << 20);
    let options = format!("{options} --counterexample-trace off --colour off --set-capacity {capacity}");
    build(directory.path(), &format!("rumur {options} --threads {} --output model.c model.m", bench.threads))?;
    build(directory.path(), "cc -std=c11 -O3 -march=native -o verifier model.c -lpthread -latomic")?;
    let read = |text: &str| count_before(text, "states, ").filter(|_| text.contains("No error found"));
    bench.attempt(&words([&directory.path().join("verifier")]), size, read)
}

fn build(directory: &Path, command: &str) -> Result<()> {
    let output = Command::new("sh").args(["-c", command]).current_dir(directory).output()?;
    if !output.status.success() {
        return Err(format!("`{command}` failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(())
}

/// The number before the last `marker`, as a count of states.
fn count_before(text: &str, marker: &str) -> Option<Value> {
    let states: f64 = text.rsplit_once(marker)?.0.split_whitespace().last()?.parse().ok()?;
    Some(json!({ "states": states as u64 }))
}
