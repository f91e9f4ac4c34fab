use super::*;

const START: i64 = 1_735_689_600;

/// Hours that rise by 1 each from 100, or fall back in the afternoon of a day that is `flat`.
fn hours(day: i64, from_hour: i64, first: i64, flat: bool) -> String {
    let level = |hour: i64| 100 + if flat { hour.min(24 - hour) } else { hour };
    let row = |hour| {
        let (open, close) = (level(hour), level(hour + 1));
        let time = START + (day * 24 + first + hour) * 3_600;
        format!("{time},{open},{},{},{close},5\n", open.max(close), open.min(close))
    };
    (from_hour..24).map(row).collect()
}

/// As from another feed, so that no price is quite that of the hours.
fn daily(day: i64, first: i64, flat: bool) -> String {
    let time = START + (day * 24 + first) * 3_600;
    let prices = if flat { "100.2,112.3,99.8,100.1" } else { "100.2,124.3,99.8,123.9" };
    format!("{time},{prices},120\n")
}

#[test]
fn daily_bars_among_the_hours_are_dropped_whenever_the_day_and_its_trading_start() {
    for (first, from_hour) in [(0, 1), (22, 1), (5, 3)] {
        // Flat days at both ends and within, a weekend, and then days with a true first hour.
        let mixed_days = [0, 1, 2, 3, 4, 7, 8, 9, 10];
        let is_flat = |day| [0, 3, 10].contains(&day);
        let clean = |day| hours(day, from_hour, first, is_flat(day));
        let mixed = |day| daily(day, first, is_flat(day)) + &clean(day);
        let later: String = (11..20).map(|day| hours(day, 0, first, false)).collect();
        let market = read(mixed_days.map(mixed).concat() + &later).unwrap();
        assert_eq!(market.rows, read(mixed_days.map(clean).concat() + &later).unwrap().rows);
        assert_eq!((market.notes.daily_bars_dropped, market.notes.unusable_rows), (9, 0));
        let said = format!("give their day away: 9; the first is at 2025-01-01T{first:02}:00:00Z");
        assert!(market.notes.to_string().contains(&said), "{}", market.notes);
    }
}

#[test]
fn a_pattern_that_may_be_chance_drops_nothing() {
    let mixed = |day| daily(day, 0, false) + &hours(day, 1, 0, false);
    let dropped = |rows: String| read(rows).unwrap().notes.daily_bars_dropped;
    assert_eq!(dropped((0..5).map(mixed).collect()), 5);
    assert_eq!(dropped((0..4).map(mixed).collect()), 0);
    assert_eq!(dropped((0..9).map(|index| mixed(index * 8)).collect()), 0);
}

#[test]
fn bars_that_lack_one_part_of_the_pattern_are_kept() {
    assert_eq!(bars_of(&read(bar_rows(0..3_000)).unwrap()).len(), 3_000, "all alike");
    // The hours after it run from 101 to 124.
    for (prices, lack) in [
        ("124,125,99,124", "the next bar does not go on from its open"),
        ("101,125,99,110", "the day does not end at its close"),
        ("110,120.5,110,120.5", "it is narrow beside its day"),
    ] {
        let first = |day| format!("{},{prices},5\n", START + day * 86_400);
        let rows: String = (0..9).map(|day| first(day) + &hours(day, 1, 0, false)).collect();
        assert_eq!(bars_of(&read(rows).unwrap()).len(), 9 * 24, "{lack}");
    }
}
