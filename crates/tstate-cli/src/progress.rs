//! Progress on standard error, in every phase: a bar on a terminal, and now and then a plain line anywhere else.

use std::cell::RefCell;
use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tstate::{Budget, Phase, Progress, Violation};

use crate::terminal::{Tone, is_capable_terminal, remark};
use crate::units::{self, grouped};

const TICK: Duration = Duration::from_millis(100);

/// A shorter run shows no bar.
const FIRST_BAR: Duration = Duration::from_millis(300);

/// Lines come at this interval at first, and thin out to the next, so that the log of a long run stays short.
const LINE_INTERVALS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

/// A thread that watches a budget, and prints the news in its channel until that closes.
#[derive(Default)]
pub struct ProgressDisplay(RefCell<Option<(Sender<String>, JoinHandle<()>)>>);

impl ProgressDisplay {
    pub fn start(budget: Budget) -> Self {
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || show(&budget, &receiver));
        Self(thread.ok().map(|thread| (sender, thread)).into())
    }

    /// Shows `violation` above the bar.
    pub fn tell(&self, violation: &Violation) {
        self.0.borrow().iter().for_each(|(sender, _)| _ = sender.send(violation.to_string()));
    }

    /// Takes the bar off the screen for good, to make way for the answer.
    pub fn end(&self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.end();
    }
}

fn show(budget: &Budget, news: &Receiver<String>) {
    let on_terminal = is_capable_terminal(io::stderr());
    let mut due = if on_terminal { FIRST_BAR } else { LINE_INTERVALS[0] };
    let mut bar: Option<ProgressBar> = None;
    // Rates count from the first figures, as a resumed run starts with states.
    let mut first = None;
    loop {
        let tell = |violation: &str| remark(Tone::Bad, "found:", violation);
        match (news.recv_timeout(TICK), &bar) {
            (Ok(violation), Some(bar)) => bar.suspend(|| tell(&violation)),
            (Ok(violation), None) => tell(&violation),
            (Err(RecvTimeoutError::Timeout), _) => {}
            (Err(RecvTimeoutError::Disconnected), _) => break,
        }
        let progress = budget.progress();
        let Progress { states, depth, elapsed, memory_bytes, phase, .. } = progress;
        first = first.or((states > 0).then_some(progress));
        if elapsed < due {
            continue;
        }
        let size = format!("{} states", grouped(states));
        let figures = match (phase, first) {
            _ if budget.cancel_switch().is_cancelled() => "stopping; Ctrl-C again quits at once".into(),
            (Phase::Exploring, Some(first)) => {
                let rate = units::rate(states.saturating_sub(first.states), elapsed - first.elapsed);
                format!("{size}, {rate} a second, {}", units::bytes(memory_bytes))
            }
            (_, None) => phase.to_string(),
            _ => format!("{phase}, {size}"),
        };
        if on_terminal {
            let bar = bar.get_or_insert_with(new_bar);
            bar.set_length(progress.level_states.max(1));
            bar.set_position(progress.level_expanded);
            bar.set_prefix(format!("depth {}", grouped(depth)));
            bar.set_message(figures);
        } else {
            let line = format!("{}, depth {}, {figures}", units::time(elapsed), grouped(depth));
            remark(Tone::Heading, "progress:", &line);
            due = elapsed + (elapsed / 2).clamp(LINE_INTERVALS[0], LINE_INTERVALS[1]);
        }
    }
    bar.inspect(ProgressBar::finish_and_clear);
}

/// The bar shows the current level, the only total that is known.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix} [{bar:12}] {wide_msg}");
    let bar = ProgressBar::new(0).with_style(style.expect("the template is valid").progress_chars("=> "));
    bar.with_elapsed(FIRST_BAR)
}
