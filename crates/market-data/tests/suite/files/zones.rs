use rickbrain_events::{Span, Zone};
use rickbrain_market_data::files::ZoneReason;

use super::*;

#[test]
fn the_zone_comes_from_the_option_then_the_file() {
    for (title, text, zone, utc, reason) in [
        ("time", "2025-07-01 12:00", None, "12:00", ZoneReason::Assumed),
        ("<DATE>", "2025.07.01 12:00", None, "09:00", ZoneReason::ServerExport),
        ("<DATE>", "2025.07.01 12:00", Some("UTC"), "12:00", ZoneReason::Given),
        ("time", "2025-07-01 12:00+02:00", None, "10:00", ZoneReason::Stated),
        ("time", "1751371200", None, "12:00", ZoneReason::Stated),
        ("time", "1751371200", Some("ny+7"), "09:00", ZoneReason::Given),
        ("time", "2025-07-01T12:00:00Z", Some("-05:00"), "17:00", ZoneReason::Given),
        ("time", "2025-07-01 12:00+02:00", Some("UTC"), "12:00", ZoneReason::GivenOverOffsets),
    ] {
        let market = read_in(zone, &[format!("{title},bid,ask\n{text},1,2\n")]).unwrap();
        let expected = (time(&format!("2025-07-01T{utc}:00Z")), reason);
        assert_eq!((ticks_of(&market)[0].time, market.zones[0].reason), expected, "{text}");
    }
}

#[test]
fn the_repeated_hour_is_told_apart_by_row_order() {
    for (name, start) in [("Europe/Athens", "2024-10-26T20:00:00Z"), ("ny+7", "2024-11-03")] {
        let zone: Zone = name.parse().unwrap();
        for minutes in [5, 60] {
            let steps = (0..600 / minutes).map(|index| Span::minutes(index * minutes));
            let times: Vec<Timestamp> = steps.map(|step| time(start) + step).collect();
            let row = |at: &Timestamp| {
                format!("{},1,2,1,2,{}\n", zone.wall_clock(*at), at.millis() / 60_000)
            };
            for text in
                [times.iter().map(row).collect::<String>(), times.iter().rev().map(row).collect()]
            {
                let market = read_in(Some(name), &[text]).unwrap();
                assert_eq!(bars_of(&market).iter().map(|bar| bar.time).collect::<Vec<_>>(), times);
                assert!(bars_of(&market).is_sorted_by_key(|bar| bar.volume));
            }
        }
    }
}

#[test]
fn every_row_gets_its_own_offset_on_the_days_around_a_change() {
    // Santiago's clocks change at midnight, and Lord Howe's by half an hour.
    for name in ["ny+7", "Europe/Athens", "America/Santiago", "Australia/Lord_Howe"] {
        let zone: Zone = name.parse().unwrap();
        let times = (0..365 * 72).map(|index| time("2025-01-01") + Span::minutes(index * 20));
        let is_near_change = |&at: &Timestamp| {
            let days = Span::days(2);
            (zone.wall_clock(at + days) - zone.wall_clock(at - days)).num_minutes() != 4 * 1_440
        };
        let times: Vec<Timestamp> = times.filter(is_near_change).collect();

        let row =
            |at: &Timestamp| format!("{},1,2,1,2,{}\n", zone.wall_clock(*at), at.millis() / 60_000);
        let market = read_in(Some(name), &[times.iter().map(row).collect::<String>()]).unwrap();
        assert!(times.len() > 500);
        assert_eq!(
            bars_of(&market).iter().map(|bar| bar.time).collect::<Vec<_>>(),
            times,
            "{name}"
        );
    }
}

#[test]
fn a_fraction_of_a_second_may_have_any_length() {
    for (fraction, millis) in [(".5", 500), (".05", 50), (".123456", 123), (".9999999999", 999)] {
        let market = read(format!("time,bid,ask\n2025-07-01 12:00:00{fraction}Z,1,2\n")).unwrap();
        let expected = time("2025-07-01T12:00:00Z") + Span::from_millis(millis);
        assert_eq!(ticks_of(&market)[0].time, expected, "{fraction}");
    }
}

#[test]
fn a_time_that_the_zone_skips_or_that_lacks_its_offset_is_unusable() {
    let skipped = "time,bid,ask\n2025-03-30 03:30,1,2\n";
    assert_refused(read_in(Some("Europe/Athens"), &[skipped]), &["line 2", "skips", "--tz"]);
    let mixed = "time,bid,ask\n2025-03-01 03:30+02:00,1,2\n2025-03-01 03:31,1,2\n";
    assert_refused(read(mixed), &["line 3", "no offset"]);
}

#[test]
fn long_bars_follow_the_server_through_summer_time() {
    let row = |index| format!("2025-03-{:02} {:02}:00,1,2,1,2\n", 7 + index / 6, index % 6 * 4);
    let market = read_in(Some("ny+7"), &[(0..30).map(row).collect::<String>()]).unwrap();
    assert_eq!((bars_of(&market).len(), market.notes.unusable_rows), (30, 0));
}

#[test]
fn the_clock_is_the_one_whose_digits_the_trader_sees() {
    for (times, zone, carries_offsets, clock) in [
        (["01-10 12:00", "07-10 12:00"], None, false, Some("UTC")),
        (["01-10 12:00Z", "07-10 12:00Z"], Some("Asia/Tokyo"), false, Some("Asia/Tokyo")),
        (["01-10 12:00Z", "01-11 12:00+00:00"], None, true, Some("UTC")),
        (["01-10 12:00-05:00", "07-10 12:00-04:00"], None, true, Some("America/New_York")),
        (["07-10 12:00-05:00", "01-10 12:00-06:00"], None, true, Some("America/Chicago")),
        (["01-10 12:00+00:00", "07-10 12:00+01:00"], None, true, Some("Europe/London")),
        (["01-10 12:00+02:00", "07-10 12:00+03:00"], None, true, Some("ny+7")),
        (["03-20 12:00+02:00", "07-10 12:00+03:00"], None, true, Some("Europe/Athens")),
        (["03-09 00:30-05:00", "03-09 12:00-05:00"], None, true, Some("-05:00")),
        (["01-10 12:00+05:30", "07-10 12:00+05:30"], None, true, Some("+05:30")),
        (["01-10 12:00+05:30", "07-10 12:00+01:00"], None, true, None),
    ] {
        let rows = times.map(|time| format!("2025-{time},1,2\n")).concat();
        let used = &read_in(zone, &[format!("time,bid,ask\n{rows}")]).unwrap().zones[0];
        let expected = (carries_offsets, options(clock).zone);
        assert_eq!((used.carries_offsets, used.clock), expected, "{times:?}");
    }
}
