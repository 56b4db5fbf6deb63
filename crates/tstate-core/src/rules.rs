//! Which settings go together. Every refusal of a mix comes from this table, and the manual is checked against it.

use crate::error::{Error, ErrorKind};

/// Something that a run can be asked to do or use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Setting::name` says what each is")]
pub enum Setting {
    Fingerprints,
    Spilling,
    Checkpoints,
    Cluster,
    Symmetry,
    PartialOrder,
    Constraint,
    DeclaredConstraint,
    DepthLimit,
    UnexpandedLevel,
    StateLimit,
    Temporal,
    Ctl,
    EarlyLassos,
    Fairness,
    Properties,
    GraphAnalysis,
    Simulation,
    Hunt,
    Tests,
    Validation,
    Stepping,
    Induction,
    Abstraction,
    View,
    LocalStates,
}

impl Setting {
    /// Its name in messages and in the manual.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fingerprints => "a store of fingerprints",
            Self::Spilling => "spilling",
            Self::Checkpoints => "a checkpoint",
            Self::Cluster => "a cluster",
            Self::Symmetry => "symmetry reduction",
            Self::PartialOrder => "partial-order reduction",
            Self::Constraint => "a constraint",
            Self::DeclaredConstraint => "a constraint that the model declares",
            Self::DepthLimit => "a depth limit",
            Self::UnexpandedLevel => "skipping the last level",
            Self::StateLimit => "a limit on states",
            Self::Temporal => "LTL or CTL",
            Self::Ctl => "CTL",
            Self::EarlyLassos => "looking for lassos early",
            Self::Fairness => "added fairness",
            Self::Properties => "added properties",
            Self::GraphAnalysis => "a graph analysis",
            Self::Simulation => "a simulation",
            Self::Hunt => "a hunt",
            Self::Tests => "making tests",
            Self::Validation => "validating a log",
            Self::Stepping => "stepping",
            Self::Induction => "a test of induction",
            Self::Abstraction => "an abstraction",
            Self::View => "a view",
            Self::LocalStates => "a model that is not portable",
        }
    }
}

/// Each of the first settings cannot work with any of the second, for this reason.
pub const RULES: &[(&[Setting], &[Setting], &str)] = {
    use Setting::*;
    const WHOLE_GRAPH: &[Setting] = &[Temporal, GraphAnalysis, Abstraction];
    const PROOFS: &[Setting] = &[Induction, Abstraction];
    const FOLLOWERS: &[Setting] = &[Tests, Validation, Stepping];
    const REDUCTIONS: &[Setting] = &[Symmetry, PartialOrder];
    &[
        (PROOFS, &[Properties, Fairness], "its verdict could be taken to cover them, so run them separately"),
        (PROOFS, &[Constraint], "the constraint would hide steps"),
        (PROOFS, &[Cluster], "it runs in one process"),
        (
            REDUCTIONS,
            &[GraphAnalysis, Simulation, Hunt, Tests, Validation, Stepping, Induction, Abstraction],
            "it serves only a search that counts states or checks properties",
        ),
        (&[PartialOrder], &[View], "footprints describe real states"),
        (&[PartialOrder], &[DepthLimit], "it may reach a state by a longer way"),
        (&[PartialOrder], &[Constraint, DeclaredConstraint], "the order that it keeps may leave the bounds"),
        (&[Simulation, Hunt], &[Temporal], "those need the whole state graph"),
        (&[Simulation, Hunt], &[Cluster, Checkpoints], "run it with several seeds instead"),
        (&[Simulation], &[StateLimit], "it stores no states, so limit its walks or its time instead"),
        (&[Simulation], &[UnexpandedLevel], "a walk has no levels"),
        (&[Hunt, Tests, Validation, Stepping], &[UnexpandedLevel], "it expands every state that it looks at"),
        (FOLLOWERS, &[Properties, Fairness], "it decides no property, so check them separately"),
        (FOLLOWERS, &[Fingerprints, Cluster, Checkpoints], "it keeps whole states, in the memory of one process"),
        (&[Validation], &[DepthLimit], "the log says how long the run is"),
        (WHOLE_GRAPH, &[Fingerprints], "it needs the exact store, since a collision could hide a state"),
        (&[Ctl, EarlyLassos, GraphAnalysis, Abstraction], &[Cluster], "it needs the state graph in one process"),
        (&[Checkpoints, Cluster], &[LocalStates], "its states mean nothing outside this process"),
    ]
};

/// Refuses the first mix among `settings` that cannot work. Each comes with words that say more, or none.
pub fn check(settings: &[(Setting, String)]) -> Result<(), Error> {
    let find = |among: &[Setting]| {
        let (setting, detail) = settings.iter().find(|(setting, _)| among.contains(setting))?;
        Some(if detail.is_empty() { setting.name().into() } else { format!("{} ({detail})", setting.name()) })
    };
    let broken = RULES.iter().find_map(|(these, those, why)| Some((find(these)?, find(those)?, why)));
    broken.map_or(Ok(()), |(this, that, why)| {
        Err(Error::new(ErrorKind::Unsupported, format!("{this} cannot work with {that}: {why}")))
    })
}
