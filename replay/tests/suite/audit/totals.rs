//! A whole run's figures must add up, and agree with its records.

use rickbrain_audit::charts::{Charts, merged};
use rickbrain_events::{Event, Money, Origin, Role, Timeframe, Zone};

use crate::audit::{RUN, history_of};

fn sum(amounts: impl Iterator<Item = Money>) -> Money {
    amounts.fold(Money::ZERO, |sum, amount| sum + amount)
}

#[test]
fn trades_months_and_deals_each_add_up_to_the_profit() {
    let (summary, trades) = (RUN.history.summary(), RUN.history.trades());
    let deals = RUN.records.iter().filter_map(|record| match record.event {
        Event::Deal(deal) => Some(deal.net()),
        _ => None,
    });
    assert_eq!(sum(deals), summary.profit);
    assert_eq!(sum(trades.iter().map(|trade| trade.net_profit)), summary.profit);
    assert_eq!(sum(RUN.history.months().iter().map(|month| month.profit)), summary.profit);
    assert_eq!(sum(trades.iter().map(|trade| trade.costs.total())), summary.costs.total());
}

#[test]
fn each_trade_pays_the_spread_once_and_slippage_twice() {
    for trade in RUN.history.trades() {
        let expected = (15.0 + 2.0 * 5.0) * trade.volume.to_f64();
        assert!(
            (trade.costs.spread_and_slippage.unwrap().to_f64() - expected).abs() < 0.03,
            "{trade:?}"
        );
    }
}

#[test]
fn a_cost_whose_quotes_were_pruned_is_unknown_and_not_zero() {
    let pruned = history_of(RUN.records.iter().filter(|record| record.event.quote().is_none()));
    let costs: Vec<_> =
        pruned.trades().iter().map(|trade| trade.costs.spread_and_slippage).collect();
    assert_eq!(costs, vec![None; RUN.history.trades().len()]);
    assert_eq!(pruned.summary().costs.spread_and_slippage, None);
}

#[test]
fn the_funnel_accounts_for_every_bar_and_signal() {
    let funnel = &RUN.history.funnel;
    let own = RUN.records.iter().filter(|record| record.origin != Origin::Peer);
    let opened = own.filter(|record| matches!(record.event, Event::PositionOpened(_))).count();
    assert_eq!((funnel.bars, funnel.trades), (40 * 288, opened as u64));
    let objections: u64 = funnel.objections.values().sum();
    assert_eq!(funnel.agents_consulted, objections + funnel.entry_wanted);
    let refused: u64 = funnel.refusals.values().sum();
    assert_eq!(funnel.entry_signals, refused + funnel.already_open + funnel.trades);
    assert!(funnel.gate_passed <= funnel.swing_passed && funnel.scouted < funnel.bars);
}

#[test]
fn the_order_in_which_streams_are_read_changes_nothing() {
    let of = |role| RUN.records.iter().filter(move |record| record.id.stream.role() == role);
    let apart = history_of(of(Role::Brain).chain(of(Role::Muscle)));
    assert_eq!(apart.summary(), RUN.history.summary());
}

fn charted(mut charts: Charts) -> Charts {
    RUN.records.iter().for_each(|record| charts.observe(record));
    charts
}

#[test]
fn charts_hold_each_bar_and_the_course_of_each_trade() {
    let charts = charted(Charts::default());
    let chart = charts.of(RUN.history.symbols[0].symbol).unwrap();
    assert_eq!(chart.candles.len(), 40 * 288);
    assert!(!chart.entropy.is_empty() && !chart.regimes.is_empty());
    let mut moves = 0;
    for trade in RUN.history.trades() {
        let course = charts.course(trade.position, trade.opened_at).unwrap();
        assert_eq!(course.levels[0].stop, trade.initial_stop);
        assert_eq!(course.exits.last().map(|exit| exit.1), Some(trade.exit_price));
        moves += course.levels.len() - 1;
    }
    assert!(moves > 0);
}

#[test]
fn charts_that_run_out_of_room_merge_their_candles_and_lose_no_price() {
    let symbol = RUN.history.symbols[0].symbol;
    let [whole, bounded] = [Charts::default(), Charts::holding_at_most(1_000, Zone::UTC)]
        .map(|charts| charted(charts).of(symbol).unwrap().candles.clone());
    assert!(bounded.len() <= 1_000);
    let days = |candles| merged(candles, Timeframe::D1, Zone::UTC).collect::<Vec<_>>();
    assert_eq!(days(&bounded), days(&whole));
}
