//! Saves a graph that is being built, or has been, beside the run's checkpoint, and takes it up again.

use fixedbitset::FixedBitSet;
use tstate_core::action::Action;
use tstate_core::key::Key;
use tstate_core::{Error, ErrorKind, Run, StageReader, StageWriter, Stop};

use super::builder::Builder;
use super::edge_data::EdgeNumbers;
use super::expander::Expander;
use super::request::Stage;
use crate::team::Team;

impl Builder<'_> {
    /// Builds and checks the graph in one process, from what an earlier run saved if one did, and says whether one did.
    pub fn number_in_stages(&mut self, team: &Team, expander: &Expander) -> Result<bool, Error> {
        let run = team.run();
        // A saved graph does not say where its levels end.
        let counts_levels = self.request.max_depth.is_some() && self.request.size.is_none();
        let stage = self.request.stage.as_ref().filter(|_| self.tape.is_none() && !counts_levels);
        let mut saved = stage.map(|Stage { name, question }| run.load_stage(name, question)).transpose()?.flatten();
        match &mut saved {
            Some(saved) => self.load(run, expander, saved)?,
            None => self.number_initial(team)?,
        }
        let before = self.expanded();
        let ended = self.number_rest(run, expander).and_then(|()| self.check_size(run));
        let is_worth_saving = match &ended {
            Ok(()) => true,
            Err(error) => matches!(error.kind(), ErrorKind::Incomplete(Stop::Time | Stop::Cancelled)),
        };
        if let Some(Stage { name, question }) = stage
            && is_worth_saving
            && self.expanded() > before
            && self.stopped_by.is_none()
        {
            let actions = expander.actions();
            run.save_stage(name, question, |out| run.in_pool(|| self.save(&actions, out))?)?;
        }
        ended.map(|()| saved.is_some())
    }

    fn save(&self, actions: &[Action], out: &mut StageWriter) -> Result<(), Error> {
        out.numbers([self.initial, self.numbering.len(), self.size_bytes()].map(|count| count as u64))?;
        out.keys(self.numbering.keys.iter())?;
        out.numbers_by_index(self.expanded(), |vertex| (self.offsets[vertex + 1] - self.offsets[vertex]) as u64)?;
        out.numbers_by_index(self.targets.len(), |edge| self.targets.get(edge) as u64)?;
        save_edge_numbers(&self.labels, out)?;
        out.numbers(self.dropped.iter().flat_map(|(source, label)| [source as u64, label.into()]))?;
        out.numbers([actions.len() as u64])?;
        for action in actions {
            out.numbers(action.name().bytes().map(u64::from))?;
            out.numbers(action.process().map(|process| process as u64))?;
        }
        self.truths.iter().try_for_each(|set| out.numbers(gaps(set.iter())))?;
        self.edge_truths.iter().try_for_each(|set| out.numbers(gaps(set.ones())))?;
        out.numbers(self.permutations.images.iter().map(|&image| image.into()))?;
        save_edge_numbers(&self.permutations.of_edges, out)
    }

    fn load(&mut self, run: &Run, expander: &Expander, saved: &mut StageReader) -> Result<(), Error> {
        let [initial, states, size_bytes] = saved.array()?;
        self.initial = initial as usize;
        self.memory.grow_to(size_bytes)?;
        self.numbering.make_room(states as usize, &run.budget)?;
        saved.keys(|keys| {
            self.numbering.make_room(keys.len(), &run.budget)?;
            let add = |(key, &head): (Key, &u64)| _ = self.numbering.add(key, head);
            keys.iter().zip(keys.heads()).for_each(add);
            Ok(())
        })?;
        let mut end = 0;
        saved.each_number(|degree| {
            end += degree as usize;
            self.offsets.push(end);
        })?;
        saved.each_number(|target| self.targets.extend(std::iter::once(target as usize)))?;
        if end != self.targets.len() || states != self.numbering.len() as u64 {
            return Err(saved.malformed());
        }
        load_edge_numbers(&mut self.labels, saved)?;
        for &[source, label] in saved.numbers()?.as_chunks().0 {
            self.dropped.push(source as usize, label as u32);
        }
        for _ in 0..saved.array::<1>()?[0] {
            let name = saved.numbers()?.into_iter().map(|byte| byte as u8).collect();
            let name = String::from_utf8(name).map_err(|_| saved.malformed())?;
            let process = saved.numbers()?.pop();
            expander.add_action(&process.map_or_else(|| Action::new(&name), |process| Action::new((&name, process))));
        }
        for set in &mut self.truths {
            each_member(saved, |vertex| self.truth_bytes += set.push(vertex))?;
        }
        for set in &mut self.edge_truths {
            *set = FixedBitSet::with_capacity(end);
            each_member(saved, |edge| set.grow_and_insert(edge))?;
        }
        // They are numbered as they come, and come in the order of their numbers.
        let images: Vec<u16> = saved.numbers()?.into_iter().map(|image| image as u16).collect();
        if !images.is_empty() {
            self.append_permutations(&images);
        }
        self.permutations.of_edges = EdgeNumbers::new();
        load_edge_numbers(&mut self.permutations.of_edges, saved)
    }
}

/// How far each of some ascending numbers is from the one before.
fn gaps(members: impl Iterator<Item = usize>) -> impl Iterator<Item = u64> {
    members.scan(0, |last, member| Some((member - std::mem::replace(last, member)) as u64))
}

/// Reads a list of [`gaps`].
fn each_member(saved: &mut StageReader, mut receive: impl FnMut(usize)) -> Result<(), Error> {
    let mut member = 0;
    saved.each_number(|gap| {
        member += gap as usize;
        receive(member);
    })
}

/// The number that stands for none becomes zero, which is short.
fn save_edge_numbers(numbers: &EdgeNumbers, out: &mut StageWriter) -> Result<(), Error> {
    out.numbers_by_index(numbers.count(), |edge| numbers.get(edge).wrapping_add(1).into())
}

fn load_edge_numbers(numbers: &mut EdgeNumbers, saved: &mut StageReader) -> Result<(), Error> {
    saved.each_number(|number| numbers.extend(&[(number as u32).wrapping_sub(1)]))
}
