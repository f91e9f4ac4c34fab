//! The scientist on an engine, fed either prices or dictated readings.

use rickbrain_config::Config;
use rickbrain_events::engine::Engine;
use rickbrain_events::*;
use rickbrain_scientist::Scientist;

pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");
pub(crate) const M5: Span = Timeframe::M5.span();

const LIMITS: &str =
    "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\ndrawdown_type: static\n";

/// The payloads of one kind among some events.
macro_rules! all {
    ($kind:ident in $events:expr) => {{
        let of_kind = |event: &Event| match event {
            Event::$kind(payload) => Some(payload.to_owned()),
            _ => None,
        };
        $events.iter().filter_map(of_kind).collect::<Vec<_>>()
    }};
}
pub(crate) use all;

/// What a bar is to have shown. Agents are in order: tradability, regime, trend, volume.
#[derive(Clone, Copy)]
pub(crate) struct Dictated {
    pub(crate) regime: Regime,
    pub(crate) entropy: f64,
    /// None abstains.
    pub(crate) support: [Option<f64>; 4],
    pub(crate) veto: bool,
}

pub(crate) const fn scoring(score: f64) -> Dictated {
    Dictated { regime: Regime::Bull, entropy: 0.8, support: [Some(score); 4], veto: false }
}

pub(crate) const GOOD: Dictated = scoring(0.9);
pub(crate) const BAD: Dictated = scoring(0.1);

pub(crate) struct Bench {
    pub(crate) engine: Engine<Scientist>,
    pub(crate) config: Config,
    /// The end of the present bar.
    pub(crate) now: Timestamp,
}

impl Bench {
    /// Started, but told nothing of positions.
    pub(crate) fn cold(thresholds: &str) -> Self {
        let engine = Engine::new(StreamId::new(Role::Brain, 1), Scientist::default());
        let now = "2025-01-06".parse().unwrap();
        let mut bench = Self { engine, config: Config::default(), now };
        bench.configure(thresholds);
        bench.start();
        bench
    }

    pub(crate) fn new(thresholds: &str) -> Self {
        let mut bench = Self::cold(thresholds);
        bench.report(&[]);
        bench
    }

    /// Holding BTC, on the strength of its own signal.
    pub(crate) fn long(thresholds: &str) -> Self {
        let mut bench = Self::new(thresholds);
        assert_eq!(bench.signals(&[GOOD, GOOD]), ".1");
        bench.report(&[(BTC, State::Long)]);
        bench
    }

    pub(crate) fn configure(&mut self, thresholds: &str) {
        let text = ConfigText {
            compliance: LIMITS.into(),
            thresholds: thresholds.into(),
            ..ConfigText::default()
        };
        self.config = Config::parse(&text).unwrap();
        self.input(Event::ConfigLoaded(self.config.record()));
    }

    pub(crate) fn start(&mut self) -> Vec<Event> {
        let (version, source, trade_from) = Default::default();
        self.input(Event::Started(Started {
            version,
            nonce: 1,
            mode: Mode::Live,
            trade_from,
            source,
            rules_revision: RulesRevision::CURRENT,
        }))
    }

    /// Returns what was decided.
    pub(crate) fn input(&mut self, event: Event) -> Vec<Event> {
        let step = self.engine.input(self.now, event).unwrap();
        step[1..].iter().map(|record| record.event.clone()).collect()
    }

    pub(crate) fn report(&mut self, positions: &[(Symbol, State)]) {
        let positions = positions.to_vec();
        let report = PositionsReported { connected: true, halted: false, positions };
        self.input(Event::PositionsReported(report));
    }

    pub(crate) fn refuse(&mut self, reason: Refusal) {
        let (state, strategy) = (State::Long, Strategy::BRAIN);
        self.input(Event::SignalRefused(SignalRefused { symbol: BTC, state, strategy, reason }));
    }

    /// A bar that ends now, and closes midway between `low` and `high`.
    pub(crate) fn bar(&self, timeframe: Timeframe, low: f64, high: f64) -> BarClosed {
        let [low, close, high] = [low, (low + high) / 2.0, high].map(Price::from_f64);
        let (time, volume, spread) = (self.now - timeframe.span(), Volume::new(1, 0), Price::ZERO);
        let bar =
            Bar { symbol: BTC, timeframe, time, open: close, high, low, close, volume, spread };
        BarClosed { bar, vwap: close, quality: Quality::Ok, backfill: false }
    }

    pub(crate) fn next_bar(&mut self, timeframe: Timeframe, low: f64, high: f64) -> Vec<Event> {
        self.now = self.now + timeframe.span();
        self.input(Event::BarClosed(self.bar(timeframe, low, high)))
    }

    /// Folds in the present bar's gate and verdicts as a restart would, and decides from the last
    /// verdict on.
    pub(crate) fn dictate(&mut self, symbol: Symbol, dictated: Dictated) -> Vec<Event> {
        let Dictated { regime, entropy, support, veto } = dictated;
        let mut closed = self.bar(Timeframe::M5, 99.0, 101.0);
        closed.bar.symbol = symbol;
        let reading = Reading { value: Some(entropy), limit: 0.0, passed: true };
        let gate = GateEvaluated {
            symbol,
            bar_end: self.now,
            regime,
            entropy: reading,
            swing_distance: reading,
            expansion: reading,
            agents: Wakefulness::Woken,
        };
        let mut events = vec![Event::BarClosed(closed), Event::GateEvaluated(gate)];
        let seats = self.config.thresholds.panel(symbol, Phase::Discovery).weights;
        events.extend(seats.into_iter().zip(support).map(|((agent, weight), support)| {
            let decision = support.map_or(Decision::Abstain, |_| Decision::Long);
            let (confidence, reasoning) = (support.unwrap_or(0.0), Reasoning::WarmingUp);
            let veto = veto && agent.as_str() == "regime";
            Event::Verdict(Verdict { symbol, agent, weight, decision, confidence, veto, reasoning })
        }));
        let last = events.pop().unwrap();
        for event in events {
            let id = RecordId { seq: self.engine.last().seq + 1, ..self.engine.last() };
            self.engine.restore(&Record::root(id, self.now, event)).unwrap();
        }
        self.input(last)
    }

    pub(crate) fn round(&mut self, dictated: Dictated) -> Vec<Event> {
        self.now = self.now + M5;
        self.dictate(BTC, dictated)
    }

    pub(crate) fn fuse(&mut self, dictated: Dictated) -> Fusion {
        all!(Fusion in self.round(dictated))[0]
    }

    /// A character for each bar: the state signalled, or a dot.
    pub(crate) fn signals(&mut self, bars: &[Dictated]) -> String {
        let shown = |&dictated| match &all!(Signal in self.round(dictated))[..] {
            [] => '.',
            [signal] => char::from(b'0' + signal.state.digit()),
            several => panic!("{several:?}"),
        };
        bars.iter().map(shown).collect()
    }

    /// Feeds a seeded random walk in all three timeframes, and returns what each M5 bar caused.
    pub(crate) fn wander(&mut self, bars: usize) -> Vec<Vec<Event>> {
        let mut seed = 1_u64;
        let mut uniform = move || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 40) as f64 / f64::from(1 << 24)
        };
        let mut closes = vec![1_000.0];
        let step = |index: usize| {
            let drift = [0.1, -0.1][index / 700 % 2];
            closes.push(closes[index - 1] + (uniform() - 0.5) * 3.0 + drift);
            self.now = self.now + M5;
            let mut decided = Vec::new();
            for timeframe in [Timeframe::H4, Timeframe::H1, Timeframe::M5] {
                let length = usize::from(timeframe.0 / 5);
                if index.is_multiple_of(length) {
                    let path = closes[index - length..].iter().copied();
                    let low = path.clone().fold(f64::MAX, f64::min) - uniform();
                    let mut closed = self.bar(timeframe, low, path.fold(0.0, f64::max));
                    closed.bar.close = Price::from_f64(closes[index]);
                    closed.bar.volume = Volume::from_f64(1.0 + uniform());
                    decided.extend(self.input(Event::BarClosed(closed)));
                }
            }
            decided
        };
        (1..=bars).map(step).collect()
    }
}
