use rickbrain_events::{Directive, EntryPlan, Factor, Level, Size};
use rickbrain_market_data::files::read_orders;

use super::*;

fn orders(text: &str) -> Result<Vec<(Timestamp, Directive)>, FileError> {
    let rows = with_files(&[text], |paths| read_orders(&paths[0], &|_| "+01:00".parse().ok()))?;
    Ok(rows.iter().map(|row| (row.time, row.directive)).collect())
}

#[test]
fn a_spreadsheets_orders_and_those_of_pandas_read_alike() {
    let plan = EntryPlan {
        stop: price("2950.5"),
        target: None,
        size: Some(Size::RiskPct(Factor::new(5, 3))),
        level: Some(Level::Limit(price("2900"))),
        expires: Some(time("2025-03-15T08:00:00Z")),
        tag: Some("dip".parse().unwrap()),
        entropy: None,
    };
    let expected = [
        (time("2025-03-13T08:00:00Z"), Directive::Close { fraction: Factor::new(5, 1) }),
        (time("2025-03-14T08:00:00Z"), Directive::Close { fraction: Factor::ONE }),
        (time("2025-03-14T08:00:00Z"), Directive::Sell(plan)),
    ];
    let spreadsheet = "My orders\n\nTimestamp;Symbol;Action;Stop;Risk Pct;Limit;Expires;Tag;Fraction\n\
                       14.03.2025 09:00;XAUUSD;Close;;;;;;\n\
                       14.03.2025 09:00;XAUUSD;SELL;2950,5;0,005;2900;15.03.2025 09:00;dip;\n\
                       ;;;;;;;;\n13.03.2025 09:00;XAUUSD;close;;;;;;0,5\n";
    let pandas = ",timestamp,symbol,action,stop,risk_pct,limit,expires,tag,fraction\n\
                  0,2025-03-13 09:00:00+01:00,XAUUSD,close,NaN,NaN,NaN,NaT,,0.5\n\
                  1,2025-03-14 09:00:00+01:00,XAUUSD,close,NaN,NaN,NaN,NaT,,NaN\n\
                  2,2025-03-14 09:00:00+01:00,XAUUSD,sell,2950.5,0.005,2900.0,2025-03-15 09:00:00+01:00,dip,NaN\n";
    for text in [spreadsheet, pandas] {
        assert_eq!(orders(text).unwrap(), expected);
    }
}

#[test]
fn a_close_stays_ahead_of_its_reversal_in_a_file_that_is_newest_first() {
    let text = "timestamp,symbol,action,stop\n2025-03-14,A,close,\n2025-03-14,A,sell,9\n2025-03-13,A,buy,1\n";
    let verbs: Vec<String> =
        orders(text).unwrap().iter().map(|row| row.1.verb().to_string()).collect();
    assert_eq!(verbs, ["buy", "close", "sell"]);
}

#[test]
fn one_bad_row_or_column_refuses_the_file() {
    let header = "timestamp,symbol,action,stop,risk_pct,fraction\n";
    let sound = "2025-01-02T00:00:00Z,A,buy,5,,\n".repeat(200);
    for (row, cause) in [
        ("2025-01-03,A,long,5,,", "is not buy, sell"),
        ("2025-01-03,A,buy,,,", "field `stop`"),
        ("2025-01-03,A,buy,-5,,", "above 0"),
        ("2025-01-03,A,buy,5,1,", "write 0.005 for 0.5%"),
        ("2025-01-03,A,buy,5,,0.5", "does not go with `buy`"),
        ("2025-01-03,A,close,,,50", "1 at most"),
        ("2025-01-03,A,move,,,", "is needed for `move`"),
    ] {
        assert_refused(orders(&format!("{header}{sound}{row}")), &["line 202", cause]);
    }
    let misspelt = "timestamp,symbol,action,stop,traget\n2025-01-03,A,buy,5,9\n";
    assert_refused(orders(misspelt), &["traget", "none of stop, target"]);
}

#[test]
fn a_bare_date_expires_at_that_days_end() {
    let file = |last| {
        let row = |expires| format!("2025-03-13,A,buy,1,2,{expires}\n");
        format!("timestamp,symbol,action,stop,limit,expires\n{}{}", row("2025-03-14"), row(last))
    };
    let (at, Directive::Buy(plan)) = orders(&file("")).unwrap()[0] else { panic!("no buy") };
    assert_eq!(
        (at, plan.expires),
        (time("2025-03-13T23:00:00Z"), Some(time("2025-03-14T23:00:00Z")))
    );
    assert_refused(orders(&file("2025-03-14 12:00")), &["line 2", "`expires`", "bare date"]);
}

#[test]
fn a_column_of_remarks_is_ignored() {
    let text = "timestamp,symbol,action,Remarks\n2025-03-04 08:00,A,close,take it\n";
    let rows = with_files(&[text], |paths| read_orders(&paths[0], &|_| "UTC".parse().ok()));
    assert_eq!(rows.unwrap().len(), 1);
}
