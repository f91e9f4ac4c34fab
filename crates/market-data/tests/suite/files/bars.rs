use rickbrain_events::{Timeframe, Volume};

use super::*;

#[test]
fn one_unusable_row_in_a_hundred_is_skipped_and_one_in_ninety_nine_refuses() {
    for (row, cause) in [
        ("1735689300,10,8,9,11,5", "field `high`: `8` is below the low"),
        ("1735689300,13,12,9,11,5", "field `open`: `13` is outside"),
        ("1735689300,10,12,9,8,5", "field `close`: `8` is outside"),
        ("1735689300,10,12,0,11,5", "field `low`: `0` is not above zero"),
        ("1735689300,NaN,12,9,11,5", "`NaN` is not a number"),
        ("1735689300,,12,9,11,5", "field `open`: the cell is empty"),
        ("1735689300,10,1000000001,9,11,5", "price limit"),
        ("1735689300,10,12,9,11,-5", "`-5` is negative"),
        ("1735689300,10,12,9,11,many", "`many` is not a number"),
        ("1735689300,10,12,9,11", "5 cells instead of 6"),
        ("1735689300,\"10,12,9,11,5", "2 cells instead of 6"),
        ("1735689360,10,12,9,11,5", "not the start of a bar of M5"),
    ] {
        let file =
            |sound| format!("{BAR_HEADER}\n{row}\n{}", bar_rows(0..sound)).replace('\n', "\r\n");
        assert_refused(read(file(98)), &["0.csv, line 3", cause, "1 of 99"]);
        let market = read(file(99)).unwrap();
        assert_eq!((bars_of(&market).len(), market.notes.unusable_rows), (99, 1));
        let notes = market.notes.to_string();
        assert!(notes.contains("line 3") && notes.contains(cause), "{notes}");
    }
}

#[test]
fn files_merge_in_any_order_and_repeats_and_gaps_are_counted() {
    let (early, late, single) = (bar_rows(0..5), bar_rows([3, 4, 5, 5, 9, 10]), bar_rows([12]));
    let market = read_in(None, &[&late, &single, &early]).unwrap();
    assert_eq!(market.rows, read(bar_rows([0, 1, 2, 3, 4, 5, 9, 10, 12])).unwrap().rows);
    assert_eq!((market.notes.repeats_dropped, market.notes.gaps), (3, 2));
    let gap = market.notes.longest_gap.unwrap();
    assert_eq!((gap.from, gap.until), (time("2025-01-01T00:30:00Z"), time("2025-01-01T00:45:00Z")));
}

#[test]
fn neither_of_two_different_bars_for_one_time_is_used() {
    let rival = bar_rows([1]).replace(",11,", ",12,");
    assert_refused(read(bar_rows(0..3) + &rival), &["line 2", "line 4 has a different bar"]);
    let market = read(bar_rows(0..300) + &rival).unwrap();
    assert_eq!(market.rows, read(bar_rows((0..300).filter(|&index| index != 1))).unwrap().rows);
    assert_eq!(market.notes.unusable_rows, 2);
}

#[test]
fn the_timeframe_is_the_usual_spacing() {
    for (indexes, minutes) in
        [([0, 7, 8, 9], 5), ([6, 18, 30, 90], 60), ([0, 288, 576, 1_440], 1_440)]
    {
        assert_eq!(bars_of(&read(bar_rows(indexes)).unwrap())[0].timeframe, Timeframe(minutes));
    }
    assert_refused(read(bar_rows([0])), &["at least two"]);
    assert_refused(read(bar_rows([0, 7, 14])), &["35 min apart"]);
    assert_refused(read_in(None, &[bar_rows(0..3), bar_rows([12, 24])]), &["1.csv", "H1", "M5"]);
}

#[test]
fn a_spread_in_points_becomes_a_price() {
    let file = |spread| {
        format!(
            "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n\
             2025.01.02\t01:00:00\t10\t12\t9\t11\t124\t0\t{spread}\n\
             2025.01.02\t01:05:00\t10\t12.25\t9\t11\t1\t0\t0\n"
        )
    };
    for (spread, point, expected) in
        [("43", None, "0.43"), ("43", Some("0.001"), "0.043"), ("0.5", Some("0.01"), "0.5")]
    {
        let options = ReadOptions { point: point.map(price), ..options(None) };
        let market = with_files(&[file(spread)], |paths| read_market(paths, &options)).unwrap();
        let bar = bars_of(&market)[0];
        assert_eq!((bar.spread, bar.volume), (price(expected), Volume::new(124, 0)));
    }
}

#[test]
fn a_garbled_volume_costs_the_volume_and_not_the_bar() {
    for (volume, dropped) in
        [("0700000000000001", 2), ("07", 2), ("500000000000.5", 2), ("", 0), ("0", 0)]
    {
        let rows = bar_rows(0..2).replace(",5\n", &format!(",{volume}\n"));
        let market = read(format!("{BAR_HEADER}{rows}")).unwrap();
        assert_eq!(
            (bars_of(&market)[1].volume, market.notes.volumes_dropped),
            (Volume::ZERO, dropped)
        );
    }
}

#[test]
fn two_symbols_or_two_kinds_do_not_mix() {
    let two = "time,symbol,bid,ask\n1735689600,A,1,2\n1735689601,B,1,2\n";
    assert_refused(read(two), &["line 3", "its own file"]);
    let ticks = two.replace('B', "A");
    assert_refused(read_in(None, &[bar_rows(0..2), ticks]), &["1.csv", "bars and ticks"]);
}

#[test]
fn one_negative_price_refuses_the_file_but_a_row_of_zeros_is_skipped() {
    let file = |prices| format!("{BAR_HEADER}{}1735689300,{prices},5\n", bar_rows(0..200));
    for prices in ["-30,-29,-31,-30", "0,1,-2,-1"] {
        assert_refused(read(file(prices)), &["line 202", "negative price"]);
    }
    assert_eq!(read(file("0,0,0,0")).unwrap().notes.unusable_rows, 1);
}

#[test]
fn a_price_that_eight_decimals_would_distort_refuses_the_file() {
    let file =
        |price| format!("{}1735689300,{price},{price},{price},{price},5\n", bar_rows(0..200));
    for small in ["0.0000004321", "1.2e-9", "0.000012345678"] {
        assert_refused(read(file(small)), &["line 201", small, "8 decimals"]);
    }
    for (noisy, kept) in [
        ("215.10000610351562", "215.1000061"),
        ("1.2339999557298142e-05", "0.00001234"),
        ("0.0123456789", "0.01234568"),
        ("0.00000043", "0.00000043"),
    ] {
        assert_eq!(bars_of(&read(file(noisy)).unwrap())[0].close, price(kept));
    }
}
