//! Cuts an expression into tokens, one at a time, because action names follow rules of their own.

use tstate_core::Error;

use super::names::{in_word, is_reserved};
use super::source::{ExpressionText, excerpt};

/// Each symbol, with the ways in which other tools write it. The longest that fits is taken.
const SYMBOLS: &[(&str, &[&str])] = &[
    ("<->", &["<=>", "↔", "⇔", "⟷", "⟺"]),
    ("->", &["=>", "→", "⇒", "⟶", "⟹"]),
    ("~>", &["-->", "↝", "⇝", "⤳"]),
    ("&&", &["&", "/\\", "∧"]),
    ("||", &["|", "\\/", "∨"]),
    ("!", &["~", "¬"]),
    ("==", &["="]),
    ("!=", &["/=", "≠"]),
    ("<=", &["≤"]),
    (">=", &["≥"]),
    ("□", &["◻", "☐"]),
    ("◇", &["◊", "♢", "⋄"]),
    ("○", &["◯"]),
    ("in", &["\\in", "∈"]),
    ("∉", &["\\notin"]),
    ("forall", &["\\A", "∀"]),
    ("exists", &["\\E", "∃"]),
    ("-", &["−"]),
    ("*", &["×"]),
    ("/", &["\\div", "÷"]),
    ("'", &["′"]),
];

/// The symbols that have one spelling.
const PLAIN_SYMBOLS: [&str; 16] = ["<>", "[]", "<", ">", "+", "%", "(", ")", "[", "]", "{", "}", ".", "..", "..=", ","];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Integer(i128),
    Word(&'a str),
    Quoted(String),
    Symbol(&'static str),
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub source: ExpressionText<'a>,
    pub token: Token<'a>,
    /// The byte at which `token` starts.
    pub start: usize,
    /// The byte after `token`.
    pub end: usize,
    /// The byte after the token before it.
    pub previous_end: usize,
    previous_start: usize,
}

/// The symbol that `text` starts with, and its length there.
fn symbol(text: &str) -> Option<(&'static str, usize)> {
    let plain = PLAIN_SYMBOLS.into_iter().map(|symbol| (symbol, symbol));
    let others = SYMBOLS
        .iter()
        .flat_map(|&(symbol, others)| others.iter().copied().chain([symbol]).map(move |spelling| (symbol, spelling)));
    let found = plain.chain(others).filter(|(_, spelling)| text.starts_with(spelling));
    found.map(|(symbol, spelling)| (symbol, spelling.len())).max_by_key(|&(_, len)| len)
}

/// What to say of a word that is made of the letters of temporal operators, and is none.
pub(super) fn misspaced_operators(word: &str) -> Option<String> {
    (!word.is_empty() && !is_reserved(word) && word.chars().all(|c| "EAXFG".contains(c)))
        .then(|| format!("`{}` is no operator here; they are written as in `G F p` or `AG EF p`", excerpt(word)))
}

/// The first byte from `at` on that is not blank. A byte order mark counts as blank.
pub(super) fn skip_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len()
}

/// The name in the quotes that open at byte `start`, and the byte after they close.
pub(super) fn quoted(source: ExpressionText, start: usize) -> Result<(String, usize), Error> {
    let mut name = String::new();
    let mut chars = source.0[start..].char_indices().skip(1);
    while let Some((offset, c)) = chars.next() {
        match c {
            '"' => return Ok((name, start + offset + 1)),
            '\\' => match chars.next() {
                Some((_, escaped @ ('"' | '\\'))) => name.push(escaped),
                _ => return Err(source.error(start + offset, r#"the only escapes in a name are `\"` and `\\`"#)),
            },
            _ => name.push(c),
        }
    }
    Err(source.error(start, "this quote is never closed"))
}

impl<'a> Lexer<'a> {
    /// Reads from byte `at` on.
    pub fn new(source: ExpressionText<'a>, at: usize) -> Result<Self, Error> {
        let mut lexer = Self { source, token: Token::End, start: at, end: at, previous_end: at, previous_start: at };
        lexer.advance()?;
        Ok(lexer)
    }

    /// The text after the current token, without leading blanks.
    pub fn rest(&self) -> &'a str {
        &self.source.0[skip_blanks(self.source.0, self.end)..]
    }

    pub fn advance(&mut self) -> Result<(), Error> {
        let rest = self.rest();
        self.previous_start = self.start;
        (self.previous_end, self.start) = (self.end, self.source.0.len() - rest.len());
        let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
        let (token, len) = match rest.chars().next() {
            None => (Token::End, 0),
            Some('"') => quoted(self.source, self.start).map(|(name, end)| (Token::Quoted(name), end - self.start))?,
            Some('0'..='9') => (Token::Integer(self.integer(word)?), word.len()),
            Some(_) if !word.is_empty() => (Token::Word(word), word.len()),
            Some(c @ ('⊤' | '⊥')) => (Token::Word(if c == '⊤' { "true" } else { "false" }), c.len_utf8()),
            Some(c) => symbol(rest).map(|(symbol, len)| (Token::Symbol(symbol), len)).ok_or_else(|| self.stray(c))?,
        };
        (self.token, self.end) = (token, self.start + len);
        Ok(())
    }

    fn integer(&self, word: &str) -> Result<i128, Error> {
        word.parse().map_err(|_| {
            let problem = match word.bytes().all(|byte| byte.is_ascii_digit()) {
                true => "does not fit a signed 128-bit integer",
                false => "is no decimal integer; put a name that starts with a digit in double quotes",
            };
            self.source.error(self.start, format!("`{}` {problem}", excerpt(word)))
        })
    }

    fn stray(&self, c: char) -> Error {
        let advice = "put a name that has such characters in double quotes";
        self.source.error(self.start, format!("unexpected `{c}`; {advice}"))
    }

    /// Makes the current word end after `len` bytes, so that the rest is the next token.
    pub fn shorten(&mut self, len: usize) {
        self.end = self.start + len;
        self.token = Token::Word(&self.source.0[self.start..self.end]);
    }

    /// Moves past `symbol`, if it is the current token.
    pub fn take(&mut self, symbol: &'static str) -> Result<bool, Error> {
        let found = self.token == Token::Symbol(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, symbol: &'static str) -> Result<(), Error> {
        if self.take(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Error {
        let before = &self.source.0[self.previous_start..self.previous_end];
        let is_operand = matches!(self.token, Token::Word(_) | Token::Quoted(_) | Token::Symbol("!"));
        if is_operand && let Some(problem) = misspaced_operators(before) {
            return self.source.error(self.previous_start, problem);
        }
        let found = match self.token {
            Token::End => "the end".into(),
            Token::Symbol(".." | "..=") => "a range, which can stand only after `in`".into(),
            Token::Word(word) if is_reserved(word) => format!("`{word}` (as a name, it is written `\"{word}\"`)"),
            _ => format!("`{}`", excerpt(&self.source.0[self.start..self.end])),
        };
        self.source.error(self.start, format!("expected {wanted}, found {found}"))
    }
}
