//! What an outside caller is told of an instruction, however often it asks.

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_journal::Log;
use rickbrain_muscle::{Effect, MuscleHost, Reply, Request, RequestId, Simulated, Taken};
use rickbrain_node::Now;
use rickbrain_sim_broker::SimulatedBroker;

use crate::{START, empty_log, started_with};

const COIN: Symbol = rickbrain_events::constant!(Symbol, "COIN");
const CRON: Strategy = Strategy::literal("cron");
pub(crate) const HALF: Directive = Directive::Close { fraction: Factor::HALF };
pub(crate) const CLOSE: Directive = Directive::Close { fraction: Factor::ONE };

pub(crate) fn price(whole: i64) -> Price {
    Price::new(whole, 0)
}

pub(crate) fn lots(text: &str) -> Lots {
    text.parse().unwrap()
}

/// At 10,000 it is two lots.
pub(crate) fn sell(limit: Option<i64>) -> Directive {
    Directive::Sell(EntryPlan {
        stop: price(10_500),
        target: Some(price(9_000)),
        size: Some(Size::Lots(lots("1000"))),
        level: limit.map(|limit| Level::Limit(price(limit))),
        expires: None,
        tag: None,
        entropy: None,
    })
}

fn config() -> ConfigText {
    let mut text = Preset::DEFAULT.text();
    text.compliance += "allow_short: true\nsymbols:\n  COIN: { digits: 2, contract_size: 1, \
                        volume_min: 0.01, volume_step: 0.01, volume_max: 100, leverage: 100 }\n";
    let listing = "- { name: cron, http: true, heartbeat: false }\n\
                   - { name: other, http: true, heartbeat: false }";
    let strategies = Some(StrategiesText { listing: listing.to_owned(), files: Vec::new() });
    ConfigText { strategies, ..text }
}

pub(crate) struct Caller {
    log: Log,
    pub(crate) host: MuscleHost,
    broker: SimulatedBroker,
    pub(crate) now: Now,
    starts: u64,
    /// Without it, orders wait for the next quote.
    fills_at_once: bool,
    replies: Vec<Reply>,
    entry_orders: usize,
}

impl Caller {
    pub(crate) fn new() -> Self {
        let log = empty_log();
        let mut caller = Self {
            host: started_with(&log, &config(), 1, START),
            broker: SimulatedBroker::new(Config::parse(&config()).unwrap()),
            log,
            now: START,
            starts: 1,
            fills_at_once: true,
            replies: Vec::new(),
            entry_orders: 0,
        };
        caller.quote(10_000);
        caller
    }

    /// A stop in good order leaves a snapshot, and a crash only the records.
    pub(crate) fn restarted(mut self, in_good_order: bool) -> Self {
        if in_good_order {
            self.host.seal(self.now).unwrap();
        }
        drop(self.host);
        let host = started_with(&self.log, &config(), self.starts + 1, self.now);
        let mut next = Self { host, starts: self.starts + 1, ..self };
        next.turn();
        next
    }

    fn turn(&mut self) {
        self.host.turn(self.now).unwrap();
        let stands = &|_: &Tick| self.fills_at_once;
        self.host.serve(&mut Simulated { broker: &mut self.broker, stands }, self.now).unwrap();
        self.host.turn(self.now).unwrap();
        while let Some(effect) = self.host.next_effect() {
            match effect {
                Effect::Reply(_, reply) => self.replies.push(reply),
                Effect::Recorded(Record { event: Event::OrderRequested(order), .. }) => {
                    self.entry_orders += usize::from(order.action.opens());
                }
                _ => {}
            }
        }
    }

    pub(crate) fn wait(&mut self, span: Span) {
        self.now = Now { at: self.now.at + span, wall: self.now.wall + span };
        self.turn();
    }

    pub(crate) fn quote(&mut self, bid: i64) {
        let tick = Tick { symbol: COIN, time: self.now.at, bid: price(bid), ask: price(bid) };
        self.broker.quote(&tick);
        self.host.input(self.now.at, Event::Tick(tick)).unwrap();
        self.turn();
    }

    fn send(&mut self, strategy: Strategy, id: &str, directive: Directive) -> Option<Reply> {
        let (time, alias) = (Timestamp::NEVER, Some(id.to_owned()));
        let told =
            Instruction { strategy, symbol: COIN, directive, time, config_hash: None, alias };
        self.host.ask(RequestId(1), Request::Instruction(told), self.now).unwrap();
        self.turn();
        self.replies.pop()
    }

    #[track_caller]
    pub(crate) fn ask(&mut self, id: &str, directive: Directive) -> Taken {
        match self.send(CRON, id, directive) {
            Some(Reply::Instruction(receipt)) => receipt.taken,
            other => panic!("{other:?}"),
        }
    }

    fn held(&self) -> Vec<Lots> {
        self.host.bridge().open_trades().map(|trade| trade.volume).collect()
    }
}

#[test]
fn the_answer_gives_lots_price_stop_the_rule_that_bound_and_the_ticket() {
    let mut caller = Caller::new();
    let Taken::OrderSent(sent, ticket) = caller.ask("a", sell(None)) else { panic!("not sent") };
    assert_eq!((sent.volume, sent.wanted), (lots("2"), lots("1000")));
    assert_eq!((sent.side, sent.limited_by), (Side::Short, SizeLimit::RiskPerTrade));
    assert_eq!((sent.price, sent.stop), (price(10_000), price(10_500)));
    assert_eq!(ticket, Some(Ticket(100_001)));

    let tighter = Directive::Move { stop: Some(price(10_200)), target: None };
    let Taken::Planned(plan) = caller.ask("a", tighter) else { panic!("not moved") };
    assert_eq!((plan.stop, plan.target, plan.keep), (price(10_200), Some(price(9_000)), None));
    assert_eq!(caller.ask("b", sell(None)), Taken::Refused(Refusal::PositionOpen));
    assert_eq!(caller.ask("c", Directive::Cancel), Taken::Nothing);
}

#[test]
fn a_retry_gets_the_first_answer_after_a_restart_and_after_the_trade_has_ended() {
    let mut caller = Caller::new();
    let first = caller.send(CRON, "a", sell(None));
    assert_eq!(caller.send(CRON, "a", sell(None)), first);
    caller.quote(9_000);
    for in_good_order in [false, true] {
        caller = caller.restarted(in_good_order);
        caller.wait(Span::hours(1));
        caller.quote(10_000);
        assert_eq!(caller.send(CRON, "a", sell(None)), first);
    }
    assert_eq!((caller.entry_orders, caller.held()), (1, vec![]));
}

#[test]
fn an_answer_waits_three_seconds_for_the_fill_and_a_retry_meanwhile_sends_nothing() {
    let mut caller = Caller::new();
    caller.fills_at_once = false;
    assert_eq!([(); 2].map(|()| caller.send(CRON, "a", sell(None))), [None, None]);
    caller.wait(Span::seconds(3));
    let is_unfilled = |reply: &Reply| matches!(reply, Reply::Instruction(one) if matches!(one.taken, Taken::OrderSent(_, None)));
    assert_eq!(caller.replies.drain(..).filter(is_unfilled).count(), 2);
    caller.quote(10_000);
    assert!(matches!(caller.ask("a", sell(None)), Taken::OrderSent(_, Some(_))));
    assert_eq!((caller.entry_orders, caller.held()), (1, vec![lots("2")]));
}

#[test]
fn an_id_belongs_to_its_sender_and_to_one_entry() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    assert_eq!(caller.send(CRON, "a", sell(Some(10_100))), Some(Reply::IdReused));
    caller.send(Strategy::literal("other"), "a", sell(None));
    assert_eq!((caller.entry_orders, caller.held()), (2, vec![lots("2"); 2]));
}

#[test]
fn a_waiting_entry_outlasts_restarts_and_its_answer_follows_it() {
    let mut caller = Caller::new();
    for in_good_order in [false, true] {
        assert_eq!(caller.ask("a", sell(Some(10_100))), Taken::Waiting(WaitsFor::Price));
        caller = caller.restarted(in_good_order);
    }
    caller.quote(10_100);
    let Taken::OrderSent(sent, Some(_)) = caller.ask("a", sell(Some(10_100))) else {
        panic!("not filled")
    };
    assert_eq!((sent.volume, sent.price, caller.entry_orders), (lots("2.5"), price(10_100), 1));
}

#[test]
fn a_retry_brings_back_no_entry_that_was_replaced_or_cancelled() {
    let mut caller = Caller::new();
    let (first, second) = (sell(Some(10_100)), sell(Some(10_200)));
    caller.ask("a", first);
    caller.ask("b", second);
    assert_eq!(caller.ask("a", first), Taken::Dropped(DropReason::Replaced));
    assert_eq!(caller.ask("c", Directive::Cancel), Taken::Cancelled);
    assert_eq!(caller.ask("b", second), Taken::Dropped(DropReason::Cancelled));
    // Nor does a retry of the cancel drop the next one.
    caller.ask("d", sell(Some(10_300)));
    assert_eq!(caller.ask("c", Directive::Cancel), Taken::Cancelled);
    caller.quote(10_200);
    assert_eq!((caller.entry_orders, caller.host.bridge().waiting_entries().count()), (0, 1));
}

#[test]
fn a_retry_never_closes_a_second_half() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    let first = caller.ask("b", HALF);
    assert_eq!(caller.ask("b", HALF), first);
    caller.wait(Span::hours(1));
    let mut caller = caller.restarted(false);
    assert_eq!((caller.ask("b", HALF), caller.held()), (first, vec![lots("1")]));
    caller.ask("c", HALF);
    assert_eq!(caller.held(), [lots("0.5")]);
}

#[test]
fn a_retried_close_spares_the_next_position_but_an_old_id_blocks_no_exit() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    caller.ask("exit", CLOSE);
    caller.ask("b", sell(None));
    caller.ask("exit", CLOSE);
    assert_eq!(caller.held(), [lots("2")]);
    caller.wait(Span::minutes(6));
    caller.ask("exit", CLOSE);
    assert_eq!(caller.held(), []);
}

#[test]
fn a_caller_over_its_rate_is_turned_away_but_for_its_exits() {
    let mut caller = Caller::new();
    caller.ask("a", sell(None));
    let mut flood = (0..20).map(|id| caller.send(CRON, &id.to_string(), sell(None)));
    assert_eq!(flood.position(|reply| reply == Some(Reply::Throttled)), Some(12));
    caller.ask("half", HALF);
    assert_eq!(caller.held(), [lots("1")]);
    caller.ask("rest", CLOSE);
    assert_eq!(caller.held(), []);
}
