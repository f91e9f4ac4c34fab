//! Results for people. One sheet is both the text for a terminal and a page.

mod ablation;
mod challenge;
mod comparison;
mod findings;
mod models;
mod searches;
mod shadow;
mod verdict;

use std::fmt;

use maud::{Markup, html};
use rickbrain_events::Timestamp;
use rickbrain_report::html::{curve_chart, page};

pub use comparison::RunSummary;
pub use verdict::Verdict;

pub struct Sheet {
    title: String,
    /// It comes before all else.
    verdict: Option<Verdict>,
    /// What the days after a choice may be called.
    test_days: &'static str,
    blocks: Vec<Block>,
}

enum Block {
    Heading(String),
    Text(String),
    Warning(String),
    /// The first row heads the columns. A head that starts with `<` marks one of words.
    Table(Vec<Vec<String>>),
    /// Left out of the text.
    Curve(Vec<(Timestamp, f64, f64)>),
}

impl Sheet {
    fn new(title: impl ToString) -> Self {
        Self {
            title: title.to_string(),
            verdict: None,
            test_days: crate::study::OUT_OF_SAMPLE,
            blocks: Vec::new(),
        }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// To begin a line with.
    fn test_days_capitalised(&self) -> String {
        self.test_days[..1].to_uppercase() + &self.test_days[1..]
    }

    fn heading(&mut self, text: impl ToString) {
        self.blocks.push(Block::Heading(text.to_string()));
    }

    fn text(&mut self, text: impl ToString) {
        self.blocks.push(Block::Text(text.to_string()));
    }

    fn warn(&mut self, warnings: &[String]) {
        self.blocks.extend(warnings.iter().cloned().map(Block::Warning));
    }

    fn table<R: Into<Vec<String>>>(&mut self, heads: &[&str], rows: impl IntoIterator<Item = R>) {
        let heads = heads.iter().map(ToString::to_string).collect();
        self.blocks
            .push(Block::Table([heads].into_iter().chain(rows.into_iter().map(R::into)).collect()));
    }

    /// Self-contained.
    pub fn html(&self) -> String {
        page(&self.title, self.markup())
    }

    pub fn markup(&self) -> Markup {
        html! {
            @if let Some(Verdict { is_favourable, words, history }) = &self.verdict {
                p #verdict .banner.bad[!is_favourable] { strong { (words) } " " (history) }
            }
            h1 { (self.title) }
            @for block in &self.blocks { (block.markup()) }
        }
    }
}

impl Block {
    fn markup(&self) -> Markup {
        match self {
            Self::Heading(text) => html! { h2 { (text) } },
            Self::Text(text) => html! { p { (text) } },
            Self::Warning(text) => html! { p.banner { (text) } },
            Self::Table(rows) => {
                let is_number = |column: usize| !rows[0][column].starts_with('<');
                let head = |column: usize| rows[0][column].trim_start_matches('<');
                // A phone folds each row, and so gives each cell its own head.
                html! { div.scroll { table.sheet.folds[rows[0].len() > 2] {
                    thead { tr { @for column in 0..rows[0].len() {
                        th.number[is_number(column)] { (head(column)) }
                    } } }
                    tbody { @for row in &rows[1..] { tr { @for (column, cell) in row.iter().enumerate() {
                        td.number[is_number(column)].loss[cell == FAILED || cell == DRIFTED]
                            data-head=[Some(head(column)).filter(|head| !head.is_empty())] { (cell) }
                    } } } }
                } } }
            }
            Self::Curve(points) => {
                let line = |level: fn(&(Timestamp, f64, f64)) -> f64| {
                    points.iter().map(|point| (point.0, 100.0 * level(point))).collect::<Vec<_>>()
                };
                // Each has its own scale, or a market that went up tenfold would flatten the other.
                html! {
                    (curve_chart("equity", "tall", "the strategy on its test days, from 100", &line(|point| point.1)))
                    (curve_chart("price", "short", "buy and hold, from 100", &line(|point| point.2)))
                }
            }
        }
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Verdict { words, history, .. }) = &self.verdict {
            write!(out, "{words}\n{history}\n\n")?;
        }
        out.write_str(&self.title)?;
        self.blocks.iter().try_for_each(|block| match block {
            Block::Heading(text) => write!(out, "\n\n{text}"),
            Block::Text(text) => write!(out, "\n{text}"),
            Block::Warning(text) => write!(out, "\nWARNING: {text}"),
            Block::Table(rows) => write_table(out, rows),
            Block::Curve(_) => Ok(()),
        })
    }
}

fn write_table(out: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let shown = |cell: &String| rickbrain_audit::printable(cell.trim_start_matches('<'));
    let width = |column: usize| rows.iter().map(|row| shown(&row[column]).chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).zip(&rows[0]).map(|((cell, &width), head)| {
            if head.starts_with('<') {
                format!("  {:<width$}", shown(cell))
            } else {
                format!("  {:>width$}", shown(cell))
            }
        });
        let line: String = cells.collect();
        if !line.trim().is_empty() {
            write!(out, "\n{}", line.trim_end())?;
        }
    }
    Ok(())
}

const FAILED: &str = "FAIL";
const DRIFTED: &str = "DRIFT";
const UNDEFINED: &str = "n/a";

fn ratio(value: impl Into<Option<f64>>) -> String {
    value.into().map_or(UNDEFINED.to_owned(), |value| format!("{value:.2}"))
}

fn percent(fraction: impl Into<Option<f64>>) -> String {
    fraction.into().map_or(UNDEFINED.to_owned(), rickbrain_report::figures::percent)
}

fn gain(fraction: impl Into<Option<f64>>) -> String {
    fraction.into().map_or(UNDEFINED.to_owned(), rickbrain_report::figures::signed_percent)
}
