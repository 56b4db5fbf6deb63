//! The options that say what to check.

use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Args};
use tstate::internal::{Asked, Job};
use tstate_core::Error;
use tstate_core::spec::{Claim, DEADLOCK_FREE, Fairness, Property, Term};
use tstate_formats::{Formula, FormulaKind};

use crate::failure::bad_input;
use crate::source::Subject;

#[derive(Args)]
#[command(next_help_heading = "Properties (each can be repeated)")]
pub struct Questions {
    /// No reachable state is a deadlock
    // A flag would keep only its last position on the command line.
    #[arg(long, action = ArgAction::Append, num_args = 0, default_missing_value = "")]
    deadlock: Vec<String>,
    /// The expression is true in every reachable state
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    invariant: Vec<String>,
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
    /// Ignore runs where the action stays enabled and is never taken: step, step(2) or step(*)
    #[arg(long, value_name = "ACTION", help_heading = "Checking")]
    weak_fair: Vec<String>,
    /// Ignore runs where the action is enabled again and again and is never taken
    #[arg(long, value_name = "ACTION", help_heading = "Checking")]
    strong_fair: Vec<String>,
    /// For LTL, let every state also repeat
    #[arg(long, help_heading = "Checking")]
    pub stutter: bool,
}

impl Questions {
    /// Whether any of these options was given.
    pub fn any(matches: &ArgMatches) -> bool {
        matches.contains_id("Questions")
    }

    /// Adds the questions to `job`, and gives a warning for each that can have no effect.
    pub fn ask(&self, job: &mut Job, subject: &Subject, matches: &ArgMatches) -> Result<Vec<String>, Error> {
        let fair = |strong| move |actions: &String| Fairness { strong, actions: actions.clone() };
        job.fairness = self.weak_fair.iter().map(fair(false)).chain(self.strong_fair.iter().map(fair(true))).collect();
        job.asked = self.in_order(subject, matches)?;
        job.options.keep_going = self.keep_going || !self.formulas.is_empty();
        job.stutter = self.stutter;

        let properties = job.properties(subject.model)?;
        let has_ltl = properties.iter().any(|property| matches!(property.claim, Claim::Ltl(_)));
        let has_ctl = properties.iter().any(|property| matches!(property.claim, Claim::Ctl(_)));
        let warnings = [
            (properties.is_empty(), NOTHING_TO_CHECK),
            (self.stutter && !has_ltl, "--stutter had no effect: it is for LTL formulas, and there is none"),
            (
                !job.fairness.is_empty() && !has_ltl && !has_ctl,
                "fairness had no effect: it is for LTL and CTL formulas",
            ),
        ];
        Ok(warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.into()).collect())
    }

    fn in_order(&self, subject: &Subject, matches: &ArgMatches) -> Result<Vec<Asked>, Error> {
        let given = |name: &str, claim| Asked::Given(Property { name: name.into(), claim });
        type Meaning<'a> = &'a dyn Fn(&str) -> Asked;
        let options: [(&str, &[String], Meaning); 7] = [
            ("deadlock", &self.deadlock, &|_| given(DEADLOCK_FREE, Claim::DeadlockFree)),
            ("invariant", &self.invariant, &|text| given(text, Claim::Invariant(Term::Text(text.into())))),
            ("reachable", &self.reachable, &|text| given(text, Claim::Reachable(Term::Text(text.into())))),
            ("maximum", &self.maximum, &|text| given(text, Claim::Maximum(Term::Text(text.into())))),
            ("ltl", &self.ltl, &|text| given(text, Claim::Ltl(text.into()))),
            ("ctl", &self.ctl, &|text| given(text, Claim::Ctl(text.into()))),
            ("property", &self.property, &|name| Asked::Declared(name.into())),
        ];
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let mut asked = Vec::new();
        for (id, texts, meaning) in options {
            asked.extend(positions(id).zip(texts.iter().map(|text| meaning(text))));
        }
        for (position, path) in positions("formulas").zip(&self.formulas) {
            asked.extend(read_formulas(path, subject)?.into_iter().map(|property| (position, Asked::Given(property))));
        }
        asked.sort_by_key(|(position, _)| *position);
        Ok(asked.into_iter().map(|(_, asked)| asked).collect())
    }
}

const NOTHING_TO_CHECK: &str = "there was nothing to check but any assertions in the model, which declares no property; \
                                give one, such as --deadlock or --invariant EXPRESSION";

fn read_formulas(path: &Path, subject: &Subject) -> Result<Vec<Property>, Error> {
    let not_a_net = || bad_input(format!("--formulas is for nets (.pnml), and `{}` is not one", subject.name));
    let net = subject.net.ok_or_else(not_a_net)?;
    let property = |formula: Formula| {
        let text = formula.text().to_owned();
        let claim = match formula.kind() {
            FormulaKind::Invariant => Claim::Invariant(Term::Text(text)),
            FormulaKind::Reachable => Claim::Reachable(Term::Text(text)),
            FormulaKind::Maximum => Claim::Maximum(Term::Text(text)),
            FormulaKind::Ltl => Claim::Ltl(text),
            FormulaKind::Ctl => Claim::Ctl(text),
            other => return Err(bad_input(format!("{}: cannot check a formula of kind {other:?}", path.display()))),
        };
        Ok(Property { name: formula.name().into(), claim })
    };
    Formula::all_from_path(path, net)?.into_iter().map(property).collect()
}
