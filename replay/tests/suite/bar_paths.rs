//! Where an instruction fills when there are only bars to go by.

use rickbrain_audit::History;
use rickbrain_events::ExitReason::{EndOfData, InitialStop, MovedStop, Target};
use rickbrain_events::*;
use rickbrain_market_data::Source;

use crate::orders::*;

const FLAT: Candle = [MIDDLE; 4];
const TIMEFRAMES: [Timeframe; 4] = [Timeframe::M5, Timeframe::H1, Timeframe::H4, Timeframe::D1];
const MARKET: &str = "buy lots=1 stop=9500 target=10500";
const LIMIT: &str = "buy lots=1 stop=9500 target=10500 limit=9800";
const TRIGGER: &str = "buy lots=1 stop=9900 target=10500 trigger=10200";

/// Entry, exit and why.
type Fills = (i64, i64, ExitReason);

fn fills(history: &History) -> Vec<(Price, Price, ExitReason)> {
    history.trades().iter().map(|one| (one.entry_price, one.exit_price, one.exit_reason)).collect()
}

/// The first order is given as a flat bar closes, the second at the next close, and so on.
fn after_a_flat_bar(
    timeframe: Timeframe,
    orders: &[&str],
    candles: &[Candle],
) -> (Vec<Bar>, Vec<Instruction>) {
    let opens = (0..).map(|index| time("2025-01-14") + timeframe.span().times(index));
    let bars = opens.clone().zip([&FLAT].into_iter().chain(candles));
    let orders = opens.skip(1).zip(orders).map(|(at, text)| order(at, text));
    (bars.map(|(at, &candle)| bar(timeframe, at, candle)).collect(), orders.collect())
}

/// On every timeframe, for the long and for the short that mirrors it.
#[track_caller]
fn assert_trade(orders: &[&str], candles: &[Candle], (entry, exit, why): Fills, ambiguous: u64) {
    for timeframe in TIMEFRAMES {
        let (bars, orders) = after_a_flat_bar(timeframe, orders, candles);
        let (entry, exit) = (price(entry), price(exit));
        let short = (bars.mirrored(), orders.mirrored(), entry.mirrored(), exit.mirrored());
        for (bars, orders, entry, exit) in [(bars, orders, entry, exit), short] {
            let (_, history) = trade("", Source::of_bars(bars).unwrap(), orders);
            let found = (fills(&history), history.summary().ambiguous_bars);
            assert_eq!(found, (vec![(entry, exit, why)], ambiguous), "{timeframe:?}");
        }
    }
}

#[test]
fn a_stop_and_a_target_fill_at_their_level() {
    assert_trade(&[MARKET], &[[10000, 10499, 9501, 9700]], (10000, 9700, EndOfData), 0);
    assert_trade(&[MARKET], &[[10000, 10499, 9400, 9700]], (10000, 9500, InitialStop), 0);
    assert_trade(&[MARKET], &[[10000, 10499, 9500, 9700]], (10000, 9500, InitialStop), 0);
    assert_trade(&[MARKET], &[[10000, 10600, 9501, 9700]], (10000, 10500, Target), 0);
    assert_trade(&[MARKET], &[[10000, 10500, 9501, 9700]], (10000, 10500, Target), 0);
}

#[test]
fn price_goes_first_against_the_position_and_such_a_bar_is_counted() {
    let both = [10000, 10600, 9400, 10600];
    assert_trade(&[MARKET], &[both], (10000, 9500, InitialStop), 1);
    assert_trade(&[MARKET], &[FLAT, both, both], (10000, 9500, InitialStop), 1);
    let moved = [MARKET, "move stop=9900 target=10100"];
    assert_trade(&moved, &[FLAT, [10000, 10200, 9800, 10000]], (10000, 9900, MovedStop), 1);
}

#[test]
fn after_a_gap_a_stop_or_a_target_fills_at_the_open() {
    assert_trade(&[MARKET], &[FLAT, [9300, 10600, 9200, 9900]], (10000, 9300, InitialStop), 0);
    assert_trade(&[MARKET], &[FLAT, [10700, 10800, 9400, 9900]], (10000, 10700, Target), 0);
    let moved = [MARKET, "move stop=9900"];
    assert_trade(&moved, &[FLAT, [9800, 10000, 9700, 9950]], (10000, 9800, MovedStop), 0);
}

#[test]
fn an_order_at_market_fills_at_the_next_open() {
    let candles = [[10010, 10100, 9900, 10050], [10070, 10200, 10000, 10100]];
    assert_trade(&[MARKET, "close"], &candles, (10010, 10070, ExitReason::Strategy), 0);
}

#[test]
fn a_waiting_entry_fills_at_its_level_or_at_the_open_after_a_gap() {
    assert_trade(&[LIMIT], &[FLAT, [10000, 10100, 9700, 9900]], (9800, 9900, EndOfData), 0);
    assert_trade(&[LIMIT], &[[10000, 10100, 9800, 9900]], (9800, 9900, EndOfData), 0);
    assert_trade(&[LIMIT], &[FLAT, [9700, 9900, 9600, 9900]], (9700, 9900, EndOfData), 0);
    assert_trade(&[TRIGGER], &[FLAT, [10000, 10300, 9950, 10100]], (10200, 10100, EndOfData), 0);
    assert_trade(&[TRIGGER], &[FLAT, [10300, 10400, 9950, 10100]], (10300, 10100, EndOfData), 0);
}

#[test]
fn on_the_bar_that_fills_a_waiting_entry_its_stop_can_fire() {
    // A limit lies on the way to its stop, so there is nothing to doubt.
    assert_trade(&[LIMIT], &[[10000, 10100, 9400, 9900]], (9800, 9500, InitialStop), 0);
    assert_trade(&[LIMIT], &[[10000, 10600, 9400, 10600]], (9800, 9500, InitialStop), 1);
    assert_trade(&[TRIGGER], &[[10000, 10300, 9800, 10250]], (10200, 9900, InitialStop), 1);
    assert_trade(&[TRIGGER], &[[10000, 10600, 9800, 10600]], (10200, 9900, InitialStop), 1);
}

#[test]
fn on_that_bar_its_target_fires_only_if_the_close_is_beyond_it() {
    for (order, entry, low) in [(LIMIT, 9800, 9700), (TRIGGER, 10200, 9950)] {
        let short_of_it = [10000, 10600, low, 10499];
        assert_trade(&[order], &[short_of_it], (entry, 10499, EndOfData), 1);
        assert_trade(&[order], &[[10000, 10600, low, 10501]], (entry, 10500, Target), 0);
        let next = [10400, 10500, 10300, 10300];
        assert_trade(&[order], &[short_of_it, next], (entry, 10500, Target), 1);
    }
}

#[test]
fn an_entry_that_fills_at_the_very_open_has_the_whole_bar() {
    assert_trade(&[LIMIT], &[FLAT, [9700, 10600, 9600, 9900]], (9700, 10500, Target), 0);
}

#[test]
fn bars_are_bids_and_whatever_buys_pays_the_spread_and_every_fill_the_slippage() {
    let buy = |level: &str| format!("buy lots=1 stop=9500 target=10500 {level}");
    let sell = |level: &str| format!("sell lots=1 stop=10500 target=9500 {level}");
    for (order, [high, low], expected) in [
        (buy(""), [10499, 9501], Some((10025, 9995, EndOfData))),
        (buy(""), [10000, 9500], Some((10025, 9495, InitialStop))),
        (buy(""), [10500, 10000], Some((10025, 10495, Target))),
        (sell(""), [10479, 9481], Some((9995, 10025, EndOfData))),
        (sell(""), [10480, 10000], Some((9995, 10505, InitialStop))),
        (sell(""), [10490, 10000], Some((9995, 10505, InitialStop))),
        (sell(""), [10000, 9480], Some((9995, 9505, Target))),
        (sell(""), [10000, 9400], Some((9995, 9505, Target))),
        (buy("limit=9800"), [10000, 9781], None),
        (buy("limit=9800"), [10000, 9700], Some((9805, 9995, EndOfData))),
        (buy("trigger=10200"), [10179, 10000], None),
        (buy("trigger=10200"), [10190, 10000], Some((10205, 9995, EndOfData))),
        (sell("limit=10200"), [10199, 10000], None),
        (sell("limit=10200"), [10300, 10000], Some((10195, 10025, EndOfData))),
        (sell("trigger=9800"), [10000, 9801], None),
        (sell("trigger=9800"), [10000, 9700], Some((9795, 10025, EndOfData))),
    ] {
        for timeframe in TIMEFRAMES {
            let candle = [MIDDLE, high, low, MIDDLE];
            let (bars, orders) = after_a_flat_bar(timeframe, &[&order], &[candle]);
            let (_, history) =
                trade("spread: 20, slippage: 5", Source::of_bars(bars).unwrap(), orders);
            let expected = expected.map(|(entry, exit, why)| (price(entry), price(exit), why));
            assert_eq!(
                fills(&history),
                Vec::from_iter(expected),
                "{order} {candle:?} {timeframe:?}"
            );
        }
    }
}

#[test]
fn a_shorts_close_is_beyond_its_target_only_with_the_spread() {
    for (close, exit, why) in [(9481, 9501, EndOfData), (9479, 9500, Target)] {
        let order = "sell lots=1 stop=10500 target=9500 limit=10200";
        let (bars, orders) =
            after_a_flat_bar(Timeframe::H4, &[order], &[[10000, 10300, 9400, close]]);
        let (_, history) = trade("spread: 20", Source::of_bars(bars).unwrap(), orders);
        assert_eq!(fills(&history), [(price(10200), price(exit), why)]);
    }
}

/// A share from a Thursday to a Tuesday. Each day opens 100 above the one before.
fn on_a_shares_days(orders: &[(&str, &str)]) -> (Vec<Record>, History) {
    let day = |(date, open): (u32, i64)| {
        let midnight = time(&format!("2025-01-{date}")) - Span::hours(2);
        bar(Timeframe::D1, midnight, [open, open + 60, open - 40, open + 20])
    };
    let bars = [(16, 10000), (17, 10100), (20, 10200), (21, 10300)].map(day).to_vec();
    let orders = orders.iter().map(|(at, text)| order(time(at), text)).collect();
    trade(SHARES_HOURS, Source::of_bars(bars).unwrap(), orders)
}

fn dealings(history: &History) -> Vec<[(Timestamp, Price); 2]> {
    let trades = history.trades().iter();
    trades.map(|one| [(one.opened_at, one.entry_price), (one.closed_at, one.exit_price)]).collect()
}

#[test]
fn a_coarse_bars_quotes_fall_inside_its_session() {
    let (records, _) = on_a_shares_days(&[]);
    let quotes = records.iter().filter_map(|record| record.event.quote());
    let friday = quotes.filter(|quote| quote.time.floor_to(Span::days(1)) == time("2025-01-17"));
    let expected = [
        ("14:30:00", 10100),
        ("17:45:00", 10060),
        ("17:45:00.001", 10160),
        ("17:45:00.002", 10120),
        ("20:59:59.999", 10120),
    ];
    assert_eq!(
        friday.map(|quote| (quote.time, quote.bid)).collect::<Vec<_>>(),
        expected.map(|(at, bid)| (time(&format!("2025-01-17T{at}Z")), price(bid)))
    );
}

#[test]
fn an_instruction_at_a_days_close_or_inside_its_bar_waits_for_the_next_open() {
    let [monday, tuesday] = [("2025-01-20T14:30:00Z", 10200), ("2025-01-21T14:30:00Z", 10300)]
        .map(|(at, open)| (time(at), price(open)));
    for hour in ["15", "19", "22"] {
        let [first, second] = [17, 20].map(|date| format!("2025-01-{date}T{hour}:00:00Z"));
        for entry in ["buy stop=9000", "sell stop=11000"] {
            let (_, history) = on_a_shares_days(&[(&first, entry), (&second, "close")]);
            assert_eq!(dealings(&history), [[monday, tuesday]], "{entry} at {hour}");
        }
    }
}

#[test]
fn a_reversal_at_a_days_close_closes_and_opens_at_the_same_open() {
    let (_, history) = on_a_shares_days(&[
        ("2025-01-16T22:00:00Z", "buy lots=0.5 stop=9000"),
        ("2025-01-17T22:00:00Z", "close"),
        ("2025-01-17T22:00:00Z", "sell lots=0.5 stop=11000"),
    ]);
    let ([_, closed], [opened, _]) = (dealings(&history)[0], dealings(&history)[1]);
    assert_eq!([closed, opened], [(time("2025-01-20T14:30:00Z"), price(10200)); 2]);
    let profits = history.trades().iter().map(|one| (one.side, one.net_profit));
    let expected = [(Side::Long, Money::new(50, 0)), (Side::Short, Money::new(-60, 0))];
    assert_eq!(profits.collect::<Vec<_>>(), expected);
}

#[test]
fn an_order_inside_a_coarse_bar_meets_no_price_of_that_bar() {
    let candles = [FLAT, [10_000, 10_400, 9_950, 9_960], [9_960, 9_970, 9_400, 9_450]];
    let (bars, mut orders) = after_a_flat_bar(Timeframe::D1, &["buy stop=9500 lots=1"], &candles);
    orders.push(order(time("2025-01-16T10:00:00Z"), "move target=10300"));
    let (_, history) = trade("", Source::of_bars(bars).unwrap(), orders);
    assert_eq!(fills(&history), [(price(10_000), price(9_500), ExitReason::InitialStop)]);
}

#[test]
fn orders_inside_a_coarse_bar_keep_their_turn() {
    let (bars, mut orders) = after_a_flat_bar(Timeframe::D1, &[], &[FLAT; 3]);
    for (hour, text) in [("09", "buy stop=9000"), ("10", "close"), ("11", "buy stop=9500 lots=1")] {
        orders.push(order(time(&format!("2025-01-15T{hour}:00:00Z")), text));
    }
    let (_, history) = trade("", Source::of_bars(bars).unwrap(), orders);
    let opened = history.trades().iter().map(|one| (one.opened_at, one.initial_stop));
    assert_eq!(opened.collect::<Vec<_>>(), [(time("2025-01-16"), price(9_500))]);
}

#[test]
fn a_trigger_that_anothers_position_forestalls_is_counted() {
    let candles = [FLAT, [10_000, 10_300, 9_700, 10_000]];
    let texts = ["buy stop=9000 lots=0.1", "buy trigger=10200 stop=9800"];
    let (bars, mut orders) = after_a_flat_bar(Timeframe::H4, &texts, &candles);
    orders[1].strategy = Strategy::literal("rival");
    let (_, history) = trade("", Source::of_bars(bars).unwrap(), orders);
    assert_eq!((history.trades().len(), history.summary().ambiguous_bars), (1, 1));
}
