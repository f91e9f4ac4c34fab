//! Rebuilding the peak, and the open profit at midnight, of a time that the bridge did not see.

use rickbrain_config::{AfterPayout, DailyAnchor, Drawdown, Period, TrailingBasis};
use rickbrain_events::{
    Deal, DealKind, ExecutionMode, Factor, Lots, Mode, Money, Price, Side, Span, Symbol, Ticket,
    Timestamp,
};

use crate::Bridge;
use crate::state::blind_spell::{BlindSpell, INSTANT};

/// Prices that have not come this long after the account was seen again will not come.
const HISTORY_PATIENCE: Span = Span::minutes(2);
/// An open market that shows no price for longer has a hole in its history.
const HOLE_MIN: Span = Span::minutes(15);
/// History is asked for only of symbols that were traded within this time.
const RECALL_MAX: Span = Span::days(14);

/// A part of a position, while it was open.
struct Parcel {
    symbol: Symbol,
    side: Side,
    volume: Lots,
    open: Period,
    /// At `price` it showed `profit`.
    price: Price,
    profit: Money,
    /// What it showed as it closed, or shows now.
    last_profit: Money,
    swap: Money,
}

impl Bridge {
    /// Only a floor that follows equity depends on prices that are past.
    pub(super) fn lose_sight(&mut self, from: Timestamp) {
        let rules = &self.config.rules;
        let follows_equity = rules.daily_loss_anchor == DailyAnchor::HigherOfBalanceAndEquity
            || (rules.drawdown_type, rules.trailing_basis)
                == (Drawdown::Trailing, TrailingBasis::Equity);
        if self.guard.blind_spell.is_some() || self.mode != Mode::Live || !follows_equity {
            return;
        }
        let swaps = self.book.open_holdings().map(|open| (open.ticket, open.swap, open.volume()));
        let mut spell = BlindSpell::new(from, swaps.collect());
        self.instruments
            .iter()
            .filter_map(|one| one.quote)
            .for_each(|quote| spell.begin_with(&quote));
        self.guard.blind_spell = Some(spell);
    }

    /// Nothing is gathered for an account that will not be shown.
    #[inline(always)]
    pub(super) fn recall(&mut self, note: impl FnOnce(&mut BlindSpell)) {
        if let Some(spell) = &mut self.guard.blind_spell
            && self.terminal != Some(ExecutionMode::Off)
            && (self.book.snapshot.is_none() || self.book.connection().is_some())
        {
            note(spell);
        }
    }

    pub(super) fn symbols_missed(&self) -> impl Iterator<Item = Symbol> {
        let deals = self.guard.blind_spell.iter().flat_map(|spell| &spell.deals);
        let recent = deals.filter(|deal| deal.time + RECALL_MAX > self.book.snapshot_at);
        recent.filter_map(|deal| Some(deal.fill()?.symbol))
    }

    /// For a snapshot that the deals explain. It is done again as more prices come.
    pub(super) fn look_back(&mut self, now: Timestamp) {
        let Some(mut spell) = self.guard.blind_spell.take_if(|spell| spell.from <= now) else {
            return;
        };
        let seen_at = *spell.seen_at.get_or_insert(now);
        spell.deals.retain(|deal| deal.time >= spell.from);
        spell.deals.sort_by_key(|deal| (deal.time, deal.ticket));
        let parcels = self.parcels(&spell);
        let lacking = parcels.iter().filter(|parcel| !self.has_prices_for(parcel, seen_at));
        let quoted_until = |parcel: &Parcel| self.last_quote(parcel.symbol).map(|quote| quote.time);
        let whole_until = lacking.map(|parcel| quoted_until(parcel).unwrap_or_default()).min();
        // A peak never comes down, so none is read from one symbol's prices while another's may yet come.
        let awaited_from = whole_until.filter(|_| now - seen_at < HISTORY_PATIENCE);
        let until = awaited_from.unwrap_or(Timestamp::NEVER);
        let sight = Hindsight { bridge: self, spell: &spell, parcels, until, now };

        let zone = self.config.rules.reset_zone();
        let (date, midnight) = (zone.date(now), zone.start_of(zone.date(now)));
        let floating =
            (spell.from..=until).contains(&midnight).then(|| sight.floating_at(&[midnight])[0]);
        self.guard.highest_equity = self.guard.highest_equity.max(sight.peak());
        let is_whole = whole_until.is_none_or(|until| midnight <= until);
        self.guard.rebuilt_midnight = floating.map(|floating| (date, floating, is_whole));
        self.guard.blind_spell = awaited_from.map(|_| spell);
    }

    fn parcels(&self, spell: &BlindSpell) -> Vec<Parcel> {
        let mut starts = std::collections::BTreeMap::<Ticket, Timestamp>::new();
        let mut parcels = Vec::new();
        for (deal, fill) in spell.deals.iter().filter_map(|deal| Some((deal, deal.fill()?))) {
            match deal.kind {
                DealKind::Entry(_) => drop(starts.entry(fill.position).or_insert(deal.time)),
                DealKind::RolledIn(_) => drop(starts.insert(fill.position, deal.time)),
                _ => parcels.push(Parcel {
                    symbol: fill.symbol,
                    side: fill.side,
                    volume: fill.volume,
                    open: Period {
                        from: starts.get(&fill.position).copied().unwrap_or_default(),
                        until: deal.time,
                    },
                    price: fill.price,
                    profit: deal.profit,
                    last_profit: deal.profit,
                    swap: deal.swap.max(spell.swap_before(fill.position, fill.volume)),
                }),
            }
        }
        parcels.extend(self.book.open_holdings().map(|open| Parcel {
            symbol: open.symbol,
            side: open.side,
            volume: open.volume(),
            open: Period {
                from: starts.get(&open.ticket).copied().unwrap_or(open.opened_at),
                until: Timestamp::NEVER,
            },
            price: open.basis,
            profit: Money::ZERO,
            last_profit: open.profit_by_broker(),
            swap: open.swap.max(spell.swap_before(open.ticket, open.volume())),
        }));
        parcels
    }

    /// Prices come in order, so one from the parcel's end shows that all before it are here.
    fn has_prices_for(&self, parcel: &Parcel, now: Timestamp) -> bool {
        let until = parcel.open.until.min(now);
        let is_recent =
            |from| self.open_time(parcel.symbol, Period { from, until }) <= Span::seconds(5);
        until + RECALL_MAX < now
            || self.last_quote(parcel.symbol).is_some_and(|quote| is_recent(quote.time))
    }

    /// How much of the period the symbol's market was open.
    fn open_time(&self, symbol: Symbol, period: Period) -> Span {
        let period = Period { from: period.from.max(period.until - RECALL_MAX), ..period };
        self.config.schedule(symbol).map_or(period.length(), |on| on.open_time(period))
    }
}

struct Hindsight<'a> {
    bridge: &'a Bridge,
    spell: &'a BlindSpell,
    parcels: Vec<Parcel>,
    /// Prices of a later time may yet come.
    until: Timestamp,
    now: Timestamp,
}

impl Hindsight<'_> {
    /// The highest equity, in the terms of today's balance.
    fn peak(&self) -> Money {
        let (deals, policy) = (&self.spell.deals, self.bridge.config.rules.trailing_after_payout);
        let is_payout = |deal: &Deal| deal.kind == DealKind::Transfer && deal.net() < Money::ZERO;
        let reset = deals.iter().rfind(|deal| is_payout(deal) && policy == AfterPayout::Reset);
        let from = reset.map_or(self.spell.from, |payout| payout.time);

        let mut symbols: Vec<Symbol> = self.parcels.iter().map(|parcel| parcel.symbol).collect();
        symbols.sort_unstable();
        symbols.dedup();
        let marks =
            symbols.iter().flat_map(|&symbol| self.spell.marks(symbol)).map(|mark| mark.from);
        let holes =
            self.parcels.iter().filter_map(|parcel| Some(self.hole(parcel)?.0.from + INSTANT));
        let changes = marks.chain(holes).chain(deals.iter().map(|deal| deal.time)).chain([from]);
        let mut times: Vec<_> = changes
            .filter(|time| (from..=self.until).contains(time))
            .map(|time| time + INSTANT)
            .collect();
        times.sort_unstable();
        times.dedup();

        // A transfer moves the peak with the balance, so it is as if it had always been there.
        let counts = |deal: &&Deal| {
            deal.kind != DealKind::Transfer || (is_payout(deal) && policy == AfterPayout::Keep)
        };
        let mut later = deals.iter().filter(counts).peekable();
        let mut balance = self.bridge.book.balance - later.clone().map(Deal::net).sum();
        let equities = times.iter().zip(self.floating_at(&times)).map(|(&time, floating)| {
            while let Some(deal) = later.next_if(|deal| deal.time < time) {
                balance += deal.net();
            }
            balance + floating
        });
        equities.max().unwrap_or_default()
    }

    /// The most that open profit can have been, just before each of these rising times.
    fn floating_at(&self, times: &[Timestamp]) -> Vec<Money> {
        let mut floating = vec![Money::ZERO; times.len()];
        for parcel in &self.parcels {
            let index = |end: Timestamp| times.partition_point(|&time| time <= end);
            let (first, end) = (index(parcel.open.from), index(parcel.open.until));
            let hole = self.hole(parcel);
            for (sum, &time) in floating.iter_mut().zip(times).take(end).skip(first) {
                let in_hole = hole
                    .filter(|(hole, _)| hole.from + INSTANT < time && time <= hole.until)
                    .map(|(_, assumed)| assumed);
                *sum += in_hole.unwrap_or_else(|| self.value(parcel, time)) + parcel.swap;
            }
        }
        floating
    }

    /// Where no price is known, the profit is taken to have come evenly.
    fn value(&self, parcel: &Parcel, time: Timestamp) -> Money {
        self.quoted_value(parcel, time).unwrap_or_else(|| {
            let life = parcel.open.until.min(self.now) - parcel.open.from;
            let share = (time - parcel.open.from).millis() as f64 / life.millis().max(1) as f64;
            (parcel.last_profit * Factor::from_f64(share.clamp(0.0, 1.0))).to_cents()
        })
    }

    fn quoted_value(&self, parcel: &Parcel, time: Timestamp) -> Option<Money> {
        let marks = self.spell.marks(parcel.symbol);
        let mark = marks.get(marks.partition_point(|mark| mark.from < time).checked_sub(1)?)?;
        let valuation = self.bridge.terms(parcel.symbol).ok()?.valuation;
        let exit = mark.exit_price(parcel.side, time);
        // Its own opening price is later than such a mark.
        (mark.until >= parcel.open.from).then(|| {
            parcel.profit + valuation.profit(parcel.side, parcel.price, exit, parcel.volume)
        })
    }

    /// When the terminal has no history, and what is assumed for that time: the better of its
    /// two ends, and an hourly ATR more for the square root of the hours.
    fn hole(&self, parcel: &Parcel) -> Option<(Period, Money)> {
        let (marks, bridge) = (self.spell.marks(parcel.symbol), self.bridge);
        let seen = marks.front().filter(|mark| mark.from <= self.spell.from);
        // Of the time before this log met the account, only what is known counts.
        let from = Some(self.spell.from).filter(|&from| from > Timestamp::EPOCH)?;
        let from = seen.map_or(from, |mark| mark.until.max(from));
        let before = marks.iter().take_while(|mark| mark.until <= from + HOLE_MIN);
        let until = marks.get(before.clone().count()).map_or(self.now, |mark| mark.from);
        let from = before.last().map_or(from, |mark| mark.until.max(from));
        let missing =
            Period { from: from.max(parcel.open.from), until: until.min(parcel.open.until) };
        let length =
            Some(bridge.open_time(parcel.symbol, missing)).filter(|&open| open > HOLE_MIN)?;

        let allowance = || {
            let hours = (length.millis() as f64 / Span::hours(1).millis() as f64).min(24.0);
            let atr =
                bridge.instruments.get(parcel.symbol)?.atr_h1()? * Factor::from_f64(hours.sqrt());
            Some(bridge.terms(parcel.symbol).ok()?.valuation.amount(atr, parcel.volume))
        };
        let lasts = until < parcel.open.until.min(self.now);
        let end = if lasts { self.value(parcel, until + INSTANT) } else { parcel.last_profit };
        let start = self.value(parcel, missing.from + INSTANT);
        // The account has traded on since. A guess made now could liquidate it at the upgrade.
        if bridge.is_of_first_rules {
            return Some((Period { from, until }, start.min(end)));
        }
        // Without sessions, a closed market cannot be told from a hole.
        let allowance = allowance().filter(|_| !bridge.config.is_assumed(parcel.symbol));
        Some((Period { from, until }, start.max(end) + allowance.unwrap_or_default()))
    }
}
