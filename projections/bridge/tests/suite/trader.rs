//! What a trader, a strategy and a market do to a rig, and what they can see of it.

use rickbrain_bridge::OpenTrade;
use rickbrain_events::*;

use crate::rig::{COIN, Rig, START, STREAM, config, v};

pub(crate) const OUTSIDER: Strategy = Strategy::literal("outsider");

impl Rig {
    /// FTMO Swing on 100,000 with `changes`. COIN is at 10,000, and a buy is 2 lots with its stop at
    /// 9,500. Trailing is 900 behind, or 250 when tight.
    pub(crate) fn with(changes: &str) -> Self {
        Self::of("ftmo-swing", changes, START)
    }

    pub(crate) fn of(preset: &str, changes: &str, start: &str) -> Self {
        let mut rig = Self::new(config(preset, changes), start);
        rig.start();
        rig.warm(COIN, "10000", "250", "300");
        rig
    }

    /// Closes enough equal bars to make these the ATRs, and quotes the price.
    pub(crate) fn warm(&mut self, symbol: Symbol, price: &str, atr_h1: &str, atr_h4: &str) {
        for (timeframe, range) in [(Timeframe::H1, atr_h1), (Timeframe::H4, atr_h4)] {
            for age in (1..=15).rev() {
                let time = self.now - timeframe.span().times(age);
                self.close_bar_of(symbol, timeframe, time, v(price), v(range));
            }
        }
        self.close_bar(symbol, v(price));
        self.tick(symbol, v(price), v(price));
    }

    pub(crate) fn close_bar(&mut self, symbol: Symbol, close: Price) {
        self.close_bar_of(symbol, Timeframe::M5, self.now - Span::minutes(5), close, Price::ZERO);
    }

    pub(crate) fn close_bar_of(
        &mut self,
        symbol: Symbol,
        timeframe: Timeframe,
        time: Timestamp,
        close: Price,
        range: Price,
    ) {
        let (open, high, low) = (close, close, close - range);
        let (volume, spread) = Default::default();
        let bar = Bar { symbol, timeframe, time, open, high, low, close, volume, spread };
        let closed = BarClosed { bar, vwap: close, quality: Quality::Ok, backfill: false };
        self.tell(Event::BarClosed(closed));
    }

    /// Quotes COIN.
    pub(crate) fn price(&mut self, bid: &str) {
        self.tick(COIN, v(bid), v(bid));
    }

    /// Five minutes on, COIN closes a bar at this price.
    pub(crate) fn bar(&mut self, close: &str) {
        self.wait(Span::minutes(5));
        self.price(close);
        self.close_bar(COIN, v(close));
    }

    pub(crate) fn signal(&self, symbol: Symbol, state: State) -> Signal {
        let (time, strategy, config_hash) = (self.now, OUTSIDER, self.config.hash());
        let (confidence, entropy, alias) = (1.0, None, None);
        Signal {
            symbol,
            state,
            confidence,
            time,
            strategy,
            config_hash,
            entropy,
            regime: None,
            alias,
        }
    }

    /// Repeats the last quote, sends the signal and returns the refusal that it ended in, if any.
    pub(crate) fn offer(&mut self, signal: Signal) -> Option<Refusal> {
        if let Some(last) = self.bridge().last_quote(signal.symbol) {
            self.tick(last.symbol, last.bid, last.ask);
        }
        let from = self.log.len();
        self.tell(Event::Signal(signal));
        self.log[from..].iter().find_map(|record| match &record.event {
            Event::SignalRefused(refused) => Some(refused.reason.clone()),
            _ => None,
        })
    }

    pub(crate) fn try_buy(&mut self, symbol: Symbol) -> Option<Refusal> {
        self.offer(self.signal(symbol, State::Long))
    }

    /// The code of the refusal, or `none`.
    pub(crate) fn refusal_of(&mut self, symbol: Symbol) -> &'static str {
        self.try_buy(symbol).as_ref().map_or("none", Refusal::code)
    }

    #[track_caller]
    pub(crate) fn buy(&mut self) {
        assert_eq!(self.try_buy(COIN), None);
    }

    #[track_caller]
    pub(crate) fn release(&mut self) {
        assert_eq!(self.offer(self.signal(COIN, State::Flat)), None);
    }

    pub(crate) fn command(&mut self, command: Command) {
        self.tell(Event::Commanded(Commanded { command, by: OUTSIDER, reason: String::new() }));
    }

    pub(crate) fn heartbeat(&mut self, strategy: Strategy) {
        let config_hash = self.config.hash();
        self.tell(Event::Heartbeat(Heartbeat { strategy, config_hash, states: Vec::new() }));
    }

    pub(crate) fn suspend(&mut self, strategy: Strategy) {
        self.tell(Event::Suspended(Suspended { strategy, lagging: false }));
    }

    /// A calendar for the next month, with a USD release at each of `times`.
    pub(crate) fn calendar(&mut self, times: &[Timestamp]) {
        let release = |&time| Release { time, latest: time, currency: v("USD"), title: v("CPI") };
        let (from, until) = (self.now, self.now + Span::days(30));
        let releases = times.iter().map(release).collect();
        self.tell(Event::Calendar(Calendar { from, until, releases }));
    }

    /// The owner acts in the terminal, under a small magic number.
    pub(crate) fn by_hand(&mut self, symbol: Symbol, action: Action) {
        let intent = IntentId::from_magic(self.wire.len() as u64);
        let (market_time, expires, opened_by) = (self.now, self.now, None);
        let order = OrderRequested { intent, symbol, action, market_time, expires, opened_by };
        self.broker.request(self.now, &order);
        self.settle();
    }

    pub(crate) fn buy_by_hand(&mut self, symbol: Symbol, volume: &str, stop: &str) {
        self.by_hand(
            symbol,
            Action::Buy(Opening {
                volume: v(volume),
                price: Price::ZERO,
                stop: v(stop),
                target: None,
                limit: None,
            }),
        );
        self.wait(Span::seconds(1));
    }

    /// Books a deal that no order of the simulated broker's could make.
    pub(crate) fn post(&mut self, kind: DealKind, amount: &str) {
        let ticket = Ticket(1_000_000 + 1_000 * self.wire.len() as u64);
        let (time, profit, commission, swap) = (self.now, v(amount), Money::ZERO, Money::ZERO);
        let deal = Event::Deal(Deal { login: 1, ticket, time, kind, profit, commission, swap });
        self.broker
            .restore(&Record::root(RecordId { stream: STREAM, seq: 1 }, time, deal.clone()))
            .unwrap();
        self.wire.push((time, deal.clone()));
        self.tell(deal);
    }

    /// Closed profit or loss, without the trouble of a trade.
    pub(crate) fn earn(&mut self, amount: &str) {
        self.post(DealKind::Adjustment, amount);
    }

    /// The broker's own view, of which the bridge hears nothing.
    pub(crate) fn account(&self) -> BrokerSnapshot {
        let mut broker = self.broker.clone();
        broker.query(self.now, &BrokerQueried { deals_since: Timestamp::NEVER, in_doubt: vec![] });
        match std::iter::from_fn(|| broker.next_reply()).last() {
            Some(Event::BrokerSnapshot(snapshot)) => snapshot,
            other => panic!("{other:?}"),
        }
    }

    /// What the broker holds in the symbol, with the entries that it has yet to fill.
    pub(crate) fn lots_at_stake(&self, symbol: Symbol) -> Lots {
        let held = self.account().positions.into_iter().map(|open| (open.symbol, open.volume));
        let coming = self.bridge().checkpoint().intents.into_iter();
        let coming =
            coming.filter_map(|order| Some((order.symbol, order.action.opening()?.1.volume)));
        held.chain(coming).filter(|&(of, _)| of == symbol).map(|(_, volume)| volume).sum()
    }

    /// The volume and stop of each position at the broker.
    pub(crate) fn held(&self) -> Vec<(Lots, Price)> {
        self.account().positions.iter().map(|open| (open.volume, open.stop.unwrap())).collect()
    }

    #[track_caller]
    pub(crate) fn assert_holds(&self, volume: &str, stop: &str) {
        assert_eq!(self.held(), [(v(volume), v(stop))]);
    }

    #[track_caller]
    pub(crate) fn assert_closed_by(&self, reason: ExitReason) {
        assert_eq!(self.held(), []);
        assert_eq!(recorded!(self, PositionClosed).last().map(|last| last.reason), Some(reason));
    }

    #[track_caller]
    pub(crate) fn assert_floors(&self, daily: &str, overall: &str) {
        let standing = self.standing();
        assert_eq!((standing.daily.floor, standing.overall.floor), (v(daily), v(overall)));
    }

    pub(crate) fn standing(&self) -> Standing {
        self.bridge().standing().unwrap()
    }

    pub(crate) fn trade(&self) -> OpenTrade {
        self.bridge().open_trades().next().unwrap()
    }

    pub(crate) fn halts(&self) -> Vec<HaltKind> {
        self.bridge().halts().collect()
    }

    pub(crate) fn approval(&self) -> RiskApproved {
        *recorded!(self, RiskApproved).pop().unwrap()
    }

    pub(crate) fn alerts(&self) -> Vec<&'static str> {
        recorded!(self, Alert).iter().map(Alert::code).collect()
    }

    /// The kind of each request so far.
    pub(crate) fn requests(&self) -> Vec<&'static str> {
        let kind = |order: OrderRequested| match order.action {
            Action::Buy { .. } => "buy",
            Action::Close { .. } => "close",
            Action::MoveStop { .. } => "stop",
            Action::Cancel { .. } => "cancel",
            Action::Sell(_) => "sell",
        };
        recorded!(self, OrderRequested).into_iter().map(kind).collect()
    }
}
