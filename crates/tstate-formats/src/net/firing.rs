//! The successor function of a net, which is where a search of one spends its time.

use tstate::{Label, Sink};

use super::enabling::Enabling;
use super::fields::Fields;
use super::marking::{Coding, Form, INLINE_WORDS, Marking};
use super::rules::{Edit, Rule};
use super::structure::Structure;

#[derive(Clone, Debug)]
pub(super) struct Firing {
    /// The transitions that might ever fire.
    viable: Vec<usize>,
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
        (&self.0.transitions[self.1[self.2].transition], None)
    }
}

impl Firing {
    pub fn new(net: &Structure, viable: Vec<usize>, fields: &Fields) -> Self {
        let rule = |&transition: &usize| Rule::new(transition, &net.links[transition], fields);
        let rules: Vec<Rule> = viable.iter().filter_map(rule).collect();
        let spread = |rule: &Rule| {
            let mut all = [Edit::default(); INLINE_WORDS];
            rule.edits.as_ref()?.iter().for_each(|&(word, edit)| all[word] = edit);
            Some(all)
        };
        let (one_word, inline) = match fields.word_bits.len() {
            1 => (rules.iter().map(|rule| Some(spread(rule)?[0])).collect(), Vec::new()),
            ..=INLINE_WORDS => (Vec::new(), rules.iter().map(spread).collect()),
            _ => (Vec::new(), Vec::new()),
        };
        Self { viable, enabling: Enabling::new(&rules, fields), rules, one_word, inline }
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
            Form::Counts(counts) => {
                for &transition in self.viable.iter().filter(|&&transition| net.is_enabled(transition, counts)) {
                    out.step(&net.transitions[transition], fire_counts(net, coding, marking, transition));
                }
            }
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
        self.enabling.each(
            &self.rules,
            &coding.fields,
            words.as_ref(),
            #[inline(always)]
            |rule| match fire(rule) {
                Some(form) => out.step(RuleName(net, &self.rules, rule), Marking(form)),
                None => {
                    let transition = self.rules[rule].transition;
                    out.step(&net.transitions[transition], fire_counts(net, coding, marking, transition));
                }
            },
        );
    }
}

#[cold]
fn fire_counts(net: &Structure, coding: &Coding, marking: &Marking, transition: usize) -> Marking {
    let mut counts = coding.counts(marking);
    net.fire(transition, &mut counts);
    coding.marking(counts)
}
