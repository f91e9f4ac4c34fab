//! The odds of somebody who goes on trading as a statement shows.

use chrono::{Datelike, Weekday};
use rickbrain_config::Config;
use rickbrain_events::AccountDay;
use rickbrain_statements::{Day, Doubt, Setting, Statement, known_as};

use super::days::SizedBy;
use super::{
    Challenge, ChallengeReport, Road, Roads, TrackRecord, USUAL_DAYS, USUAL_SIZES, holding,
};
use crate::{Period, Prices, Result, require};

impl Challenge {
    pub fn of_trader(
        &self,
        statement: &Statement,
        setting: &Setting,
        config: &Config,
        seed: u64,
    ) -> Result<ChallengeReport> {
        self.check_terms(config)?;
        let review = statement.review(config, setting)?;
        require(review.trades > 0, "the statement has no closed trade")?;
        let road = |phases: Vec<Config>| -> Result<Road> {
            let days =
                |phase| Ok(record(&statement.days(phase, setting)?, phase, review.trades as u32));
            let records = phases.iter().map(days).collect::<Result<Vec<_>>>()?;
            let days_allowed = self.days.unwrap_or(USUAL_DAYS);
            Ok(Road::new(phases.iter().zip(records), 1.0, days_allowed, self.payouts).by_hand())
        };
        let own = road(config.phases_ahead()?)?;
        let firms = self.firms().iter().map(|&firm| Ok((firm, road(config.phases_at(firm)?)?)));
        let roads = Roads {
            sized: [USUAL_SIZES[0], 1.0, USUAL_SIZES[1]].map(|size| own.times(size)).into(),
            firms: firms.collect::<Result<_>>()?,
        };
        let held = match setting.prices.clone() {
            none if none.is_empty() => None,
            sources => {
                let prices = Prices::new(sources, Vec::new(), None)?;
                let period = Period { from: review.from, to: review.to };
                holding::record(&prices, &config.covering(prices.symbols())?, period)
            }
        };
        let has_prices = |symbol| {
            let own = known_as(config, symbol).unwrap_or(symbol);
            setting.prices.iter().any(|source| source.about.symbol == own)
        };
        let are_priced = statement.symbols().into_iter().all(has_prices);
        let has = |is: fn(&Doubt) -> bool| review.doubts.iter().any(|one| is(&one.doubt));
        let unpriced = "Some trades have no prices, so their floating loss is not counted and these \
                        odds are too good. Give price files, as for `rickbrain review`.";
        let unscaled =
            "The statement gives no balance, so the config's stands in; --balance gives it.";
        let flags = [
            (
                !are_priced
                    || has(|doubt| matches!(doubt, Doubt::NoPrices { .. } | Doubt::NoValue { .. })),
                unpriced,
            ),
            (has(|doubt| matches!(doubt, Doubt::NoStartingBalance)), unscaled),
        ];
        let flags =
            flags.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned());
        let mut report = self.report(&roads, Vec::new(), held.as_ref(), flags.collect(), seed);
        let grown = "The account more than doubled, and every day counts against its first balance. If \
                     you traded larger as it grew, give a statement of a shorter time.";
        report
            .warnings
            .extend((review.net_profit > review.starting_balance).then(|| grown.to_owned()));
        report.warnings.extend(review.warnings);
        Ok(report)
    }
}

fn record(days: &[Day], config: &Config, trades: u32) -> TrackRecord {
    let (rules, mut balance) = (&config.rules, config.rules.initial_balance);
    let lived = days.iter().map(|day| {
        let start = balance;
        balance += day.net;
        let is_held_over_a_weekend = day.open_at_end && day.date.weekday() == Weekday::Sat;
        AccountDay {
            balance,
            equity: balance + day.floating_at_end,
            lowest_equity: start + day.lowest,
            highest_equity: start + day.highest,
            equity_at_stops: None,
            opened_a_position: day.opened,
            touched_a_floor: false,
            held_over_a_ban: rules.close_on_friday_eod && is_held_over_a_weekend,
        }
    });
    TrackRecord::of(
        rules.initial_balance,
        &lived.collect::<Vec<_>>(),
        trades,
        SizedBy::StartingBalance,
    )
}
