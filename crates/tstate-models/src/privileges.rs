//! Dijkstra's ring between two moves of process 0, keeping only who is privileged. That it terminates is why process 0
//! moves infinitely often.

use tstate::{Pack, Sink, Spec, System};

use crate::dijkstra::vectors;

/// A rewriting system that starts from every word of n letters, and never touches the first.
#[derive(Clone, Copy, Debug)]
pub struct Privileges {
    n: u8,
}

/// What is known of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Letter {
    /// Not privileged.
    N,
    /// Privileged.
    P,
}

/// The ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State {
    /// A letter for each process.
    pub word: Vec<Letter>,
}

impl Privileges {
    /// Words of `n` letters.
    pub fn new(n: u8) -> Self {
        Self { n }
    }
}

impl System for Privileges {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        let letter = |digit| if digit == 0 { Letter::N } else { Letter::P };
        out.extend(vectors(self.n, 2).map(|digits| State { word: digits.into_iter().map(letter).collect() }));
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        use Letter::{N, P};
        for i in 1..s.word.len() {
            let mut rewrite = |name, letters: &[Letter]| {
                let mut next = s.clone();
                next.word[i..i + letters.len()].copy_from_slice(letters);
                out.step((name, i), next);
            };
            match s.word[i..] {
                [P, N, ..] => rewrite("pass", &[N, P]),
                [P, P, ..] => {
                    rewrite("merge", &[N, P]);
                    rewrite("cancel", &[N, N]);
                }
                [P] => rewrite("drop", &[N]),
                _ => {}
            }
        }
    }

    fn is_proper_end(&self, s: &State) -> bool {
        s.word.iter().skip(1).all(|&letter| letter == Letter::N)
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("privileges:{}", self.n))
            .no_assertions()
            .proposition("quiet", |s| self.is_proper_end(s))
            .deadlock_free()
            .ltl("terminates", "F dead");
    }
}
