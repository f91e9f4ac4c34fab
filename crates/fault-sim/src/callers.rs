//! Two outside strategies that buy often, and an operator who steps in now and then.

use rickbrain_events::{
    Command, Commanded, ConfigHash, Heartbeat, Signal, Span, State, Strategy, Symbol, Ticket,
    Timestamp,
};
use rickbrain_muscle::Request;

use crate::dice::Dice;
use crate::traders::TRADERS;

pub(crate) const STRATEGIES: [Strategy; 2] =
    [Strategy::literal("outsider"), Strategy::literal("other")];
pub(crate) const PING_PERIOD: Span = Span::seconds(8);

#[derive(Default)]
pub(crate) struct Callers {
    /// In some runs the outsiders leave the market to the brain.
    signal_period: Span,
    symbols: Vec<Symbol>,
    /// They learn of a new one late.
    pub(crate) config_hash: ConfigHash,
    ping_due: Timestamp,
    signals: u64,
    last_signal: Option<Signal>,
    resume_due: Option<Timestamp>,
    halted: Option<(Strategy, Timestamp)>,
    /// Since it was last collected, an id has been used for something else than at first.
    pub(crate) has_reused_id: bool,
}

pub(crate) fn everybody() -> impl Iterator<Item = Strategy> {
    [Strategy::BRAIN, STRATEGIES[0]].into_iter().chain(TRADERS)
}

pub(crate) fn command(command: Command) -> Request {
    Request::Command(Commanded {
        command,
        by: Strategy::literal("operator"),
        reason: String::new(),
    })
}

impl Callers {
    pub(crate) fn new(
        symbols: Vec<Symbol>,
        config_hash: ConfigHash,
        has_traders: bool,
        dice: &mut Dice,
    ) -> Self {
        let seconds = if dice.chance(if has_traders { 0.5 } else { 0.25 }) { 1_800 } else { 55 };
        Self { signal_period: Span::seconds(seconds), symbols, config_hash, ..Self::default() }
    }

    pub(crate) fn pings(&mut self, now: Timestamp) -> impl Iterator<Item = Request> + use<> {
        let (is_due, config_hash) = (now >= self.ping_due, self.config_hash);
        if is_due {
            self.ping_due = now + PING_PERIOD;
        }
        let ping =
            move |strategy| Request::Ping(Heartbeat { strategy, config_hash, states: Vec::new() });
        STRATEGIES.into_iter().filter(move |_| is_due).map(ping)
    }

    pub(crate) fn signal(&mut self, strategy: Strategy, symbol: Symbol, state: State) -> Signal {
        self.signals += 1;
        Signal {
            symbol,
            state,
            confidence: 1.0,
            time: Timestamp::NEVER,
            strategy,
            config_hash: self.config_hash,
            entropy: None,
            regime: None,
            alias: Some(self.signals.to_string()),
        }
    }

    /// What somebody happens to ask for, `elapsed` after the last time that they might have.
    pub(crate) fn whim(
        &mut self,
        now: Timestamp,
        elapsed: Span,
        dice: &mut Dice,
    ) -> Option<Request> {
        if self.resume_due.take_if(|due| *due <= now).is_some() {
            Some(command(Command::Resume))
        } else if dice.once_in(Span::minutes(40), elapsed) {
            self.resume_due = Some(now + dice.seconds(1..400));
            dice.pick(&[Command::Halt, Command::Flatten]).map(command)
        } else if dice.once_in(self.signal_period, elapsed) {
            let state = if dice.chance(0.8) { State::Long } else { State::Flat };
            let strategy = STRATEGIES[usize::from(dice.chance(0.2))];
            let mut signal = self.signal(strategy, dice.pick(&self.symbols)?, state);
            if let Some(last) = self.last_signal.take().filter(|_| dice.chance(0.15)) {
                (signal.alias, self.has_reused_id) = (last.alias, true);
            }
            Some(Request::Signal(self.last_signal.insert(signal).clone()))
        } else if dice.once_in(Span::minutes(2), elapsed) {
            self.last_signal.clone().map(Request::Signal)
        } else {
            None
        }
    }

    /// What the operator does about one strategy, or about one of the positions that are `held`.
    pub(crate) fn intervention(
        &mut self,
        held: impl Iterator<Item = Ticket>,
        now: Timestamp,
        elapsed: Span,
        dice: &mut Dice,
    ) -> Option<Command> {
        if let Some((strategy, _)) = self.halted.take_if(|(_, until)| *until <= now) {
            Some(Command::ResumeStrategy(strategy))
        } else if self.halted.is_none() && dice.once_in(Span::minutes(15), elapsed) {
            let strategy = dice.pick(&everybody().collect::<Vec<_>>())?;
            let seconds = if dice.chance(0.3) { 1..10 } else { 10..400 };
            self.halted = Some((strategy, now + dice.seconds(seconds)));
            Some(Command::HaltStrategy(strategy))
        } else if dice.once_in(Span::minutes(25), elapsed) {
            let position = dice.pick(&held.collect::<Vec<_>>())?;
            Some(Command::Close { position, force: false })
        } else {
            None
        }
    }

    /// A damaged log halts the muscle without anybody's asking, and somebody then looks into it.
    pub(crate) fn expect_halt(&mut self, now: Timestamp) {
        self.resume_due = Some(now + Span::minutes(8));
    }
}
