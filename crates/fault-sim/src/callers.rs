//! An outside strategy that buys often, and an operator who halts now and then.

use rickbrain_events::{
    Command, Commanded, ConfigHash, Heartbeat, Signal, Span, State, Strategy, Timestamp,
};
use rickbrain_muscle::Request;

use crate::dice::Dice;
use crate::setting::SYMBOL;

const STRATEGY: Strategy = Strategy::literal("outsider");
const PING_PERIOD: Span = Span::seconds(8);

#[derive(Default)]
pub(crate) struct Callers {
    /// In some runs the outsider leaves the market to the brain.
    signal_period: Span,
    ping_due: Timestamp,
    signals: u64,
    last_signal: Option<Signal>,
    resume_due: Option<Timestamp>,
}

pub(crate) fn command(command: Command) -> Request {
    Request::Command(Commanded {
        command,
        by: Strategy::literal("operator"),
        reason: String::new(),
    })
}

impl Callers {
    pub(crate) fn new(dice: &mut Dice) -> Self {
        let seconds = if dice.chance(0.3) { 1_800 } else { 70 };
        Self { signal_period: Span::seconds(seconds), ..Self::default() }
    }

    pub(crate) fn ping(&mut self, now: Timestamp, config_hash: ConfigHash) -> Option<Request> {
        let heartbeat = Heartbeat { strategy: STRATEGY, config_hash, states: Vec::new() };
        (now >= self.ping_due).then(|| {
            self.ping_due = now + PING_PERIOD;
            Request::Ping(heartbeat)
        })
    }

    pub(crate) fn signal(&mut self, state: State, config_hash: ConfigHash) -> Request {
        self.signals += 1;
        let signal = Signal {
            symbol: SYMBOL,
            state,
            confidence: 1.0,
            time: Timestamp::NEVER,
            strategy: STRATEGY,
            config_hash,
            entropy: None,
            regime: None,
            alias: Some(self.signals.to_string()),
        };
        Request::Signal(self.last_signal.insert(signal).clone())
    }

    /// What somebody happens to ask for, `elapsed` after the last time that they might have.
    pub(crate) fn whim(
        &mut self,
        (now, elapsed): (Timestamp, Span),
        config_hash: ConfigHash,
        dice: &mut Dice,
    ) -> Option<Request> {
        if self.resume_due.take_if(|due| *due <= now).is_some() {
            Some(command(Command::Resume))
        } else if dice.once_in(Span::minutes(40), elapsed) {
            self.resume_due = Some(now + dice.seconds(1..400));
            dice.pick(&[Command::Halt, Command::Flatten]).map(command)
        } else if dice.once_in(self.signal_period, elapsed) {
            let state = if dice.chance(0.85) { State::Long } else { State::Flat };
            Some(self.signal(state, config_hash))
        } else if dice.once_in(Span::minutes(2), elapsed) {
            self.last_signal.clone().map(Request::Signal)
        } else {
            None
        }
    }

    /// A damaged log halts the muscle without anybody's asking, and somebody then looks into it.
    pub(crate) fn expect_halt(&mut self, now: Timestamp) {
        self.resume_due = Some(now + Span::minutes(12));
    }
}
