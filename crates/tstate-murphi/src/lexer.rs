//! Splits the text into tokens.

use tstate::Error;

use crate::meter::Meter;
use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A keyword in lower case, or a sign in its usual spelling.
    Fixed(&'static str),
    Number(i64),
    /// What stands between quotes.
    Text(&'a str),
    End,
}

const KEYWORDS: &str = "alias array assert begin boolean by case clear const do else elsif end endalias endchoose \
    endexists endfor endforall endfunction endif endprocedure endrecord endrule endruleset endstartstate endswitch \
    endwhile enum error exists false for forall function if invariant ismember isundefined multisetadd multisetcount \
    multisetremove multisetremovepred of procedure put record return rule ruleset scalarset startstate switch then to \
    true type undefine union var while";

/// These are keywords in only one of CMurphi and Rumur, so a model that declares one as a name may use it as that.
const DIALECT_KEYWORDS: &str = "assume choose cover externfun externproc liveness multiset pctl real undefined";

const SIGNS: &str = "==> := .. >= <= != -> << >> && || ^ ~ & ! | : = > < - % + ; { } , [ ] . ( ) / * ?";

/// Rumur's other spellings.
const SYNONYMS: [(&str, &str); 16] = [
    ("==", "="),
    ("≔", ":="),
    ("≥", ">="),
    ("≤", "<="),
    ("≠", "!="),
    ("→", "->"),
    ("⇒", "==>"),
    ("¬", "!"),
    ("∧", "&&"),
    ("∨", "||"),
    ("÷", "/"),
    ("∕", "/"),
    ("−", "-"),
    ("×", "*"),
    ("∀", "forall"),
    ("∃", "exists"),
];

/// A name is repeated for each item of an array, and each instance of a rule.
pub const MAX_NAME_CHARS: usize = 256;

/// About what a token takes, with its share of the syntax tree and of the routine that is being written.
const TOKEN_BYTES: usize = 256;
const METERED_TOKENS: usize = 256;

pub const NO_REALS: &str = "real numbers and probabilities are not supported";

/// The tokens of `source`, the last of which is [`Token::End`].
pub fn tokens<'a>(source: &'a Source, meter: &mut Meter) -> Result<Vec<(Token<'a>, Span)>, Error> {
    let lexer = Lexer { source, keywords: KEYWORDS.split(' ').collect(), signs: SIGNS.split(' ').collect() };
    let mut tokens = Vec::new();
    let mut start = lexer.skip_blanks(0)?;
    while start < source.text.len() {
        if tokens.len().is_multiple_of(METERED_TOKENS) {
            meter.hold(METERED_TOKENS * TOKEN_BYTES)?;
        }
        let (token, len) = lexer.token(start)?;
        tokens.push((token, Span { start, end: start + len }));
        start = lexer.skip_blanks(start + len)?;
    }
    let end = tokens.last().map_or(0, |(_, span)| span.end);
    tokens.push((Token::End, Span { start: end, end }));
    DIALECT_KEYWORDS.split(' ').for_each(|keyword| reserve_unless_declared(&mut tokens, keyword));
    Ok(tokens)
}

fn reserve_unless_declared(tokens: &mut [(Token, Span)], keyword: &'static str) {
    let mut declared = ahash::AHashSet::new();
    let mut in_enum = false;
    for window in tokens.windows(3) {
        let [before, token, after] = [0, 1, 2].map(|index| window[index].0);
        in_enum = before == Token::Fixed("enum") || in_enum && before != Token::Fixed("}");
        let is_declaration = in_enum
            || matches!(before, Token::Fixed("function" | "procedure"))
            || after == Token::Fixed(":")
            || after == Token::Fixed(",") && keyword != "undefined";
        if let Token::Name(name) = token
            && is_declaration
            && name.eq_ignore_ascii_case(keyword)
        {
            declared.insert(name);
        }
    }
    for (token, _) in tokens {
        if matches!(token, Token::Name(name) if name.eq_ignore_ascii_case(keyword) && !declared.contains(name)) {
            *token = Token::Fixed(keyword);
        }
    }
}

struct Lexer<'a> {
    source: &'a Source,
    keywords: Vec<&'static str>,
    signs: Vec<&'static str>,
}

impl<'a> Lexer<'a> {
    fn skip_blanks(&self, start: usize) -> Result<usize, Error> {
        let text = &self.source.text;
        let mut rest = &text[start..];
        loop {
            rest = rest.trim_start();
            let at = text.len() - rest.len();
            if rest.starts_with("--") {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unclosed = || self.source.invalid(Span { start: at, end: at }, "this comment is never closed");
                rest = comment.split_once("*/").ok_or_else(unclosed)?.1;
            } else {
                return Ok(at);
            }
        }
    }

    /// The token at `start`, and its length.
    fn token(&self, start: usize) -> Result<(Token<'a>, usize), Error> {
        let rest = &self.source.text[start..];
        let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())];
        let span = Span { start, end: start + word.len() };
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return self.number(word, span).map(|(number, len)| (Token::Number(number), len));
        } else if word.len() > MAX_NAME_CHARS {
            return Err(self
                .source
                .unsupported(span, format!("this name exceeds the limit of {MAX_NAME_CHARS} characters")));
        } else if !word.is_empty() {
            let keyword = self.keywords.iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
            return Ok((keyword.map_or(Token::Name(word), |keyword| Token::Fixed(keyword)), word.len()));
        } else if let Some(inside) = rest.strip_prefix(['"', '“']) {
            let mut escaped = false;
            for (at, c) in inside.char_indices() {
                if !escaped && matches!(c, '"' | '”') {
                    return Ok((Token::Text(&inside[..at]), rest.len() - inside.len() + at + c.len_utf8()));
                }
                escaped = !escaped && c == '\\';
            }
            return Err(self.source.invalid(span, "this string is never closed"));
        }
        let spellings = self.signs.iter().map(|&sign| (sign, sign)).chain(SYNONYMS);
        match spellings.filter(|(spelling, _)| rest.starts_with(spelling)).max_by_key(|(spelling, _)| spelling.len()) {
            Some((spelling, sign)) => Ok((Token::Fixed(sign), spelling.len())),
            None => {
                let found = rest.chars().next().unwrap_or_default().escape_debug();
                Err(self.source.invalid(span, format!("the character `{found}` has no meaning here")))
            }
        }
    }

    fn number(&self, word: &str, span: Span) -> Result<(i64, usize), Error> {
        let (prefix, radix) = if word.starts_with("0x") || word.starts_with("0X") { (2, 16) } else { (0, 10) };
        let len = word[prefix..].find(|c: char| !c.is_digit(radix)).map_or(word.len(), |digits| prefix + digits);
        let fraction = self.source.text[span.start + len..].strip_prefix('.');
        if fraction.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit())) {
            return Err(self.source.unsupported(span, NO_REALS));
        }
        let number = i64::from_str_radix(&word[prefix..len], radix);
        Ok((number.map_err(|_| self.source.invalid(span, "this is no integer that fits in 64 bits with a sign"))?, len))
    }
}
