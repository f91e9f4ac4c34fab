//! The odds of a challenge on a sheet.

use rickbrain_audit::metrics::Interval;
use rickbrain_events::counted;

use super::{Sheet, UNDEFINED, Verdict, percent};
use crate::ChallengeReport;
use crate::challenge::{Comparison, Odds, Prospects, Rate};

const ROAD_HEADS: [&str; 6] =
    ["Funded", "Days to it", "Paid out", "Days to it", "Mean net", "Median net"];

pub(super) fn chance(rate: f64, Interval { low, high }: Interval) -> String {
    format!("{:.0}% ({:.0}–{:.0})", 100.0 * rate, 100.0 * low, 100.0 * high)
}

fn rate(Rate { rate, interval }: Rate) -> String {
    chance(rate, interval)
}

fn days(spread: [Option<f64>; 3]) -> String {
    match spread {
        [Some(quick), Some(median), Some(slow)] => format!("{median:.0} ({quick:.0}–{slow:.0})"),
        _ => UNDEFINED.to_owned(),
    }
}

/// Under [`ROAD_HEADS`].
fn road(odds: &Odds) -> Vec<String> {
    let cells = |ahead: Prospects| {
        let [low, median, high] = ahead.net.map(Option::unwrap_or_default);
        vec![
            chance(ahead.funded_rate, ahead.funded_interval),
            days(ahead.days_to_funded),
            format!("{:.0}%", 100.0 * ahead.payout_rate),
            days(ahead.days_to_payout),
            format!("{:+.0}", ahead.mean_net),
            format!("{median:+.0} ({low:+.0} to {high:+.0})"),
        ]
    };
    odds.prospects.map_or_else(|| vec![UNDEFINED.to_owned(); ROAD_HEADS.len()], cells)
}

fn size(odds: &Odds) -> String {
    match (odds.risk_per_trade, odds.target_volatility) {
        (Some(risk), _) => format!("{:.2}% a trade", 100.0 * risk),
        (None, Some(target)) => format!("{} a year", percent(target)),
        (None, None) => format!("{} ×", odds.size.unwrap_or(1.0)),
    }
}

impl Sheet {
    /// `subject` says whose trades they are.
    pub fn of_trader(subject: &str, report: &ChallengeReport) -> Self {
        let mut sheet =
            Self::new(format!("Challenge, trading as in {}", rickbrain_audit::printable(subject)));
        sheet.verdict = Some(Verdict::of_challenge(report));
        sheet.challenge(report);
        sheet
    }

    pub(super) fn challenge(&mut self, report: &ChallengeReport) {
        self.warn(&report.warnings);
        if let Some(comparison) = &report.comparison {
            self.whole_road(report, comparison);
        }
        if let Some(first) = report.history.first() {
            self.heading(format!(
                "By size, from {} in history",
                counted(first.attempts, "start date")
            ));
            self.by_size(&report.history);
            self.text("Attempts that overlap share their luck, so the intervals count only the independent ones.");
        }
        if let Some(first) = report.bootstrapped.first() {
            self.heading(format!(
                "By size, in {} of that history",
                counted(first.attempts, "resample")
            ));
            self.by_size(&report.bootstrapped);
            self.text("These intervals take that history to be typical of the future.");
        }
        self.text("Pass, halt, breach and undecided are of the first phase. A halt is our guard, and a breach the firm's rule.");
        let presets = report.comparison.iter().flat_map(|one| &one.presets);
        if presets.clone().next().is_some() {
            self.heading("The presets, by the chance of a payout, resampled and at the same fee");
            let rows = presets.map(|one| [vec![one.preset.clone()], road(&one.odds)].concat());
            self.table(&[&["<Preset"][..], &ROAD_HEADS].concat(), rows);
        }
    }

    fn whole_road(&mut self, report: &ChallengeReport, found: &Comparison) {
        let targets: Vec<String> =
            found.profit_targets.iter().map(|&target| percent(target)).collect();
        let (terms, allowed) = (found.payouts, counted(report.days_allowed, "day"));
        self.heading(format!(
            "The whole road: {}, each within {allowed}, then funded for as long",
            targets.join(" and ")
        ));
        let own = report.history.iter().find(|odds| odds.size == Some(1.0));
        let rows = [
            ("From real start dates", own),
            ("Its days, resampled", Some(&found.resampled)),
            ("No skill", Some(&found.no_skill)),
            ("Buy and hold", found.buy_and_hold.as_ref()),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(name, odds)| Some([vec![name.to_owned()], road(odds?)].concat()));
        self.table(&[&["<"][..], &ROAD_HEADS].concat(), rows);
        let held = match found.buy_and_hold {
            Some(_) => "Buy and hold has as much, and pays its costs.",
            None => "Buy and hold needs price files.",
        };
        let volatility = percent(found.resampled.volatility);
        self.text(format!(
            "No skill is the same days less their mean, at a volatility of {volatility}. {held}"
        ));
        let fee = if terms.fee.is_positive() {
            format!("a fee of {:.2}", terms.fee)
        } else {
            "no fee; --fee gives it".to_owned()
        };
        self.text(format!(
            "Net is {:.0}% of the profit, paid every {}, less {fee}.",
            100.0 * terms.split.to_f64(),
            counted(terms.every_days, "day")
        ));
        self.text("The firm bears the losses, so a mean net above 0 shows no skill.");
        self.text(
            "In brackets are 95% intervals, and for days and net the 10th to the 90th percentile.",
        );
    }

    fn by_size(&mut self, all: &[Odds]) {
        let row = |odds: &Odds| {
            let whole = |share: Rate| format!("{:.0}%", 100.0 * share.rate);
            let first = [size(odds), percent(odds.volatility), rate(odds.pass)];
            let others = [odds.halt, odds.breach, odds.undecided].map(whole);
            let road = road(odds);
            [&first[..], &others, &[days(odds.days_to_pass), road[0].clone(), road[4].clone()]]
                .concat()
        };
        let heads = [
            "Size",
            "Volatility",
            "Pass",
            "Halt",
            "Breach",
            "Undecided",
            "Days to pass",
            "Funded",
            "Mean net",
        ];
        self.table(&heads, all.iter().map(row));
    }
}
