//! Holds a statement against a config's rules.

use std::mem::discriminant;

use rickbrain_config::{Compliance, Config};
use rickbrain_events::{Money, Timestamp, Zone, counted};

use crate::book::lot_value;
use crate::prices::Markets;
use crate::review::{Breach, Doubt, Review, Rule, Unjudged, Verdict};
use crate::setting::Scale;
use crate::walk::walk;
use crate::{Day, Error, Setting, Statement, Trade, conduct};

pub(crate) struct Findings {
    zone: Zone,
    breaches: Vec<Breach>,
    doubts: Vec<Unjudged>,
}

impl Findings {
    pub(crate) fn breach(&mut self, at: Timestamp, rule: Rule, proven: bool, trades: Vec<Trade>) {
        self.breaches.push(Breach { rule, at, day: self.zone.date(at), proven, trades });
    }

    /// Keeps the earliest of each.
    pub(crate) fn doubt(&mut self, at: Timestamp, doubt: Doubt) {
        let is_same = |known: &&mut Unjudged| match doubt {
            Doubt::NearNews { .. } => discriminant(&known.doubt) == discriminant(&doubt),
            _ => known.doubt == doubt,
        };
        match self.doubts.iter_mut().find(is_same) {
            Some(known) => known.at = known.at.min(at),
            None => self.doubts.push(Unjudged { doubt, at }),
        }
    }
}

impl Statement {
    /// Every one of the firm's days from the first trade to the last, idle ones too. They go on
    /// past a breach or a pass.
    pub fn days(&self, config: &Config, setting: &Setting) -> Result<Vec<Day>, Error> {
        let (placed, markets, scale) = self.under(config, setting)?;
        Ok(walk(&placed, &markets, scale)?.days)
    }

    pub fn review(&self, config: &Config, setting: &Setting) -> Result<Review, Error> {
        let (placed, markets, scale) = self.under(config, setting)?;
        let (standing, rules, period) =
            (walk(&placed, &markets, scale)?, &config.rules, placed.period());
        let mut found =
            Findings { zone: rules.reset_zone(), breaches: Vec::new(), doubts: Vec::new() };
        if scale.is_guessed {
            found.doubt(period.from, Doubt::NoStartingBalance);
        }
        for touch in standing.touches.iter().flatten() {
            found.breach(
                touch.at,
                touch.rule.clone(),
                touch.is_whole,
                placed.trades_behind(touch.at, rules),
            );
        }
        placed.doubt_floating(&markets, &mut found);
        conduct::judge_breaks(&placed, &markets, &mut found);
        conduct::judge_news(&placed, &markets, &setting.calendars, &mut found);
        found.breaches.sort_by_key(|breach| breach.at);

        let breached_at = found.breaches.first().map(|breach| breach.at);
        let passed =
            standing.passed.filter(|&(at, _)| breached_at.is_none_or(|breach| at < breach));
        let passed_at = passed.map(|(at, _)| at);
        let settled_at = passed_at.or(breached_at).unwrap_or(period.until);
        if let Some(at) = standing.near_miss.filter(|&at| Some(at) != breached_at) {
            found.doubt(at, Doubt::InsideBar);
        }
        let Findings { breaches, mut doubts, .. } = found;
        doubts.retain(|one| one.at <= settled_at);
        let verdict = match (passed, breached_at) {
            (None, Some(_)) => Verdict::Breached,
            (None, None) if rules.profit_target().is_some() => Verdict::Unfinished,
            _ if doubts.is_empty() => Verdict::Passed,
            _ => Verdict::PassUnproven,
        };
        let progress = passed.map_or(standing.progress(), |(_, progress)| progress);
        let figures = self.figures(scale.starting_balance);
        Ok(Review {
            verdict,
            passed_at,
            breaches,
            doubts,
            warnings: self
                .warnings
                .iter()
                .chain(&markets.warnings)
                .cloned()
                .chain(self.transfers_in_words())
                .collect(),
            form: self.form,
            from: period.from,
            to: period.until,
            zone: (!self.has_offsets).then(|| setting.zone.unwrap_or(rules.server_zone)),
            currency: self.currency,
            starting_balance: scale.starting_balance,
            trades: figures.closing_deals,
            open_trades: self.trades.iter().filter(|trade| trade.closed_at.is_none()).count(),
            net_profit: self.net_profit(),
            balance_drawdown: figures.balance_drawdown.to_cents(),
            account_size: scale.account_size,
            profit: progress.profit,
            profit_target: rules.profit_target(),
            days_traded: progress.days_traded,
            days_required: rules.min_trading_days,
            best_day_share: progress.best_day_share(),
            best_day_cap: rules.best_day_profit_cap_pct,
            closest_to_daily_floor: standing.closest[0],
            closest_to_overall_floor: standing.closest[1],
        })
    }

    fn under(&self, config: &Config, setting: &Setting) -> Result<(Self, Markets, Scale), Error> {
        let placed = self.in_zone(setting.zone.unwrap_or(config.rules.server_zone));
        let markets = Markets::of(&placed, config, &setting.prices)?;
        Ok((placed, markets, Scale::of(self, config, setting)))
    }

    fn trades_behind(&self, at: Timestamp, rules: &Compliance) -> Vec<Trade> {
        let day_began = rules.reset_zone().start_of(rules.reset_zone().date(at));
        let mut trades = self.trades.clone();
        trades.retain(|one| {
            one.opened_at <= Some(at) && one.closed_at.is_none_or(|closed| closed >= day_began)
        });
        trades.sort_by_key(|trade| trade.net_profit);
        trades
    }

    fn doubt_floating(&self, markets: &Markets, found: &mut Findings) {
        let whole = self.period();
        for trade in &self.trades {
            let (symbol, from) =
                (trade.symbol, trade.opened_at.unwrap_or(whole.from).max(whole.from));
            let feed = markets.feed_name(symbol).and_then(|name| markets.feeds.get(&name));
            let until = trade.closed_at.unwrap_or(whole.until);
            if let Some(at) = feed.map_or(Some(from), |feed| feed.first_unpriced(from, until)) {
                found.doubt(at, Doubt::NoPrices { symbol });
            } else if trade.entry_price.and(lot_value(trade, self, markets)).is_none() {
                found.doubt(from, Doubt::NoValue { symbol });
            }
        }
    }

    fn transfers_in_words(&self) -> Option<String> {
        let later = self.deals.iter().skip_while(|deal| deal.is_transfer());
        let amounts: Vec<Money> =
            later.filter(|deal| deal.is_transfer()).map(|deal| deal.net).collect();
        (!amounts.is_empty()).then(|| {
            format!(
                "{} of {:+.2} in all came after the first trade. That is neither profit nor loss, and the scale stays that of the starting balance.",
                counted(amounts.len(), "transfer"),
                amounts.iter().copied().sum::<Money>().to_f64(),
            )
        })
    }
}
