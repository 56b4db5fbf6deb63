//! The page of a sweep: its table, under the caveats of its runs.

use std::path::Path;

use tstate::{AnyState, Error, Report};

use super::markup::{Markup, clipped, put};
use super::summary;
use crate::failure::{Status, is_open};
use crate::units::counted;

const MOST_ROWS: usize = 2000;
const CELL_CHARACTERS: usize = 500;

#[derive(Default)]
pub struct SweepPage {
    /// Each has the tone of its verdicts.
    rows: Vec<(&'static str, Vec<String>)>,
    runs: usize,
}

impl SweepPage {
    /// The last cell has the verdicts, and what cut the run short.
    pub fn add(&mut self, cells: &[String], report: &Report<AnyState>) {
        self.runs += 1;
        if self.rows.len() < MOST_ROWS {
            let has = |tone| report.properties().iter().any(|property| summary::tone(property) == tone);
            let is_partial = report.collision_probability().is_some() || report.dropped_by_constraint() > 0;
            let is_qualified = is_open(report) || has("open") || is_partial;
            let tone = match has("bad") {
                true => "bad",
                false if is_qualified => "open",
                false => "good",
            };
            self.rows.push((tone, cells.iter().map(|cell| clipped(cell, CELL_CHARACTERS)).collect()));
        }
    }

    pub fn write(
        &self,
        path: &Path,
        model: &str,
        titles: &[&str],
        status: Status,
        notes: &[String],
    ) -> Result<(), Error> {
        let mut page = Markup::begin("sweep", model);
        let (tone, news) = match status {
            Status::Violated => ("bad", ", with a violation"),
            Status::Open => ("open", " (incomplete)"),
            _ => ("plain", ""),
        };
        page.headline(tone, format_args!("{}{news}", counted(self.runs as u64, "run")));
        put!(page, "<ul id='caveats'>");
        notes.iter().for_each(|note| put!(page, "<li>{}</li>", note));
        put!(page, "</ul>\n");
        page.section("sizes", "Sizes", |page| {
            put!(page, "<div class='wide'><table class='sizes'><thead><tr>");
            // The verdicts come second, so that a narrow screen shows them.
            let last = titles.len() - 1;
            let has_verdicts = self.rows.iter().any(|(_, cells)| !cells[last].is_empty());
            put!(page, "<th>{}", titles[0]);
            if has_verdicts {
                put!(page, "<th class='verdicts'>{}", titles[last]);
            }
            titles[1..last].iter().for_each(|title| put!(page, "<th>{}", title));
            put!(page, "<tbody>");
            for (tone, cells) in &self.rows {
                put!(page, "\n<tr><td>{}", cells[0]);
                match &*cells[last] {
                    _ if !has_verdicts => {}
                    "" => put!(page, "<td>"),
                    verdicts => put!(page, "<td class='verdicts'><b class='verdict {}'>{}</b>", tone, verdicts),
                }
                cells[1..last].iter().for_each(|cell| put!(page, "<td>{}", cell));
            }
            put!(page, "</table></div>\n");
            page.left_out(self.runs - self.rows.len(), "row", "The printed table has them all.");
        });
        page.save(path)
    }
}
