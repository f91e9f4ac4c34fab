use rickbrain_audit::History;
use rickbrain_audit::charts::Charts;
use rickbrain_config::Config;
use rickbrain_events::{
    Bar, DealKind, Event, ExitReason, Price, Record, Span, State, Symbol, Timeframe, Timestamp,
    Volume,
};
use rickbrain_market_data::Source;
use rickbrain_replay::{Backtest, ScriptedSignal};
use rickbrain_report::{as_text, write_trades};

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
/// Monday, 2030-01-07.
const START: Timestamp = Timestamp::from_millis(1_893_974_400_000);
const MARKUP: &str = "<script>alert(1)</script>\u{1b}[2J";

/// Five level days at 60,000 and a buy on the fourth. An hour later the price gaps to `after`.
fn records(after: Option<i64>) -> Vec<Record> {
    let bought = START + Span::hours(84);
    let bar = |index| {
        let time = START + Timeframe::M5.span().times(index);
        let level = after.filter(|_| time >= bought + Span::hours(1)).unwrap_or(60_000);
        let [low, open, high] = [-200, 0, 200].map(|by| Price::new(level + by, 0));
        let (volume, spread) = (Volume::new(1, 0), Price::ZERO);
        Bar {
            symbol: BTC,
            timeframe: Timeframe::M5,
            time,
            open,
            high,
            low,
            close: open,
            volume,
            spread,
        }
    };
    let source = Source::of_bars((0..5 * 288).map(bar).collect()).unwrap();
    let mut backtest =
        Backtest::new(Config::parse(&crate::support::round_costs()).unwrap(), vec![source]);
    let scripted = ScriptedSignal::new(bought, BTC, State::Long, 1.0);
    backtest.signals = Some(after.map(|_| scripted).into_iter().collect());
    backtest.label = MARKUP.to_owned();
    let mut records = Vec::new();
    let ran = backtest.run(|step| {
        records.extend_from_slice(step);
        Ok(())
    });
    ran.map(|()| records).unwrap()
}

fn history_of(records: &[Record]) -> History {
    let mut history = History::default();
    records.iter().for_each(|record| history.observe(record).unwrap());
    history
}

fn run(after: Option<i64>) -> History {
    history_of(&records(after))
}

fn html(history: &History) -> String {
    let page = rickbrain_report::html(history, &history.summary(), &Charts::default());
    page.replace(&rickbrain_report::html::SCRIPT.replace('\r', ""), "")
        .replace("<script></script>", "")
}

fn summary_text(history: &History) -> String {
    rickbrain_report::summary_text(history, &history.summary())
}

#[test]
fn a_halt_is_told_from_a_breach() {
    let (halted, breached) = (run(Some(56_100)), run(Some(50_000)));
    let (page, text) = (html(&halted), summary_text(&halted));
    assert!(page.contains("&quot;halt&quot;") && !page.contains("&quot;breach&quot;"), "{text}");
    assert!(!page.contains("The account is lost") && text.contains("Breaches        none"));
    let (page, text) = (html(&breached), summary_text(&breached));
    assert!(page.contains("&quot;breach&quot;") && page.contains("The account is lost"));
    assert!(text.contains("THE ACCOUNT IS LOST") && text.contains("below at the closest"));
}

#[test]
fn the_last_deal_of_a_position_that_vanished_is_drawn_as_a_partial_close() {
    let page_of = |records: &[Record]| {
        let (history, mut charts) = (history_of(records), Charts::default());
        records.iter().for_each(|record| charts.observe(record));
        rickbrain_report::html(&history, &history.summary(), &charts)
    };
    let mut records = records(Some(56_100));
    let part = records.iter().find_map(|record| {
        let Event::Deal(deal) = &record.event else { return None };
        let DealKind::Exit(fill) = &deal.kind else { return None };
        Some(format!(",{:?},{:?}]]", fill.price.to_f64(), fill.volume.to_f64()))
    });
    let signs = [&part.unwrap(), "at a guessed price"];
    assert_eq!(signs.map(|sign| page_of(&records).contains(sign)), [false, false]);
    for record in &mut records {
        if let Event::PositionClosed(closed) = &mut record.event {
            closed.reason = ExitReason::Vanished;
        }
    }
    assert_eq!(signs.map(|sign| page_of(&records).contains(sign)), [true, true]);
}

#[test]
fn an_account_that_has_ended_is_not_said_to_go_on() {
    let (going, lost) = (html(&run(Some(60_000))), html(&run(Some(50_000))));
    assert!(going.contains("not passed as of 2030-01-12") && !lost.contains("not passed"));
    assert!(lost.contains("lost on 2030-01-10"));
}

#[test]
fn one_trade_is_not_in_the_plural() {
    let text = summary_text(&run(Some(60_000)));
    assert!(text.contains("1  trade\n") && text.contains("1  entry signal\n"), "{text}");
}

#[test]
fn a_run_without_trades_or_records_still_has_a_page() {
    for history in [run(None), History::default()] {
        let page = html(&history);
        assert!(page.contains("No trades.") && !page.contains("NaN") && !page.contains("inf%"));
    }
}

#[test]
fn markup_stays_text() {
    let history = run(None);
    assert!(html(&history).contains("&lt;script&gt;") && !html(&history).contains("<script"));
    assert!(!summary_text(&history).contains('\u{1b}'));
    for formula in ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"] {
        assert_eq!(as_text(formula), format!("'{formula}"));
    }
    assert_eq!(as_text("US100.cash"), "US100.cash");
}

#[test]
fn the_trades_file_has_the_figures_of_the_fills() {
    let mut bytes = Vec::new();
    write_trades(run(Some(50_000)).trades(), &mut bytes).unwrap();
    let mut file = csv::Reader::from_reader(bytes.as_slice());
    let rows: Vec<std::collections::BTreeMap<String, String>> =
        file.deserialize().map(Result::unwrap).collect();
    let [row] = rows.as_slice() else { panic!("{rows:?}") };
    let number = |column: &str| row[column].parse::<f64>().unwrap();
    assert_eq!(row["opened_at"], "2030-01-10T12:00:00Z");
    assert_eq!((number("entry_price"), number("exit_price")), (60_020.0, 49_995.0));
    let net = -10_025.0 * number("volume") - number("commission");
    assert!((number("net_profit") - net).abs() < 0.005, "{row:?}");
}
