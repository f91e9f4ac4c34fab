//! What the lab keeps of a trial's records, or of a live host's.

use std::collections::BTreeMap;

use rickbrain_audit::History;
use rickbrain_audit::Timeline;
use rickbrain_config::Config;
use rickbrain_events::ConfigHash;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::{
    AccountDay, Event, FeatureDays, Origin, PositionOpened, Record, Role, Signal, Span, Spell,
    State, Strategy, Symbol, Timeframe, Timestamp, TrialOutcome,
};
use rickbrain_journal::Log;

/// For each day, a feature's sum and how many readings are in it.
type Days = BTreeMap<Timestamp, (f64, f64)>;

pub struct Observer {
    history: History,
    /// The time and confidence of each latest signal to be long, which may yet be refused.
    wishes: BTreeMap<(Strategy, Symbol), (Timestamp, f64)>,
    spells: Vec<(PositionOpened, Spell)>,
    features: Option<BTreeMap<(Symbol, &'static str), Days>>,
    since: Timestamp,
    /// The time of the muscle's latest record.
    latest: Timestamp,
}

impl Observer {
    pub fn new(notes_features: bool) -> Self {
        let features = notes_features.then(BTreeMap::new);
        Self {
            history: History::default(),
            wishes: BTreeMap::new(),
            spells: Vec::new(),
            features,
            since: Timestamp::EPOCH,
            latest: Timestamp::EPOCH,
        }
    }

    /// Results then count from here. Features describe the market, and stay.
    pub fn forget_before(&mut self, time: Timestamp) {
        self.since = time;
    }

    pub fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let is_muscles = record.id.stream.role() == Role::Muscle;
        if is_muscles {
            self.latest = record.at;
        }
        match &record.event {
            // Nearly all records are these, and an outcome needs only the gaps between them.
            Event::Tick(_) | Event::PathQuote(_) | Event::Bar(_) => {
                self.history.observe_only_gaps(&record.event)
            }
            Event::Verdict(_) | Event::Fusion(_) => {}
            Event::BarClosed(_) | Event::GateEvaluated(_) if self.features.is_none() => {}
            Event::BarClosed(closed) => {
                let bar = &closed.bar;
                if bar.timeframe == Timeframe::M5
                    && !closed.backfill
                    && record.origin != Origin::Peer
                {
                    let range = (bar.high - bar.low).to_f64() / bar.close.to_f64();
                    self.note(bar.symbol, bar.end(), "bar range", Some(range));
                }
            }
            Event::GateEvaluated(gate) => {
                self.note(gate.symbol, gate.bar_end, "entropy", gate.entropy.value);
                self.note(gate.symbol, gate.bar_end, "expansion", gate.expansion.value);
            }
            _ if is_muscles => {
                self.follow_spells(record);
                self.history.observe(record)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, symbol: Symbol, time: Timestamp, name: &'static str, value: Option<f64>) {
        let (Some(features), Some(value)) = (&mut self.features, value) else { return };
        let days = features.entry((symbol, name)).or_default();
        let (sum, count) = days.entry(time.floor_to(Span::days(1))).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }

    fn follow_spells(&mut self, record: &Record) {
        let mut latest = self.spells.iter_mut().rev();
        let ended = match &record.event {
            &Event::Signal(Signal { strategy, symbol, state: State::Long, confidence, .. }) => {
                self.wishes.insert((strategy, symbol), (record.at, confidence));
                return;
            }
            Event::PositionOpened(opened) if !opened.adopted => return self.begin_spell(opened),
            &Event::Signal(Signal { strategy, symbol, .. }) => {
                latest.find(|(one, _)| (one.strategy, one.symbol) == (strategy, symbol))
            }
            Event::PositionClosed(closed) => {
                latest.find(|(one, _)| one.position == closed.position)
            }
            _ => return,
        };
        if let Some((_, spell)) = ended {
            spell.until = spell.until.min(record.at);
        }
    }

    fn begin_spell(&mut self, opened: &PositionOpened) {
        let &PositionOpened { strategy, symbol, side, entry_price, initial_stop, .. } = opened;
        let (from, confidence) =
            self.wishes.remove(&(strategy, symbol)).unwrap_or((opened.time, 1.0));
        let stop_share = Some((entry_price - initial_stop).abs().ratio(entry_price).to_f64());
        let spell = Spell { symbol, from, until: Timestamp::NEVER, confidence, side, stop_share };
        self.spells.push((*opened, spell));
    }

    pub(crate) fn days(&mut self) -> Vec<AccountDay> {
        self.history.extend_to(self.latest);
        self.history.account_days()
    }

    /// A live log since its config last changed, and that config's hash.
    pub fn of_latest_config(log: &Log) -> Result<(ConfigHash, TrialOutcome), crate::Error> {
        let (mut observer, mut config, mut latest) = (Self::new(true), Config::default(), None);
        for record in Timeline::of_hosts(log)? {
            let record = record?;
            if let Event::ConfigLoaded(_) = record.event {
                config.follow(&record)?;
                // What an earlier config did says nothing about this one.
                if latest.replace(config.hash()).is_some_and(|earlier| earlier != config.hash()) {
                    observer.forget_before(record.at);
                }
            }
            observer.observe(&record)?;
        }
        let idle = || crate::Error::Input("no host has traded in this log".to_owned());
        Ok((latest.ok_or_else(idle)?, observer.outcome()))
    }

    pub fn outcome(mut self) -> TrialOutcome {
        // The history has been spared the prices, and so does not know when they ended.
        self.history.extend_to(self.latest);
        let summary = self.history.summary();
        let feature = |((symbol, name), days): ((Symbol, &str), Days)| {
            // A few bars at the edge of the data or of a weekend are too noisy to pass for a day.
            let fullest = days.values().map(|&(_, count)| count).fold(0.0, f64::max);
            let whole = days.into_values().filter(|&(_, count)| 2.0 * count >= fullest);
            let means = whole.map(|(sum, count)| sum / count).collect();
            FeatureDays { symbol, name: name.to_owned(), means }
        };
        let closed = |(_, spell): (_, Spell)| Spell { until: spell.until.min(summary.to), ..spell };
        let mut equity = self.history.daily_equity();
        equity.retain(|&(time, _)| time >= self.since);
        let drawdown = self.history.equity_drawdown(self.since);
        TrialOutcome {
            from: summary.from,
            to: summary.to,
            equity,
            final_balance: summary.final_balance,
            max_drawdown: 0.0 - drawdown.relative,
            extremes: Some(drawdown.extremes()),
            trades: summary.trades as u32,
            winners: summary.winners as u32,
            spells: self.spells.into_iter().map(closed).collect(),
            halts: summary.halts.iter().map(|halt| (halt.at, halt.kind)).collect(),
            breaches: summary.breaches.len() as u32,
            passed_at: summary.passed_at,
            features: self.features.into_iter().flatten().map(feature).collect(),
            decisions_hash: summary.decisions_hash,
            days: Vec::new(),
        }
    }
}
