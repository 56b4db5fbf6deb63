//! All that a run is asked for, except the model.

use tstate_analysis::property::Subject;
use tstate_core::constraint::Constrained;
use tstate_core::declared::{Fairness, Property, Term};
use tstate_core::model::{Model, Needs, Probe};
use tstate_core::options::{Options, Store};
use tstate_core::progress::Progress;
use tstate_core::reductions::Reductions;
use tstate_core::rules::{self, Setting};
use tstate_core::search::Cluster;
use tstate_core::violation::Violation;
use tstate_core::{Budget, Error, ErrorKind, Run};

/// A property to check, or several.
#[derive(Clone, Debug)]
pub enum Asked {
    Given(Property),
    /// The one that the model declares under this name.
    Declared(String),
    AllDeclared,
}

type ProgressFn<'a> = Box<dyn Fn(&Progress) + 'a>;
type ViolationFn<'a> = Box<dyn Fn(&Violation) + 'a>;

#[derive(Default)]
pub struct Job<'a> {
    pub options: Options,
    /// If there is none, the model's own properties are checked.
    pub asked: Vec<Asked>,
    /// Beyond the model's own.
    pub fairness: Vec<Fairness>,
    /// Beyond the model's own.
    pub constraints: Vec<Term>,
    /// Conditions that make a dead end proper, beyond the model's own.
    pub ends: Vec<Term>,
    /// What a hunt keeps low.
    pub guide: Option<Term>,
    pub stutter: bool,
    pub early: bool,
    pub within_constraint: bool,
    /// Whether formulas are checked by sweeps even if the graph would fit in memory.
    pub streamed: bool,
    /// How many of a vertex's 32 bits to do without, in tests.
    pub lost_bits: u32,
    pub reductions: Reductions,
    /// The observers that are called once for each state.
    pub visitors: Vec<usize>,
    /// For [`Explorer::refines`](crate::Explorer::refines), which checks no assertions: the specification's identity.
    pub sole_refinement: Option<String>,
    pub field_values: bool,
    pub exhaustive: bool,
    pub progress: Option<ProgressFn<'a>>,
    pub on_violation: Option<ViolationFn<'a>>,
    pub cluster: Option<&'a dyn Cluster>,
}

/// `model` within its own constraints, and `more`.
pub fn constrained<'m>(model: &'m dyn Model, more: &[Term]) -> Result<Constrained<'m>, Error> {
    let terms = model.declared().constraints.iter().chain(more);
    Ok(Constrained { inner: model, conditions: state_conditions(model, terms, "a constraint")? })
}

/// Binds `terms`, each of which must read the state alone because it is `what`.
pub fn state_conditions<'t>(
    model: &dyn Model,
    terms: impl IntoIterator<Item = &'t Term>,
    what: &str,
) -> Result<Vec<Probe<'static>>, Error> {
    let bind = |term| {
        let in_it = |error: Error| Error::new(error.kind(), format!("in {what}: {}", error.message()));
        let probe = Subject::bind(model, term, false).map_err(in_it)?.probe();
        let message = || format!("{what} is about one state, so it cannot use `dead`, `deadlock` or `enabled`");
        (probe.needs == Needs::State).then_some(probe).ok_or_else(|| Error::new(ErrorKind::Input, message()))
    };
    terms.into_iter().map(bind).collect()
}

impl Job<'_> {
    /// Starts a run on `model` within `budget`, unless the settings and what the run is `for` cannot go together.
    pub fn start<'r>(
        &'r self,
        model: &'r dyn Model,
        budget: &Budget,
        purposes: impl IntoIterator<Item = (Setting, String)>,
    ) -> Result<Run<'r>, Error> {
        let Self { options, reductions, .. } = self;
        let settings = [
            (Setting::Fingerprints, options.store != Store::Exact),
            (Setting::Spilling, options.spill.is_some()),
            (Setting::Checkpoints, options.checkpoint.directory.is_some()),
            (Setting::Cluster, self.cluster.is_some()),
            (Setting::Symmetry, reductions.symmetry),
            (Setting::PartialOrder, reductions.partial_order),
            (Setting::Constraint, !self.constraints.is_empty()),
            (Setting::DeclaredConstraint, !model.declared().constraints.is_empty()),
            (Setting::DepthLimit, options.max_depth.is_some()),
            (Setting::UnexpandedLevel, options.skip_last_level),
            (Setting::StateLimit, options.max_states.is_some()),
            (Setting::EarlyLassos, self.early),
            (Setting::Fairness, !self.fairness.is_empty()),
            (Setting::Properties, !self.asked.is_empty()),
        ];
        let settings = settings.into_iter().filter(|(_, is_set)| *is_set).map(|(setting, _)| (setting, String::new()));
        let mut settings: Vec<_> = settings.chain(purposes).collect();
        settings.extend(model.declared().not_portable.clone().map(|reason| (Setting::LocalStates, reason)));
        rules::check(&settings)?;
        model.declared().settings.note_run(options.store, reductions.full_audit);
        let progress = self.progress.as_deref().map(|progress| progress as _);
        let on_violation = self.on_violation.as_deref().map(|listener| listener as _);
        Ok(Run { progress, on_violation, ..Run::new(model, options, budget)? })
    }

    /// The model's own constraints and the job's, for a wrapper that is made later.
    pub fn bound_constraints(&self, model: &dyn Model) -> Result<Vec<Probe<'static>>, Error> {
        state_conditions(model, model.declared().constraints.iter().chain(&self.constraints), "a constraint")
    }

    pub fn bound_guide(&self, model: &dyn Model) -> Result<Option<Probe<'static>>, Error> {
        let in_it = |error: Error| Error::new(error.kind(), format!("in the guide: {}", error.message()));
        self.guide.as_ref().map(|guide| Ok(Subject::bind(model, guide, true).map_err(in_it)?.probe())).transpose()
    }

    /// What the search calls once for each state.
    pub fn visitor<'v>(&'v self, also: Option<Probe<'v>>) -> Option<Probe<'v>> {
        let probes: Vec<_> = self.visitors.iter().map(|&observer| Probe::observer(observer)).chain(also).collect();
        let needs = probes.iter().map(|probe| probe.needs).max()?;
        Some(Probe::new(needs, move |state, successors| {
            probes.iter().map(|probe| (probe.eval)(state, successors)).sum()
        }))
    }

    fn wants_declared(&self) -> bool {
        self.asked.is_empty() || self.asked.iter().any(|asked| matches!(asked, Asked::AllDeclared))
    }

    /// The properties to check, in order.
    pub fn properties(&self, model: &dyn Model) -> Result<Vec<Property>, Error> {
        let declared = &model.declared().properties;
        let find = |name: &str| {
            declared.iter().find(|property| property.name == name).ok_or_else(|| {
                let names: Vec<_> = declared.iter().map(|property| &*property.name).collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                Error::new(ErrorKind::Input, format!("the model has no property `{name}`; it declares {names}"))
            })
        };
        let mut properties = if self.asked.is_empty() { declared.clone() } else { Vec::new() };
        for asked in &self.asked {
            match asked {
                Asked::Given(property) => properties.push(property.clone()),
                Asked::Declared(name) => properties.push(find(name)?.clone()),
                Asked::AllDeclared => properties.extend_from_slice(declared),
            }
        }
        Ok(properties)
    }

    /// Whether `name` was asked for, and does not just come with the model.
    pub fn names(&self, name: &str) -> bool {
        self.asked.iter().any(
            |asked| matches!(asked, Asked::Given(Property { name: own, .. }) | Asked::Declared(own) if own == name),
        )
    }

    /// The model's own properties that given ones have taken the place of.
    pub fn replaced(&self, model: &dyn Model, properties: &[Property]) -> Vec<String> {
        let has_given = self.asked.iter().any(|asked| matches!(asked, Asked::Given(_)));
        let left_out = model.declared().properties.iter().filter(|own| has_given && !properties.contains(own));
        left_out.map(|own| own.name.clone()).collect()
    }

    /// Warns of what the parts of a composition declare, if this check would have used it and it is not stated again.
    pub(crate) fn omissions(&self, model: &dyn Model, properties: &[Property]) -> Vec<String> {
        const WHY: &str =
            "a composition does not take it from its part; state it on the whole, or for liveness call `with_liveness`";
        let declared = model.declared();
        let mut warnings = Vec::new();
        for name in &declared.omitted_formulas {
            if self.wants_declared() && properties.iter().all(|property| property.name != *name) {
                warnings.push(format!("`{name}` is not checked: {WHY}"));
            }
        }
        for (prefix, fairness @ Fairness { strong, actions }) in &declared.omitted_fairness {
            let covers = |stated: &Fairness| {
                let unprefixed = stated.actions.split(',').map(|action| action.trim().strip_prefix(prefix.as_str()));
                (stated.strong || !strong) && unprefixed.eq(actions.split(',').map(|action| Some(action.trim())))
            };
            if properties.iter().any(|property| property.claim.formula().is_some())
                && !declared.fairness.iter().chain(&self.fairness).any(covers)
            {
                warnings.push(format!("{fairness} among `{prefix}…` is not assumed: {WHY}"));
            }
        }
        warnings
    }
}
