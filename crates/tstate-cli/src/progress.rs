//! Progress on standard error: a bar on a terminal, and now and then a plain line anywhere else.

use std::cell::{Cell, OnceCell};
use std::io;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tstate::{Cancel, Phase, Progress};
use tstate_core::summary::grouped;

use crate::output::{Tone, is_capable_terminal, remark};
use crate::units;

/// A shorter run shows no bar.
const FIRST_BAR: Duration = Duration::from_millis(300);

/// Lines come at this interval at first, and thin out to the next, so that the log of a long run stays short.
const LINE_INTERVALS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

pub struct ProgressDisplay {
    quiet: bool,
    on_terminal: bool,
    cancel: Cancel,
    bar: OnceCell<ProgressBar>,
    next_line: Cell<Duration>,
    /// The time and states of the first figures. Rates count from there, as a resumed run starts with states.
    first: OnceCell<(Duration, u64)>,
}

impl ProgressDisplay {
    pub fn new(quiet: bool, cancel: Cancel) -> Self {
        let on_terminal = is_capable_terminal(io::stderr());
        let next_line = Cell::new(LINE_INTERVALS[0]);
        Self { quiet, on_terminal, cancel, bar: OnceCell::new(), next_line, first: OnceCell::new() }
    }

    pub fn update(&self, progress: &Progress) {
        let Progress { states, depth, elapsed, level_states, level_expanded, memory_bytes, phase, .. } = *progress;
        let (since, before) = *self.first.get_or_init(|| (elapsed, states));
        if self.quiet || elapsed < if self.on_terminal { FIRST_BAR } else { self.next_line.get() } {
            return;
        }
        let figures = match phase {
            _ if self.cancel.is_cancelled() => "stopping; Ctrl-C again quits at once".into(),
            Phase::Exploring => {
                let rate = units::rate(states.saturating_sub(before), elapsed.saturating_sub(since));
                format!("{} states, {rate} a second, {}", grouped(states), units::bytes(memory_bytes))
            }
            _ => format!("finding the trace, {} states", grouped(states)),
        };
        if self.on_terminal {
            let bar = self.bar.get_or_init(new_bar);
            bar.set_length(level_states);
            bar.set_position(level_expanded);
            bar.set_prefix(format!("depth {}", grouped(depth)));
            bar.set_message(figures);
        } else {
            remark(
                Tone::Heading,
                "progress:",
                &format!("{}, depth {}, {figures}", units::time(elapsed), grouped(depth)),
            );
            self.next_line.set(elapsed + (elapsed / 2).clamp(LINE_INTERVALS[0], LINE_INTERVALS[1]));
        }
    }

    /// Says what a run that has been showing a bar has gone on to.
    pub fn announce(&self, work: &'static str) {
        self.bar.get().inspect(|bar| bar.set_message(work));
    }

    /// Takes the bar off the screen, to make way for the answer.
    pub fn clear(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.clear();
    }
}

/// The bar shows the current level, the only total that is known. Its clock also runs during an analysis.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix} [{bar:12}] {wide_msg}");
    let bar = ProgressBar::new(0).with_style(style.expect("the template is valid").progress_chars("=> "));
    let bar = bar.with_elapsed(FIRST_BAR);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
