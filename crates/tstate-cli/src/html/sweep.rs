//! The page of a sweep: its table, under the caveats of its runs.

use std::path::Path;

use tstate::Error;

use super::markup::{Markup, clipped, put};
use crate::failure::Status;
use crate::units::counted;

const MOST_ROWS: usize = 2000;
const CELL_CHARACTERS: usize = 500;

#[derive(Default)]
pub struct SweepPage {
    rows: Vec<Vec<String>>,
    runs: usize,
}

impl SweepPage {
    pub fn add(&mut self, cells: &[String]) {
        self.runs += 1;
        if self.rows.len() < MOST_ROWS {
            self.rows.push(cells.iter().map(|cell| clipped(cell, CELL_CHARACTERS)).collect());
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
            titles.iter().for_each(|title| put!(page, "<th>{}", title));
            put!(page, "<tbody>");
            for row in &self.rows {
                put!(page, "\n<tr>");
                row.iter().for_each(|cell| put!(page, "<td>{}", cell));
            }
            put!(page, "</table></div>\n");
            page.left_out(self.runs - self.rows.len(), "row", "The printed table has them all.");
        });
        page.save(path)
    }
}
