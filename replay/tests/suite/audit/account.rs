//! Worked cases of the summary, on records written by hand.

use rickbrain_audit::History;
use rickbrain_events::*;

fn money(amount: i64) -> Money {
    Money::new(amount, 0)
}

#[derive(Default)]
struct Diary(History);

impl Diary {
    fn note(&mut self, date: &str, event: Event) -> &mut Self {
        let id = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: 1 };
        self.0.observe(&Record::root(id, date.parse().unwrap(), event)).unwrap();
        self
    }

    /// A day opens flat at `equity`, after a low of `lowest`. The daily floor is 5,000 under it.
    fn day(&mut self, date: &str, lowest: i64, equity: i64) -> &mut Self {
        let limit = |floor| LossLimit { floor: money(floor), kill: money(floor + 500) };
        let opened =
            DayOpened { date: date.parse().unwrap(), ends: Timestamp::NEVER, floating: money(0) };
        let standing = Standing {
            phase: AccountPhase::Challenge,
            balance: money(equity),
            equity: money(equity),
            lowest_equity: money(lowest),
            daily: limit(equity - 5_000),
            overall: limit(90_000),
            days_traded: 9,
            days_required: 4,
            best_day_share: None,
            best_day_cap: None,
            profit: money(equity - 100_000),
            profit_target: Some(money(10_000)),
            passed: equity >= 110_000,
            swing: None,
        };
        self.note(date, Event::DayOpened(opened)).note(date, Event::Standing(standing))
    }
}

#[test]
fn lows_inside_a_day_count_against_that_days_floor() {
    let mut diary = Diary::default();
    diary.day("2025-01-30", 100_000, 100_000).day("2025-01-31", 99_000, 104_000);
    diary.day("2025-02-01", 99_840, 102_000).day("2025-02-02", 101_000, 107_100);
    let summary = diary.0.summary();
    assert_eq!(summary.max_drawdown_intraday, -0.04);
    assert_eq!(summary.closest_to_daily_floor, Some(money(840)));
    assert_eq!(summary.closest_to_overall_floor, Some(money(9_000)));
    let months: Vec<_> = diary.0.months().iter().map(|one| (one.month, one.profit)).collect();
    assert_eq!(months, [(1, money(2_000)), (2, money(5_100))]);
}

#[test]
fn a_payout_is_neither_a_loss_nor_a_drawdown() {
    let (kind, zero) = (DealKind::Transfer, money(0));
    let (ticket, time, profit) = (Ticket(1), Timestamp::EPOCH, money(-8_000));
    let payout = Deal { login: 1, ticket, time, kind, profit, commission: zero, swap: zero };
    let mut diary = Diary::default();
    diary.day("2025-01-10", 100_000, 100_000).day("2025-01-11", 100_000, 108_000);
    diary.note("2025-01-11", Event::Deal(payout)).day("2025-01-12", 100_000, 100_000);
    let summary = diary.0.summary();
    assert_eq!((summary.final_balance, summary.profit), (money(100_000), money(8_000)));
    assert_eq!(summary.max_drawdown_intraday, 0.0);
    assert_eq!(summary.closest_to_daily_floor, Some(money(5_000)));
    assert_eq!(diary.0.months()[0].profit, money(8_000));
}

#[test]
fn a_held_weekend_is_judged_by_the_rules_of_its_time() {
    let config = |rules: &str| {
        let compliance = format!(
            "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\ndrawdown_type: static\n{rules}"
        );
        let text = ConfigText { compliance, thresholds: "{}".into(), ..ConfigText::default() };
        Event::ConfigLoaded(rickbrain_config::Config::parse(&text).unwrap().record())
    };
    let (banned, current) = ("close_on_friday_eod: true", RulesRevision::CURRENT);
    let (symbol, position, time) =
        (Symbol::literal("XAUUSD"), Ticket(7), "2025-06-13".parse().unwrap());
    let (volume, price) = (Lots::ONE, Price::new(3_000, 0));
    let opened = PositionOpened {
        symbol,
        position,
        strategy: Strategy::BRAIN,
        time,
        volume,
        entry_price: price,
        initial_stop: price,
        adopted: false,
        side: Side::Long,
        target: None,
    };
    for (before, rules_revision, after, breaches) in [
        (banned, current, "", 1),
        ("", current, banned, 0),
        (banned, RulesRevision::FIRST, banned, 0),
    ] {
        let started = Started {
            rules_revision,
            version: String::new(),
            nonce: 0,
            mode: Mode::Live,
            trade_from: time,
            source: String::new(),
        };
        let closed = PositionClosed {
            symbol,
            position,
            time: time + Span::days(4),
            exit_price: price,
            net_profit: money(0),
            reason: ExitReason::Strategy,
            opened_by: "32ead5bb-c458-808f-85e3-ac5548fe73e9".parse().unwrap(),
        };
        let mut diary = Diary::default();
        diary.note("2025-06-12", config(before)).note("2025-06-12", Event::Started(started));
        diary.day("2025-06-13", 100_000, 100_000).note("2025-06-13", Event::PositionOpened(opened));
        diary.note("2025-06-17", Event::PositionClosed(closed));
        assert_eq!(diary.note("2025-06-18", config(after)).0.summary().breaches.len(), breaches);
    }
}

#[test]
fn an_account_that_was_breached_never_passes() {
    let breach = Breached { kind: HaltKind::Daily, equity: money(94_000), floor: money(95_000) };
    for is_breached in [false, true] {
        let mut diary = Diary::default();
        diary.day("2025-01-10", 100_000, 100_000);
        if is_breached {
            diary.note("2025-01-10", Event::Breached(breach));
        }
        let summary = diary.day("2025-01-11", 99_000, 111_000).0.summary();
        assert_eq!(summary.passed_at.is_none(), is_breached);
        assert!(summary.halts.is_empty());
    }
}
