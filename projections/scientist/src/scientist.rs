//! The projection: routes records to each symbol's state, and sends their signals.

mod at_once;

use rickbrain_config::Config;
use rickbrain_events::BySymbol;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Decisions, Projection, Strategist};
use rickbrain_events::{
    Alert, Asked, BarClosed, Cause, ContextFeed, Event, Fact, Found, Heartbeat, LlmMode, Outside,
    Polled, PositionsReported, PositionsRequested, Record, RecordId, Refusal, Replied,
    ServiceError, ServicesChosen, Signal, SignalIgnored, SignalRefused, Span, State, Strategy,
    Symbol, Timeframe, Timestamp,
};
use serde::{Deserialize, Serialize};

pub use self::at_once::BarStep;
use crate::context::{Context, Known};
use crate::deliberation::Deliberation;
use crate::indicator_cache::{Gauge, IndicatorCache};
use crate::router::{ServiceRouter, Settled, Turn};
use crate::symbol_state::{Confirmed, Sources, SymbolState};
use crate::{fusion, gate};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scientist {
    config: Config,
    symbols: BySymbol<SymbolState>,
    /// The indices of those with a change that has yet to go out as a signal, in order.
    confirmed: Vec<usize>,
    /// False in a cold start: until the bridge reports, nobody knows what is open.
    positions_known: bool,
    halted: bool,
    /// In market time.
    frozen_until: Timestamp,
    muscle_clock: Timestamp,
    context: Context,
    router: ServiceRouter,
    /// The config's, or off where there is no backend, as in a backtest.
    llm_mode: LlmMode,
    #[serde(skip)]
    indicator_cache: Option<IndicatorCache>,
}

impl Scientist {
    /// Looks its readings up. The cache must be of the bars and thresholds that it will be given.
    pub fn with_indicator_cache(indicator_cache: IndicatorCache) -> Self {
        Self { indicator_cache: Some(indicator_cache), ..Self::default() }
    }

    /// What the brain's heartbeat says. In a cold start it vouches for no state.
    pub fn heartbeat(&self) -> Heartbeat {
        let managed =
            self.symbols.values().filter(|tracked| self.positions_known && tracked.managing);
        let states = managed.map(|tracked| (tracked.symbol, tracked.held)).collect();
        Heartbeat { strategy: Strategy::BRAIN, config_hash: self.config.hash(), states }
    }

    /// None where nothing outside is configured.
    pub fn outside(&self, now: Timestamp) -> Option<Outside> {
        let (feeds, services) = (self.known(now).standings(), self.router.standings(now));
        let is_any = !feeds.is_empty() || !services.is_empty();
        is_any.then_some(Outside { llm_mode: self.llm_mode, feeds, services })
    }

    /// The questions whose replies would still count, each with its record.
    pub fn open_calls(&self) -> impl Iterator<Item = (RecordId, &Asked)> {
        self.router.open_calls()
    }

    /// Whether this is what the feed last said.
    pub fn knows(&self, feed: ContextFeed, facts: &[Fact]) -> bool {
        self.context.holds(feed, facts)
    }

    fn known(&self, now: Timestamp) -> Known<'_> {
        self.context.at(now, &self.config.thresholds.context)
    }

    fn sources(&self) -> Sources {
        let [vix, news] = [ContextFeed::Vix, ContextFeed::News].map(|feed| self.context.has(feed));
        Sources { vix, news, active_llm: self.llm_mode == LlmMode::Active }
    }

    fn choose(&mut self, chosen: &ServicesChosen, now: Timestamp) {
        self.context.choose(&chosen.feeds, now);
        self.router.choose(&chosen.services);
        self.seat_agents();
    }

    fn seat_agents(&mut self) {
        let thresholds = &self.config.thresholds;
        self.llm_mode = if self.router.has_llm() { thresholds.llm.mode } else { LlmMode::Off };
        let sources = self.sources();
        self.symbols.values_mut().for_each(|tracked| tracked.seat(thresholds, sources));
    }

    /// The symbol of a record that is the scientist's business.
    #[inline(always)]
    fn concern(&self, event: &Event) -> Option<Symbol> {
        let is_own = match event {
            Event::SignalRefused(SignalRefused { strategy, .. })
            | Event::SignalIgnored(SignalIgnored { strategy, .. }) => {
                *strategy == self.config.scientist()
            }
            Event::BarClosed(_)
            | Event::GateEvaluated(_)
            | Event::Forecast(_)
            | Event::Verdict(_)
            | Event::Asked(_)
            | Event::Replied(_)
            | Event::Fusion(_)
            | Event::Signal(_) => true,
            _ => false,
        };
        event.symbol().filter(|&symbol| is_own && self.config.scientist_trades(symbol))
    }

    fn tracked(&self, symbol: Symbol) -> Option<&SymbolState> {
        self.symbols.get(symbol)
    }

    #[inline(always)]
    fn track(&mut self, symbol: Symbol) -> usize {
        self.symbols.index_of(symbol).unwrap_or_else(|| self.begin_tracking(symbol))
    }

    #[cold]
    fn begin_tracking(&mut self, symbol: Symbol) -> usize {
        let thresholds = &self.config.thresholds;
        let shared =
            self.indicator_cache.as_ref().map(|indicator_cache| indicator_cache.gauge(symbol));
        let gauge = shared.unwrap_or_else(|| Gauge::own(thresholds));
        let state = SymbolState::new(symbol, gauge, thresholds, self.sources());
        self.symbols.insert(symbol, state)
    }

    fn evolve_desk(&mut self, symbol: Symbol, record: &Record) {
        let index = self.track(symbol);
        let (tracked, thresholds) = (&mut self.symbols[index], &self.config.thresholds);
        match &record.event {
            Event::BarClosed(closed) => {
                tracked.close_bar(closed);
                if closed.bar.timeframe == Timeframe::M5 {
                    tracked.keep_for_models(&closed.bar);
                    self.router.give_up_on(symbol);
                }
            }
            Event::GateEvaluated(gate) => tracked.pass_gate(gate, thresholds),
            Event::Forecast(forecast) if !forecast.danger.passed => tracked.round = None,
            Event::Verdict(verdict) => tracked.count(verdict),
            Event::Asked(asked) => {
                self.router.ask(asked, record);
                tracked.note_question(asked);
            }
            Event::Replied(replied) => {
                if let Some(asked) = self.router.hear(replied, record) {
                    tracked.note_answer(asked, &replied.outcome);
                }
            }
            Event::Fusion(fusion) => {
                let wait = Span::seconds(thresholds.fusion.sibling_wait_seconds);
                tracked.end_round(fusion, record.as_cause(), record.at + wait);
            }
            Event::Signal(signal) => tracked.change_to(signal.state, thresholds),
            Event::SignalRefused(SignalRefused { state: State::Long, .. })
            | Event::SignalIgnored(SignalIgnored { state: State::Long, .. })
                if !tracked.managing =>
            {
                tracked.change_to(State::Flat, thresholds);
            }
            _ => {}
        }
        if let Event::SignalRefused(SignalRefused { reason: Refusal::RateLimit { .. }, .. }) =
            record.event
        {
            let freeze = Span::minutes(thresholds.hysteresis.rate_limit_freeze_minutes);
            self.frozen_until = tracked.bar_end.max(self.muscle_clock) + freeze;
        }
        match (tracked.confirmed.is_some(), self.confirmed.binary_search(&index)) {
            (true, Err(place)) => self.confirmed.insert(place, index),
            (false, Ok(place)) => _ = self.confirmed.remove(place),
            _ => {}
        }
    }

    fn confirmed(&self) -> impl Iterator<Item = &Confirmed> + Clone {
        self.confirmed.iter().filter_map(|&index| self.symbols[index].confirmed.as_ref())
    }

    fn take_report(&mut self, report: &PositionsReported) {
        self.halted = report.halted;
        let knew = std::mem::replace(&mut self.positions_known, report.connected);
        if !report.connected {
            // An answer that is still on its way must not decide anything in a cold start.
            self.symbols.values_mut().for_each(|tracked| tracked.round = None);
            return;
        }
        let mut states = Vec::new();
        for &(symbol, state) in &report.positions {
            let index = self.track(symbol);
            states.resize(self.symbols.len(), None);
            states[index].get_or_insert(state);
        }
        states.resize(self.symbols.len(), None);
        for (tracked, open) in self.symbols.values_mut().zip(states) {
            // While nothing changes, a signal may be on its way that the report does not know of.
            if tracked.managing != open.is_some() || !knew {
                let state = open.unwrap_or(State::Flat);
                if state != tracked.held {
                    tracked.change_to(state, &self.config.thresholds);
                }
                tracked.managing = open.is_some();
            }
        }
        self.confirmed.retain(|&index| self.symbols[index].confirmed.is_some());
    }

    #[inline]
    fn may_decide_on(&self, closed: &BarClosed) -> bool {
        let age = self.muscle_clock - closed.bar.end();
        let fresh = age <= Span::minutes(self.config.rules.max_signal_age_min);
        self.positions_known && fresh && !closed.backfill && closed.bar.timeframe == Timeframe::M5
    }

    fn deliberation<'a>(
        &'a self,
        tracked: &'a SymbolState,
        now: Timestamp,
    ) -> Option<Deliberation<'a>> {
        Some(Deliberation {
            tracked,
            round: tracked.round.as_ref()?,
            thresholds: &self.config.thresholds,
            known: self.known(now),
            router: &self.router,
            llm_mode: self.llm_mode,
            is_frozen: self.halted || tracked.bar_end <= self.frozen_until,
            now,
        })
    }

    /// The next record in a bar's chain.
    fn deliberate(&self, tracked: &SymbolState, record: &Record, out: &mut Decisions) {
        let deliberation = || self.deliberation(tracked, record.at);
        let open = |out: &mut Decisions| match deliberation() {
            Some(deliberation) => deliberation.open(out),
            None => self.send_signals(record.at, out),
        };
        match &record.event {
            Event::BarClosed(closed) if self.may_decide_on(closed) => {
                let gate = gate::evaluate(tracked, &closed.bar, &self.config.thresholds);
                out.emit(Event::GateEvaluated(gate));
            }
            Event::GateEvaluated(_) => match gate::forecast(tracked, &self.config.thresholds) {
                Some(forecast) => out.emit(Event::Forecast(Box::new(forecast))),
                None => open(out),
            },
            Event::Forecast(_) => open(out),
            Event::Verdict(verdict) => {
                deliberation().inspect(|deliberation| deliberation.count(verdict.agent, out));
            }
            // This symbol's bar has come, so another's entry need not wait for it any longer.
            Event::Asked(asked) if !asked.shadow => self.send_signals(record.at, out),
            Event::Replied(replied) => self.follow_reply(tracked, replied, record, out),
            _ => {}
        }
    }

    fn follow_reply(
        &self,
        tracked: &SymbolState,
        replied: &Replied,
        record: &Record,
        out: &mut Decisions,
    ) {
        let Some(Settled { asked, pause, .. }) = self.router.settled_by(record.id) else { return };
        if let Some(error) = *pause {
            out.emit(Event::Alert(Alert::ServicePaused { service: asked.service, error }));
        }
        let has_failed = replied.error().is_some_and(|error| error != ServiceError::NotRecorded);
        let next = self.router.next_turn(asked, replied.latency, record.at).filter(|_| has_failed);
        if let Some(Turn { service, within, spare }) = next {
            out.emit(Event::Asked(Box::new(Asked { service, within, spare, ..asked.clone() })));
        } else if !asked.shadow {
            self.deliberation(tracked, record.at).inspect(|waiting| waiting.hear(replied, out));
        }
    }

    fn alert_on_expiry(&self, now: Timestamp, out: &mut Decisions) {
        let expired = self.known(now).newly_expired();
        expired.for_each(|feed| out.emit(Event::Alert(Alert::ContextExpired { feed })));
    }

    /// Entries of one bar go out together, the most confident first, so that the bridge gives a
    /// contested position to the right one. An exit waits for nobody.
    fn send_signals(&self, now: Timestamp, out: &mut Decisions) {
        if self.confirmed.is_empty() {
            return;
        }
        let thresholds = &self.config.thresholds;
        let sibling_is_due = |Confirmed { gate, .. }: &Confirmed| {
            let previous = gate.bar_end - Timeframe::M5.span();
            let is_rival = |tracked: &SymbolState| {
                tracked.bar_end == gate.bar_end && tracked.may_yet_enter(thresholds)
            };
            // Bars mostly close in the symbols' order, so one that is due is found soonest from the end.
            let mut all = self.symbols.values().rev();
            all.any(|tracked| tracked.bar_end == previous || is_rival(tracked))
        };
        let all = self.confirmed();
        let patient = all.clone().all(|confirmed| now < confirmed.wait_until);
        let mut ready: Vec<&Confirmed> = all
            .filter(|one| one.fusion.wanted == State::Flat || !(patient && sibling_is_due(one)))
            .collect();
        ready.sort_by(|left, right| right.fusion.score.total_cmp(&left.fusion.score));
        for Confirmed { fusion, gate, cause, .. } in ready {
            // After the entry test, so that it shrinks the size and forbids nothing.
            let confidence = if fusion.context_expired && fusion.wanted == State::Long {
                fusion::rounded(fusion.score * thresholds.context.expired_confidence)
            } else {
                fusion.score
            };
            let signal = Signal {
                symbol: fusion.symbol,
                state: fusion.wanted,
                confidence,
                time: gate.bar_end,
                strategy: self.config.scientist(),
                config_hash: self.config.hash(),
                entropy: gate.entropy.value,
                regime: Some(gate.regime),
                alias: None,
            };
            out.emit_for(*cause, Event::Signal(signal));
        }
    }
}

impl Strategist for Scientist {
    fn is_asking(&self) -> bool {
        self.open_calls().next().is_some()
    }
}

impl Projection for Scientist {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let before = self.config.thresholds.clone();
        self.config.follow(record)?;
        if self.config.thresholds != before {
            self.symbols
                .values_mut()
                .for_each(|tracked| tracked.reconfigure(&self.config.thresholds));
            self.seat_agents();
        }
        Ok(())
    }

    fn evolve(&mut self, record: &Record) {
        match &record.event {
            Event::ServicesChosen(chosen) => self.choose(chosen, record.at),
            Event::Polled(polled) => self.context.take(polled, record.at),
            Event::Alert(Alert::ContextExpired { feed }) => self.context.note_alert(*feed),
            Event::Started(_) => {
                self.positions_known = false;
                self.symbols
                    .values_mut()
                    .for_each(|tracked| (tracked.round, tracked.confirmed) = (None, None));
                self.confirmed.clear();
                self.router.restart();
            }
            Event::PeerNoted(note) => self.muscle_clock = note.peer_clock,
            Event::PositionsReported(report) => self.take_report(report),
            event => {
                self.concern(event).into_iter().for_each(|symbol| self.evolve_desk(symbol, record))
            }
        }
    }

    fn decide(&self, record: &Record, out: &mut Decisions) {
        match &record.event {
            Event::Started(_) => out.emit(Event::PositionsRequested(PositionsRequested {})),
            Event::Timer(_) => {
                self.alert_on_expiry(record.at, out);
                self.send_signals(record.at, out);
            }
            // A feed that expired while the host was down is told of once it has failed again.
            Event::Polled(Polled { feed, found: Found::Failed(_) }) => {
                if self.known(record.at).newly_expired().any(|expired| expired == *feed) {
                    out.emit(Event::Alert(Alert::ContextExpired { feed: *feed }));
                }
            }
            Event::Fusion(_) => self.send_signals(record.at, out),
            event => {
                if let Some(tracked) = self.concern(event).and_then(|symbol| self.tracked(symbol)) {
                    self.deliberate(tracked, record, out);
                }
            }
        }
    }

    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        let waits =
            self.confirmed().map(|confirmed| confirmed.wait_until).filter(|&until| until > after);
        waits.chain(self.context.deadline(after, &self.config.thresholds.context)).min()
    }

    fn cause_of(&self, input: &Event) -> Option<Cause> {
        let Event::Replied(replied) = input else { return None };
        self.router.place_of(replied.asked)
    }
}
