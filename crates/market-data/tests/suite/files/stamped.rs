use rickbrain_events::Timeframe;
use rickbrain_market_data::files::Stamped;

use super::*;

fn read_as(
    stamped: Option<Stamped>,
    zone: Option<&str>,
    text: &str,
) -> Result<PriceSeries, FileError> {
    with_files(&[text], |paths| read_market(paths, &ReadOptions { stamped, ..options(zone) }))
}

fn file(title: &str, times: &[&str]) -> String {
    let rows = times.iter().map(|time| format!("2025-{time},10,12,9,11\n"));
    format!("{title},open,high,low,close\n{}", rows.collect::<String>())
}

#[track_caller]
fn assert_starts(zone: Option<&str>, ends: &[&str], starts: &[&str]) {
    let market = read_as(Some(Stamped::End), zone, &file("time", ends)).unwrap();
    assert_eq!(market.rows, read_as(None, zone, &file("time", starts)).unwrap().rows);
}

#[test]
fn a_bar_moves_back_by_its_length_but_a_bare_date_stays() {
    assert_starts(
        None,
        &["07-01 23:55", "07-02", "07-02 00:05"],
        &["07-01 23:50", "07-01 23:55", "07-02"],
    );
    assert_starts(
        None,
        &["07-01 12:04:59.999", "07-01 12:09:59.999"],
        &["07-01 12:00", "07-01 12:05"],
    );
    assert_starts(None, &["07-02 00:00", "07-03 00:00"], &["07-01", "07-02"]);
    assert_starts(None, &["07-02", "07-03"], &["07-02", "07-03"]);
}

#[test]
fn long_bars_move_on_the_wall_clock() {
    let zone = Some("America/New_York");
    let days = ["03-07 00:00", "03-08 00:00", "03-09 00:00", "03-10 00:00", "03-11 00:00"];
    let hours = ["11-01 16:00", "11-01 20:00", "11-02 00:00", "11-02 04:00", "11-02 08:00"];
    for times in [days, hours] {
        assert_starts(zone, &times[1..], &times[..4]);
    }
    let stated =
        ["11-01 00:00-04:00", "11-02 00:00-04:00", "11-03 00:00-05:00", "11-04 00:00-05:00"];
    assert_starts(
        None,
        &[&["10-31 00:00-04:00"], &stated[..]].concat(),
        &[&["10-30 00:00-04:00", "10-31 00:00-04:00"], &stated[..3]].concat(),
    );
}

#[test]
fn a_sessions_short_last_bar_starts_on_the_grid() {
    let ends = ["07-01 13:30", "07-01 14:30", "07-01 15:30", "07-01 16:00", "07-02 16:00"];
    let starts = ["07-01 12:30", "07-01 13:30", "07-01 14:30", "07-01 15:30", "07-02 15:30"];
    assert_starts(None, &ends, &starts);
    let ends = ["07-01 06:00", "07-01 10:00", "07-01 14:00", "07-01 17:00", "07-01 22:00"];
    let starts = ["07-01 02:00", "07-01 06:00", "07-01 10:00", "07-01 14:00", "07-01 18:00"];
    assert_starts(None, &ends, &starts);
}

#[test]
fn the_columns_name_decides_unless_the_option_does() {
    for (title, stamped, first) in [
        ("close_time", None, "12:00"),
        ("End Time", None, "12:00"),
        ("close_time", Some("START"), "12:05"),
        ("time", None, "12:05"),
        ("time", Some("end"), "12:00"),
    ] {
        let text = file(title, &["07-01 12:05", "07-01 12:10"]);
        let market = read_as(stamped.map(|word| word.parse().unwrap()), None, &text).unwrap();
        let bar = bars_of(&market)[0];
        assert_eq!(
            (bar.time, bar.timeframe),
            (time(&format!("2025-07-01T{first}:00Z")), Timeframe::M5)
        );
    }
    assert!("middle".parse::<Stamped>().is_err());
    let ticks = "time,bid,ask\n1735689600,1,2\n";
    assert_refused(read_as(Some(Stamped::End), None, ticks), &["ticks", "--stamped end"]);
}
