//! A system as a model.

use super::codec::Typed;
use super::cursor::TypedCursor;
use crate::details::with_contents;
use crate::error::{Error, ErrorKind};
use crate::key::{Keys, OwnedKey};
use crate::model::{Cursor, Description, Model, Probe, guard};
use crate::reductions::Reducible;
use crate::sink::Sink;
use crate::system::System;
use crate::trace::Trace;

impl<S: System> Model for Typed<'_, S> {
    fn description(&self) -> &Description {
        &self.description
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let mut keys = Keys::default();
        let mut overflow = self.overflow();
        let mut packed = Ok(());
        let mut drain = |states: &mut Vec<S::State>| {
            keys.clear();
            packed = self.pack_all(states, &mut overflow, &mut keys).map_err(|mut error| {
                error.0.state = states.iter().find(|state| self.key(state).is_err()).map(|state| self.value(state));
                error
            });
            packed.is_ok() && receive(&keys)
        };
        let failure = guard(|| {
            let mut sink = Sink::draining(&mut drain);
            self.system.init(&mut sink);
            sink.drain();
            sink.fault.map_or(Ok(sink.failure), Err)
        })??;
        match failure {
            Some(message) => Err(Error::new(ErrorKind::Panic, format!("an assertion failed in `init`: {message}"))),
            None => packed,
        }
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        Box::new(TypedCursor::new(self, labels, keep))
    }

    fn reducible(&self) -> &dyn Reducible {
        self
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        with_contents(self, trace)
    }
}
