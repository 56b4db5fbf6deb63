//! Reads a log, one line at a time, knowing nothing of the model.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use serde_json::value::RawValue;

use crate::Value;
use crate::saved_trace::parse;

const MOST_LINE_BYTES: u64 = 16 << 20;

/// What one line says of a step.
pub struct Entry {
    pub action: Option<String>,
    pub process: Option<usize>,
    /// Some of the fields after the step.
    pub fields: Vec<(String, Value)>,
}

pub struct Reader<'r> {
    input: &'r mut dyn BufRead,
    bytes: Vec<u8>,
    /// The number of the line that was read last, from 1.
    pub line: u64,
}

impl<'r> Reader<'r> {
    pub fn new(input: &'r mut dyn BufRead) -> Self {
        Self { input, bytes: Vec::new(), line: 0 }
    }

    /// The text of the line that was read last.
    pub fn text(&self) -> Result<&str, String> {
        let text = str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'));
        Ok(text.ok_or("it is not UTF-8 text; save the log as UTF-8")?.trim_start_matches('\u{feff}').trim())
    }

    /// Reads a line, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool, String> {
        self.bytes.clear();
        self.line += 1;
        let read = Read::take(&mut *self.input, MOST_LINE_BYTES + 1).read_until(b'\n', &mut self.bytes);
        match read.map_err(|cause| format!("cannot read it: {cause}"))? as u64 {
            0 => Ok(false),
            1..=MOST_LINE_BYTES => Ok(true),
            _ => Err(format!("it is longer than {} MiB", MOST_LINE_BYTES >> 20)),
        }
    }

    /// What the last line says, unless it is blank.
    pub fn entry(&self) -> Result<Option<Entry>, String> {
        let text = self.text()?;
        if text.is_empty() {
            return Ok(None);
        }
        // Other entries, such as a time with a fraction, are never looked into.
        let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(|cause| {
            let why = cause.to_string();
            let why = why.rsplit_once(" at line ").map_or(&*why, |(why, _)| why);
            format!("it is not one JSON object: {why}, at column {}", cause.column().max(1))
        })?;
        let entry = |name: &str| {
            let in_any_case = || entries.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, json)| json);
            let value = entries.get(name).or_else(in_any_case).map_or(Ok(Value::Null), |json| parse(json, 0));
            value.map_err(|why| format!("in `{name}`: {why}"))
        };
        let action = match entry("action")? {
            Value::Null => None,
            Value::Name(name) => Some(name),
            _ => return Err("`action` must be a name in double quotes".into()),
        };
        let process = match entry("process")? {
            Value::Null => None,
            Value::Int(index) if usize::try_from(index).is_ok() => Some(index as usize),
            _ => return Err("`process` must be a whole number from 0, without quotes".into()),
        };
        let fields = match entry("state")? {
            Value::Null => Vec::new(),
            Value::Struct(fields) => fields,
            _ => return Err(r#"`state` must be an object of named fields, such as {"x": 1}"#.into()),
        };
        Ok(Some(Entry { action, process, fields }))
    }
}
