//! The options that say what to check.

use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Args};
use tstate::{AnyState, Error, Explorer, PropertyKind, Report};
use tstate_formats::{Formula, FormulaKind};

use crate::failure::bad_input;
use crate::run::{AnyExplorer, Builder, Run};

#[derive(Args)]
#[command(next_help_heading = "Properties (each can be repeated)")]
pub struct PropertyOptions {
    /// No reachable state is a deadlock
    // A flag would keep only its last position on the command line.
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "")]
    deadlock: Vec<String>,
    /// The expression is true in every reachable state
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    invariant: Vec<String>,
    /// The expression is true of every step, as in "term' >= term || taken(restart)"
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    step_invariant: Vec<String>,
    /// The expression is true in some reachable state
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    reachable: Vec<String>,
    /// Find the expression's greatest value
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    maximum: Vec<String>,
    /// The formula is true on every fair run, as in 'G (state == 1 -> F state == 2)'
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    ltl: Vec<String>,
    /// The formula is true in every initial state, as in 'AG EF state == 0'
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    ctl: Vec<String>,
    /// One of the model's own properties
    #[arg(long, value_name = "NAME")]
    property: Vec<String>,
    /// For a net, a Model Checking Contest formula file; implies --keep-going
    #[arg(long, value_name = "FILE.xml")]
    formulas: Vec<PathBuf>,

    /// Decide every property, not only up to the first violation
    #[arg(long, help_heading = "Checking")]
    keep_going: bool,
    /// A dead end in which the expression is true is a proper end, not a deadlock
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true, help_heading = "Checking")]
    end: Vec<String>,
    /// Ignore runs where the action stays enabled and is never taken: step, step(2) or step(*)
    #[arg(long, value_name = "ACTION", help_heading = "Checking")]
    weak_fair: Vec<String>,
    /// Ignore runs where the action is enabled again and again and is never taken
    #[arg(long, value_name = "ACTION", help_heading = "Checking")]
    strong_fair: Vec<String>,
    /// For LTL, let every state also repeat
    #[arg(long, help_heading = "Checking")]
    pub stutter: bool,
    /// Look for lassos during the search, and stop once the formulas are decided
    #[arg(long, help_heading = "Checking")]
    early: bool,
    /// For LTL, judge only the runs that never leave the constraint
    #[arg(long, help_heading = "Checking")]
    within_constraint: bool,
}

impl PropertyOptions {
    /// Whether any of these options was given.
    pub fn any(matches: &ArgMatches) -> bool {
        matches.contains_id("PropertyOptions")
    }

    /// The explorer of `run`, with the properties in the order of the command line.
    pub fn explorer<'a>(&self, run: &Run<'a>) -> Result<AnyExplorer<'a>, Error> {
        let matches = run.invocation.matches;
        let mut given = Vec::new();
        for id in
            ["deadlock", "invariant", "step_invariant", "reachable", "maximum", "ltl", "ctl", "property", "formulas"]
        {
            let positions = matches.indices_of(id).into_iter().flatten();
            given.extend(positions.enumerate().map(|(index, position)| (position, id, index)));
        }
        given.sort_unstable();
        let mut explorer = run.explorer();
        for (_, id, index) in given {
            explorer = match id {
                "deadlock" => explorer.deadlock_free(),
                "invariant" => explorer.invariant_text(&self.invariant[index], &self.invariant[index]),
                "step_invariant" => {
                    explorer.step_invariant_text(&self.step_invariant[index], &self.step_invariant[index])
                }
                "reachable" => explorer.reachable_text(&self.reachable[index], &self.reachable[index]),
                "maximum" => explorer.maximum_text(&self.maximum[index], &self.maximum[index]),
                "ltl" => explorer.ltl(&self.ltl[index], &self.ltl[index]),
                "ctl" => explorer.ctl(&self.ctl[index], &self.ctl[index]),
                "property" => explorer.property(&self.property[index]),
                _ => add_formulas(explorer, &self.formulas[index], run)?,
            };
        }
        Ok(explorer
            .with_each(&self.end, Explorer::proper_end_text)
            .with_each(&self.weak_fair, Explorer::weak_fair)
            .with_each(&self.strong_fair, Explorer::strong_fair)
            .with_if(self.keep_going || !self.formulas.is_empty(), Explorer::keep_going)
            .with_if(self.early, Explorer::early)
            .with_if(self.within_constraint, Explorer::within_constraint)
            .with_if(self.stutter, Explorer::stutter))
    }

    /// Adds a warning for each option that can have had no effect.
    pub fn warn(&self, report: &mut Report<AnyState>) {
        let has = |kind| report.properties().iter().any(|property| property.kind() == kind);
        let has_ltl = has(PropertyKind::Ltl);
        let has_fairness = !self.weak_fair.is_empty() || !self.strong_fair.is_empty();
        let warnings = [
            (report.properties().iter().all(|property| property.name() == "assertions"), NOTHING_TO_CHECK),
            (self.stutter && !has_ltl, "--stutter had no effect: it is for LTL formulas, and there is none"),
            (self.early && !has_ltl, "--early had no effect: it is for LTL formulas, and there is none"),
            (
                self.within_constraint && !has_ltl,
                "--within-constraint had no effect: it is for LTL formulas, and there is none",
            ),
            (
                has_fairness && !has_ltl && !has(PropertyKind::Ctl),
                "fairness had no effect: it is for LTL and CTL formulas",
            ),
        ];
        warnings.into_iter().filter(|(applies, _)| *applies).for_each(|(_, warning)| report.warn(warning));
    }
}

const NOTHING_TO_CHECK: &str = "there was nothing to check but any assertions in the model, which declares no property; \
                                give one, such as --deadlock or --invariant EXPRESSION";

fn add_formulas<'a>(explorer: AnyExplorer<'a>, path: &Path, run: &Run) -> Result<AnyExplorer<'a>, Error> {
    let loaded = run.loaded;
    let budget = run.budget.narrowed(None, Some(run.engine_bytes));
    let not_a_net = || bad_input(format!("--formulas is for nets (.pnml), and `{}` is not one", loaded.name));
    let formulas = Formula::all_from_path_within(path, loaded.net.ok_or_else(not_a_net)?, &budget)?;
    formulas.iter().try_fold(explorer, |explorer, formula| {
        let name = formula.name();
        let text = formula.text();
        match formula.kind() {
            FormulaKind::Invariant => Ok(explorer.invariant_text(name, text)),
            FormulaKind::Reachable => Ok(explorer.reachable_text(name, text)),
            FormulaKind::Maximum => Ok(explorer.maximum_text(name, text)),
            FormulaKind::Ltl => Ok(explorer.ltl(name, text)),
            FormulaKind::Ctl => Ok(explorer.ctl(name, text)),
            other => Err(bad_input(format!("{}: cannot check a formula of kind {other:?}", path.display()))),
        }
    })
}
