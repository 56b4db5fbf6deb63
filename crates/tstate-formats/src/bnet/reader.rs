//! Reads the lines of a `.bnet` file.

use std::collections::HashMap;

use encoding_rs::UTF_8;
use tstate::Error;

use super::function::Function;
use super::syntax::{Item, constant, is_name_char, postfix};
use crate::meter::Meter;
use crate::source::{InputFile, excerpt};

/// A state of a network this wide takes 8 KiB.
pub(super) const MAX_VARIABLES: usize = 1 << 16;

/// The most memory for a variable with its table, and for one character of a function while it is compiled.
const VARIABLE_BYTES: usize = 1024;
const CHARACTER_BYTES: usize = 128;

/// The pairs of characters that the search for near spellings may compare.
const SPELLING_WORK: usize = 50_000_000;

pub(super) struct Definitions {
    /// Those with a line of their own, and then the inputs in the order of their first use.
    pub variables: Vec<String>,
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
}

struct Rule<'a> {
    line: usize,
    variable: &'a str,
    function: &'a str,
}

/// `most` is the limit on variables.
pub(super) fn read(name: &str, bytes: &[u8], meter: &Meter, most: usize) -> Result<Definitions, Error> {
    // Bytes that are not UTF-8 do no harm in a comment, and anywhere else they are a syntax error.
    let source = InputFile::decode(name, bytes, UTF_8, meter)?;
    let rules = rules(&source, most)?;
    let mut variables: Vec<&str> = rules.iter().map(|rule| rule.variable).collect();
    let mut numbers: HashMap<&str, u32> = variables.iter().copied().zip(0..).collect();
    let mut functions = Vec::new();
    for rule in &rules {
        let scratch = meter.scratch();
        scratch.hold(rule.function.len().saturating_mul(CHARACTER_BYTES))?;
        let items = postfix(rule.function, |word| match numbers.get(word) {
            Some(&number) => Ok(number),
            // It may be a level of a variable with many values, or a probability.
            None if word.chars().all(|c| c.is_ascii_digit() || c == '.') => {
                Err(format!("{} is neither `0` nor `1`", excerpt(word)))
            }
            None => {
                variables.push(word);
                Ok(*numbers.entry(word).or_insert(variables.len() as u32 - 1))
            }
        });
        let items = items
            .map_err(|cause| source.invalid(rule.line, format!("in the function of `{}`: {cause}", rule.variable)))?;
        if variables.len() > most {
            return Err(too_wide(&source, rule.line, most));
        }
        meter.hold(items.len() * size_of::<Item>())?;
        meter.check()?;
        functions.push(Function::new(items));
    }
    meter.hold(variables.len() * VARIABLE_BYTES)?;
    functions.extend((rules.len()..variables.len()).map(|input| Function::new(vec![Item::Variable(input as u32)])));
    let warnings = Vec::from_iter((variables.len() > rules.len()).then(|| about_inputs(name, &variables, rules.len())));
    Ok(Definitions { variables: variables.into_iter().map(str::to_owned).collect(), functions, warnings })
}

fn too_wide(source: &InputFile, line: usize, most: usize) -> Error {
    let advice = if most < MAX_VARIABLES { "; read it as a `WideNetwork`" } else { "" };
    source.unsupported(line, format!("the network has more variables than the limit of {most}{advice}"))
}

/// A typing mistake also makes an input, so each is named, with any variable that it may have meant.
fn about_inputs(name: &str, variables: &[&str], first_input: usize) -> String {
    let folded: Vec<String> = variables.iter().map(|variable| variable.to_lowercase()).collect();
    let mut work = 0usize;
    let describe = |input: usize| {
        let own = &folded[input];
        let most_edits = if own.len() < 3 { 0 } else { 1 + own.len() / 8 };
        let mut distances = Vec::new();
        for (other, text) in folded.iter().enumerate().filter(|&(other, _)| other != input) {
            let is_comparable = text.len().abs_diff(own.len()) <= most_edits;
            work = work.saturating_add(if is_comparable { own.len().saturating_mul(text.len()) + 16 } else { 1 });
            if work > SPELLING_WORK {
                break;
            }
            distances.extend(is_comparable.then(|| (strsim::osa_distance(own, text), other)));
        }
        match distances.into_iter().min().filter(|&(edits, _)| edits <= most_edits) {
            Some((_, near)) => format!("{} (or did you mean {}?)", excerpt(variables[input]), excerpt(variables[near])),
            None => excerpt(variables[input]),
        }
    };
    let inputs: Vec<String> = (first_input..variables.len()).map(describe).collect();
    format!("{name}: a variable with no rule is an input that keeps its value: {}", inputs.join(", "))
}

fn rules<'a>(source: &'a InputFile, most: usize) -> Result<Vec<Rule<'a>>, Error> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut lines = HashMap::new();
    for (line, text) in source.lines() {
        source.meter.work(text.len())?;
        let text = text.split_once('#').map_or(text, |(before, _)| before);
        if text.is_empty() {
            continue;
        }
        let Some((variable, function)) = text.split_once(',').map(|(left, right)| (left.trim(), right.trim())) else {
            return Err(source.invalid(line, format!("expected `variable, function`, found {}", excerpt(text))));
        };
        if rules.is_empty() && variable.eq_ignore_ascii_case("targets") {
            match function.to_ascii_lowercase().as_str() {
                "factors" | "functions" => continue,
                columns if columns.ends_with("probabilities") => {
                    return Err(source.unsupported(line, "networks with probabilities are not supported"));
                }
                _ => {}
            }
        }
        if variable.is_empty() || !variable.chars().all(is_name_char) || constant(variable).is_some() {
            let rule = "a name has letters, digits, `_` and `.`, and is not a constant";
            return Err(source.invalid(line, format!("{} cannot name a variable: {rule}", excerpt(variable))));
        }
        if let Some(first) = lines.insert(variable, line) {
            return Err(source.invalid(line, format!("`{variable}` already has a function, on line {first}")));
        }
        if rules.len() == most {
            return Err(too_wide(source, line, most));
        }
        rules.push(Rule { line, variable, function });
    }
    if rules.is_empty() {
        return Err(source.invalid(1, "the file defines no variable; expected lines such as `a, b & !c`"));
    }
    Ok(rules)
}
