//! A run's results for people: a summary for the terminal, trades for a spreadsheet, and a page.

mod assumptions;
mod chart;
pub mod export;
pub mod figures;
mod funnel;
pub mod html;
mod shell;
mod strategies;
mod text;
mod trades_csv;

pub use chart::Period;
pub use html::{charts_for_a_report, html};
pub use shell::quoted;
pub use text::{breach_in_words, summary_text};
pub use trades_csv::{as_text, write_equity, write_trades};
