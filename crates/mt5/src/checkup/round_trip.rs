//! Buys the smallest lot with both levels, moves its stop and closes it, measuring what no manual says.

use rickbrain_config::{Config, InForce};
use rickbrain_events::{
    Action, Deal, DealKind, Event, Factor, IntentId, Money, Opening, OrderRequested, Outcome,
    Position, Price, Retarget, Span, SymbolSpecified, Tick, Ticket, Timestamp,
};
use rickbrain_node::Now;

use super::Grade::{Fail, Pass, Warn};
use super::{Finding, Observed, Trial, spec};
use crate::fields::word;
use crate::reply::Answer;

pub(super) const STEP: &str = "round trip";
const QUOTE_AGE_MAX: Span = Span::minutes(1);
const ORDER_LIFE: Span = Span::seconds(10);
const PATIENCE: Span = Span::minutes(1);
const STOP_SHARE: Factor = Factor::new(2, 2);
const CLOSES_MAX: u64 = 3;

#[derive(Debug, Clone, Copy)]
enum Stage {
    Ready,
    Buying,
    /// Answered, with the order's ticket if that was known. The account must show it next.
    Filling(Option<Ticket>),
    MovingStop(Position),
    Closing {
        position: Position,
        tries: u64,
    },
    Settling(Position),
    Over,
}

#[derive(Debug)]
pub(super) struct RoundTrip {
    terms: SymbolSpecified,
    nonce: u64,
    orders: u64,
    takes_targets: bool,
    stop: Price,
    target: Option<Price>,
    stage: Stage,
    /// When the stage began, by the steady clock.
    since: Timestamp,
    answer: Option<Answer>,
    findings: Vec<Finding>,
}

impl RoundTrip {
    /// On the first symbol that is being quoted.
    pub(super) fn plan(trial: Trial, observed: &Observed, now: Now) -> Result<Self, String> {
        let status = observed.status.as_ref().ok_or("the terminal has not said what it is on")?;
        if status.account.login != trial.login {
            return Err(format!("the login is {}, not {}", status.account.login, trial.login));
        } else if !status.demo {
            return Err("it is made only on a demo account".to_owned());
        } else if !status.forbidden.is_empty() {
            return Err("algo trading is not permitted".to_owned());
        }
        let is_live = |quote: &&Tick| now.at - quote.time <= QUOTE_AGE_MAX;
        let mut open = observed.quotes.values().filter(is_live).filter_map(|quote| {
            observed.terms.get(&quote.symbol)?.as_ref().filter(|terms| terms.allows_buying())
        });
        let terms = open.next().ok_or("no symbol's market is open")?;
        Ok(Self {
            terms: terms.specified,
            takes_targets: terms.takes_targets,
            nonce: trial.nonce,
            orders: 0,
            stop: Price::ZERO,
            target: None,
            stage: Stage::Ready,
            since: now.wall,
            answer: None,
            findings: Vec::new(),
        })
    }

    pub(super) fn take_answer(&mut self, answer: Answer) {
        self.answer = Some(answer);
    }

    pub(super) fn finish(&mut self) -> Option<Vec<Finding>> {
        matches!(self.stage, Stage::Over).then(|| std::mem::take(&mut self.findings))
    }

    pub(super) fn abandon(mut self) -> Vec<Finding> {
        self.break_off("it was cut short");
        self.findings
    }

    pub(super) fn next_order(
        &mut self,
        observed: &Observed,
        config: &Config,
        now: Now,
    ) -> Option<OrderRequested> {
        let waited = now.wall - self.since;
        let (stage, action) = self.step(observed, config, waited).or_else(|| {
            (waited > PATIENCE)
                .then(|| (self.break_off("the broker has not shown the result"), None))
        })?;
        (self.stage, self.since) = (stage, now.wall);
        let (action, intent) = (action?, IntentId::new(self.nonce, self.orders));
        self.orders += 1;
        let (symbol, expires) = (self.terms.symbol, now.at + ORDER_LIFE);
        Some(OrderRequested {
            intent,
            symbol,
            action,
            market_time: now.at,
            expires,
            opened_by: None,
        })
    }

    /// None while the stage has to wait.
    fn step(
        &mut self,
        observed: &Observed,
        config: &Config,
        waited: Span,
    ) -> Option<(Stage, Option<Action>)> {
        let close = |position: Position, tries| {
            let action = Action::Close { position: position.ticket, volume: position.volume };
            (Stage::Closing { position, tries }, Some(action))
        };
        Some(match self.stage {
            Stage::Ready => {
                (Stage::Buying, Some(self.buy(observed.quotes.get(&self.terms.symbol)?)))
            }
            Stage::Buying => match self.note_answer("buy")? {
                (true, order) => (Stage::Filling(order), None),
                (false, _) => (Stage::Over, None),
            },
            Stage::Filling(order) => {
                let position = self.note_fill(observed, order, waited)?;
                let stop = self.stop + self.terms.tick_size;
                (
                    Stage::MovingStop(position),
                    Some(Action::MoveStop {
                        position: position.ticket,
                        stop,
                        target: Retarget::Keep,
                    }),
                )
            }
            Stage::MovingStop(position) => self.note_answer("stop").map(|_| close(position, 1))?,
            Stage::Closing { position, tries } => match self.note_answer("close")? {
                (true, _) => (Stage::Settling(position), None),
                (false, _) if tries < CLOSES_MAX => close(position, tries + 1),
                (false, _) => (self.break_off("the position would not close"), None),
            },
            Stage::Settling(position) => {
                self.note_costs(observed, position, config)?;
                (Stage::Over, None)
            }
            Stage::Over => return None,
        })
    }

    fn buy(&mut self, quote: &Tick) -> Action {
        let distance =
            (quote.bid * STOP_SHARE).max(self.terms.stops_level + self.terms.stops_level);
        self.stop = (quote.bid - distance).floor_to(self.terms.tick_size);
        self.target =
            self.takes_targets.then(|| (quote.ask + distance).ceil_to(self.terms.tick_size));
        let (volume, price) = (self.terms.volume_min, quote.ask);
        Action::Buy(Opening { volume, price, stop: self.stop, target: self.target, limit: None })
    }

    fn break_off(&mut self, why: &str) -> Stage {
        let symbol = self.terms.symbol;
        let detail = format_args!("{why}; if the terminal shows it open on {symbol}, close it");
        self.findings.push(Fail.of(STEP, detail));
        Stage::Over
    }

    /// Whether the order may have been carried out, and its ticket.
    fn note_answer(&mut self, request: &str) -> Option<(bool, Option<Ticket>)> {
        let Answer { result, deal, price, took } = self.answer.take()?;
        let grade = match result.retcode.outcome() {
            Outcome::Done | Outcome::Placed => Pass,
            Outcome::Unknown => Warn,
            _ => Fail,
        };
        let with = |is_there| if is_there { "with" } else { "without" };
        let mut detail = format!("{} after {} ms", result.retcode, took.millis());
        if request != "stop" && grade != Fail {
            detail += &format!(
                ", {} a deal, {} a price",
                with(deal.is_some()),
                with(price.is_positive())
            );
        }
        self.findings.push(grade.of(format_args!("{STEP}: {request}"), detail));
        Some((grade != Fail, result.order))
    }

    fn note_fill(
        &mut self,
        observed: &Observed,
        order: Option<Ticket>,
        waited: Span,
    ) -> Option<Position> {
        let ((snapshot, message), intent) =
            (observed.snapshot.as_ref()?, IntentId::new(self.nonce, 0));
        let is_ours = |held: &&Position| Some(held.ticket) == order || held.magic == intent;
        let position = *snapshot.positions.iter().find(is_ours)?;
        deals_of(observed, position).next()?;
        let row = message
            .split(';')
            .find(|row| row.starts_with(&format!("POSITION {} ", position.ticket)))?;
        let has = |text: String| row.split(' ').any(|field| field == word(&text));
        let mut marks = vec![
            ("magic number", has(intent.to_string())),
            ("comment", has(format!("RickBrain {intent}"))),
            ("stop", position.stop == Some(self.stop)),
        ];
        marks.extend(self.target.map(|target| ("target", position.target == Some(target))));
        let grade = if marks.iter().all(|(_, is_kept)| *is_kept) { Pass } else { Warn };
        let fate = |&(mark, is_kept)| format!("{mark} {}", if is_kept { "kept" } else { "lost" });
        let marks: Vec<_> = marks.iter().map(fate).collect();
        let detail = format_args!(
            "position and deal showed within {} ms; {}",
            waited.millis(),
            marks.join(", ")
        );
        self.findings.push(grade.of(format_args!("{STEP}: fill"), detail));
        Some(position)
    }

    fn note_costs(
        &mut self,
        observed: &Observed,
        position: Position,
        config: &Config,
    ) -> Option<()> {
        let (snapshot, _) = observed.snapshot.as_ref()?;
        let is_open = snapshot.positions.iter().any(|held| held.ticket == position.ticket);
        let has_exit =
            deals_of(observed, position).any(|deal| matches!(deal.kind, DealKind::Exit(_)));
        (has_exit && !is_open).then_some(())?;
        let net: Money = deals_of(observed, position).map(Deal::net).sum();
        let paid = -deals_of(observed, position).map(|deal| deal.commission).sum::<Money>();
        // At the terminal's rates, and with the file's commission.
        let mut in_force = InForce::from(config.clone());
        in_force.hear(&Event::SymbolSpecified(self.terms));
        let valuation =
            in_force.valuation(position.symbol, |pair| Some(observed.quotes.get(&pair)?.bid));
        let a_side = valuation.map(|it| it.commission(position.open_price, position.volume));
        let expected = a_side.map_or(Money::ZERO, |side| side + side);
        // Each side is rounded to the cent.
        let agrees = (paid - expected).abs() <= Money::new(2, 2)
            || spec::is_near(paid.to_f64(), expected.to_f64(), 0.1);
        let detail = format_args!(
            "{} lots of {} made {net:.2}, with {paid:.2} of commission; compliance.yaml expects {expected:.2}",
            position.volume, position.symbol
        );
        self.findings
            .push(if agrees { Pass } else { Warn }.of(format_args!("{STEP}: costs"), detail));
        let explained: Money = observed.deals.values().map(Deal::net).sum();
        let detail = format_args!(
            "the deals add up to {explained:.2}, and the balance is {:.2}",
            snapshot.balance
        );
        let grade = if explained == snapshot.balance { Pass } else { Warn };
        self.findings.push(grade.of(format_args!("{STEP}: balance"), detail));
        Some(())
    }
}

fn deals_of(observed: &Observed, position: Position) -> impl Iterator<Item = &Deal> {
    let deals = observed.deals.values();
    deals.filter(move |deal| deal.fill().is_some_and(|fill| fill.position == position.ticket))
}
