//! The successor function of a net, which is where a search of one spends its time.

use tstate::{Label, Sink};

use super::basis::KEY_WORD;
use super::enabling::Enabling;
use super::fields::{INLINE_WORDS, Slot};
use super::marking::{Coding, Form, Marking};
use super::overfull;
use super::rules::{Edit, Rule};
use super::structure::{Origin, Structure};
use crate::low_mask;

#[derive(Clone, Debug)]
pub(super) struct Firing {
    /// By field: the transitions that tell apart counts which are too large for it.
    delicate: Vec<Vec<usize>>,
    rules: Vec<Rule>,
    enabling: Enabling,
    /// The edits of each rule once more, one for every word, for markings of one word or a few.
    one_word: Vec<Option<Edit>>,
    inline: Vec<Option<[Edit; INLINE_WORDS]>>,
}

/// A rule's label. Most searches never read it, so it is looked up only when one does.
struct RuleName<'a>(&'a Structure, &'a [Rule], usize);

impl Label for RuleName<'_> {
    fn parts(&self) -> (&str, Option<usize>) {
        (self.0.id(self.1[self.2].transition), None)
    }
}

impl Firing {
    pub fn new(net: &Structure, viable: &[usize], coding: &Coding) -> Self {
        let fields = &coding.fields;
        let rule = |&transition: &usize| Rule::new(transition, &net.links[transition], fields);
        let rules: Vec<Rule> = viable.iter().filter_map(rule).collect();
        let spread = |rule: &Rule| {
            let mut all = [Edit::default(); INLINE_WORDS];
            rule.edits.as_ref()?.iter().for_each(|&(word, edit)| all[word] = edit);
            if let Some(basis) = &coding.basis {
                all[KEY_WORD] = Edit::adding(basis.step(fields, &net.links[rule.transition]));
            }
            Some(all)
        };
        let (one_word, inline) = match fields.word_bits.len() {
            1 => (rules.iter().map(|rule| Some(spread(rule)?[0])).collect(), Vec::new()),
            ..=INLINE_WORDS => (Vec::new(), rules.iter().map(spread).collect()),
            _ => (Vec::new(), Vec::new()),
        };
        let mut delicate = vec![Vec::new(); fields.list.len()];
        for (&transition, link) in viable.iter().flat_map(|own| net.links[*own].iter().map(move |link| (own, link))) {
            if let Slot::Counter { field } = fields.slots[link.place]
                && let most = low_mask(fields.list[field].bits)
                && (link.at_least > most || (most..u64::MAX).contains(&link.at_most))
            {
                delicate[field].push(transition);
            }
        }
        Self { delicate, enabling: Enabling::new(&rules, fields), rules, one_word, inline }
    }

    pub fn successors(&self, net: &Structure, coding: &Coding, marking: &Marking, out: &mut Sink<Marking>) {
        match &marking.0 {
            &Form::Word(word) => self.fire_compact(net, coding, marking, &[word], out, |rule| {
                let (word, carries) = self.one_word[rule].as_ref()?.apply(word);
                (carries == 0).then_some(Form::Word(word))
            }),
            Form::Inline(words) => self.fire_compact(net, coding, marking, words, out, |rule| {
                let edits = self.inline[rule].as_ref()?;
                let results: [_; INLINE_WORDS] = std::array::from_fn(|word| edits[word].apply(words[word]));
                let carries = results.iter().fold(0, |all, (_, carries)| all | carries);
                (carries == 0).then(|| Form::Inline(results.map(|(word, _)| word)))
            }),
            Form::Long(words) => self.fire_compact(net, coding, marking, words, out, |rule| {
                let mut words = words.clone();
                for &(index, edit) in self.rules[rule].edits.as_ref()? {
                    let (word, 0) = edit.apply(words[index]) else { return None };
                    words[index] = word;
                }
                Some(Form::Long(words))
            }),
            Form::Overfull(..) => self.fire_overfull(net, coding, marking, out),
        }
    }

    #[inline(never)]
    fn fire_overfull(&self, net: &Structure, coding: &Coding, marking: &Marking, out: &mut Sink<Marking>) {
        let (words, entries) = marking.parts();
        let mut step =
            |transition| add_step(net, coding, transition, fire_links(net, coding, marking, transition), out);
        let mut allowed = Vec::new();
        entries.iter().for_each(|&entry| allowed.extend(&self.delicate[overfull::split(entry).0]));
        let is_plain = allowed.is_empty() && net.ranks.is_empty();
        self.enabling.each(&self.rules, &coding.fields, words, |rule| match self.rules[rule].transition {
            transition if is_plain => step(transition),
            transition => allowed.push(transition),
        });
        if !is_plain {
            allowed.sort_unstable();
            allowed.dedup();
            allowed.retain(|&own| net.links[own].iter().all(|link| link.allows(coding.tokens_in(marking, link.place))));
            net.keep_foremost(&mut allowed, |transition| transition);
            allowed.into_iter().for_each(step);
        }
    }

    /// `fire` gives the successor by a rule, unless that has no compact form.
    #[inline(never)]
    fn fire_compact<W: AsRef<[u64]> + ?Sized>(
        &self,
        net: &Structure,
        coding: &Coding,
        marking: &Marking,
        words: &W,
        out: &mut Sink<Marking>,
        fire: impl Fn(usize) -> Option<Form>,
    ) {
        if !net.ranks.is_empty() {
            return self.fire_foremost(net, coding, marking, words.as_ref(), out, &fire);
        }
        self.enabling.each(
            &self.rules,
            &coding.fields,
            words.as_ref(),
            #[inline(always)]
            |rule| self.step(net, coding, marking, rule, fire(rule), out),
        );
    }

    #[inline(never)]
    fn fire_foremost(
        &self,
        net: &Structure,
        coding: &Coding,
        marking: &Marking,
        words: &[u64],
        out: &mut Sink<Marking>,
        fire: &dyn Fn(usize) -> Option<Form>,
    ) {
        let mut allowed = Vec::new();
        self.enabling.each(&self.rules, &coding.fields, words, |rule| allowed.push(rule));
        net.keep_foremost(&mut allowed, |rule| self.rules[rule].transition);
        allowed.into_iter().for_each(|rule| self.step(net, coding, marking, rule, fire(rule), out));
    }

    #[inline(always)]
    fn step(
        &self,
        net: &Structure,
        coding: &Coding,
        marking: &Marking,
        rule: usize,
        next: Option<Form>,
        out: &mut Sink<Marking>,
    ) {
        match next {
            Some(form) if net.origins.is_empty() => out.step(RuleName(net, &self.rules, rule), Marking(form)),
            Some(form) => add_step(net, coding, self.rules[rule].transition, Marking(form), out),
            None => {
                let transition = self.rules[rule].transition;
                add_step(net, coding, transition, fire_links(net, coding, marking, transition), out);
            }
        }
    }
}

/// In a coloured net, a trace shows the binding beside the transition.
#[inline]
fn add_step(net: &Structure, coding: &Coding, transition: usize, next: Marking, out: &mut Sink<Marking>) {
    match (&coding.colouring, net.origins.get(transition)) {
        (Some(colouring), Some(&Origin { transition: own, binding: Some(binding) })) => {
            out.step_with(&net.transitions[own as usize], next, || colouring.binding(own as usize, binding as usize));
        }
        _ => out.step(net.id(transition), next),
    }
}

/// Fires `transition` place by place, which works for any marking.
#[inline(never)]
fn fire_links(net: &Structure, coding: &Coding, marking: &Marking, transition: usize) -> Marking {
    let (words, entries) = marking.parts();
    let words = &words[..coding.fields.word_bits.len()];
    coding.of_row(overfull::fire(&coding.fields, words, entries, &net.links[transition]))
}
