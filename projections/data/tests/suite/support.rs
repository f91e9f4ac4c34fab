//! The projection on an engine that records its timers, as a host does.

use rickbrain_data::Data;
use rickbrain_events::engine::Engine;
use rickbrain_events::*;

pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const GOLD: Symbol = rickbrain_events::constant!(Symbol, "XAUUSD");
pub(crate) const M5: Span = Timeframe::M5.span();

const LIMITS: &str =
    "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\ndrawdown_type: static\n";

/// A time on Monday, 6 January 2025.
pub(crate) fn at(clock: &str) -> Timestamp {
    format!("2025-01-06T{clock}Z").parse().unwrap()
}

pub(crate) fn price(whole: i64) -> Price {
    Price::new(whole, 0)
}

/// An M5 bar from 99 to 101.
pub(crate) fn bar(symbol: Symbol, time: Timestamp) -> Bar {
    let [open, high, low, close] = [100, 101, 99, 100].map(price);
    let (volume, spread) = (Volume::new(10, 0), Price::ZERO);
    Bar { symbol, timeframe: Timeframe::M5, time, open, high, low, close, volume, spread }
}

pub(crate) struct Host {
    engine: Engine<Data>,
    /// With the time at which each closed.
    pub(crate) closed: Vec<(Timestamp, BarClosed)>,
}

impl Host {
    pub(crate) fn new(more_rules: &str) -> Self {
        let engine = Engine::new(StreamId::new(Role::Muscle, 1), Data::default());
        let mut host = Self { engine, closed: Vec::new() };
        let text = ConfigText {
            compliance: [LIMITS, more_rules].concat(),
            thresholds: "{}".into(),
            ..ConfigText::default()
        };
        let config = rickbrain_config::Config::parse(&text).unwrap();
        host.record(Timestamp::EPOCH, Event::ConfigLoaded(config.record()));
        host
    }

    /// Records no timers first, as after downtime.
    pub(crate) fn record(&mut self, now: Timestamp, event: Event) {
        for record in self.engine.input(now, event).unwrap() {
            if let Event::BarClosed(closed) = record.event {
                self.closed.push((record.at, closed));
            }
        }
    }

    pub(crate) fn start(&mut self, now: Timestamp) {
        let (version, source) = Default::default();
        let started = Started {
            version,
            nonce: 1,
            mode: Mode::Live,
            trade_from: now,
            source,
            rules_revision: RulesRevision::CURRENT,
        };
        self.record(now, Event::Started(started));
    }

    pub(crate) fn wait_until(&mut self, now: Timestamp) {
        while let Some(due) = self.engine.due(now) {
            self.record(due, Event::TIMER);
        }
    }

    pub(crate) fn input(&mut self, now: Timestamp, event: Event) {
        self.wait_until(now);
        self.record(now, event);
    }

    pub(crate) fn tick(&mut self, clock: &str, bid: i64, ask: i64) {
        self.tick_arriving(at(clock), at(clock), bid, ask);
    }

    pub(crate) fn tick_arriving(&mut self, now: Timestamp, time: Timestamp, bid: i64, ask: i64) {
        self.input(now, Event::Tick(Tick { symbol: BTC, time, bid: price(bid), ask: price(ask) }));
    }

    /// Delivers a bar as it ends.
    pub(crate) fn bar(&mut self, bar: Bar) {
        self.input(bar.end(), Event::Bar(bar));
    }

    pub(crate) fn bars(&mut self, symbol: Symbol, from: Timestamp, until: Timestamp) {
        starts(from, until).for_each(|time| self.bar(bar(symbol, time)));
    }

    pub(crate) fn of(&self, timeframe: Timeframe) -> Vec<BarClosed> {
        let all = self.closed.iter().map(|&(_, closed)| closed);
        all.filter(|closed| closed.bar.timeframe == timeframe).collect()
    }

    pub(crate) fn grades(&self) -> Vec<Quality> {
        self.of(Timeframe::M5).iter().map(|closed| closed.quality).collect()
    }
}

pub(crate) fn starts(from: Timestamp, until: Timestamp) -> impl Iterator<Item = Timestamp> {
    (0..).map(move |index| from + M5.times(index)).take_while(move |&time| time < until)
}
