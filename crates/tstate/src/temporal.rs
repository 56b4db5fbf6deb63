//! The properties that need the state graph.

use tstate_analysis::state_graph::{Request, StateGraph};
use tstate_core::model::Model;
use tstate_core::outcome::{Finding, Outcome};
use tstate_core::search::Run;
use tstate_core::spec::Property;
use tstate_core::{Error, ErrorKind};

use crate::job::Job;

/// LTL and CTL formulas, bound to a model.
pub(crate) enum Temporal {}

impl Temporal {
    pub(crate) fn new(_: &Job, _: &dyn Model, _: &[&Property]) -> Result<Self, Error> {
        Err(Error::new(ErrorKind::Unsupported, "LTL and CTL are not supported"))
    }

    pub(crate) fn request(&self) -> Request<'static> {
        match *self {}
    }

    /// One finding for each formula. There is no graph if `outcome.stopped_by` is set.
    pub(crate) fn decide(&self, _: &Run, _: Option<&StateGraph>, _: &mut Outcome) -> Result<Vec<Finding>, Error> {
        match *self {}
    }
}
