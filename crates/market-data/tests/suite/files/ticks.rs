use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn file(quotes: &[(i64, u8)]) -> String {
    let row = |(millis, bid): &(i64, u8)| format!("{},{bid},9\n", 1_735_689_600_000 + millis);
    format!("time_msc,bid,ask\n{}", quotes.iter().map(row).collect::<String>())
}

fn bids(market: &PriceSeries) -> Vec<String> {
    ticks_of(market).iter().map(|tick| tick.bid.to_string()).collect()
}

#[test]
fn repeated_crossed_and_zero_quotes_are_kept_in_order() {
    let quotes = [(0, 3), (0, 3), (0, 1), (1, 10), (2, 0)];
    let market = read(file(&quotes)).unwrap();
    assert_eq!(bids(&market), ["3", "3", "1", "10", "0"]);
    assert_eq!((market.notes.repeats_kept, market.notes.bad_quotes), (2, 2));
    let newest_first: Vec<_> = quotes.into_iter().rev().collect();
    assert_eq!(read(file(&newest_first)).unwrap().rows, market.rows);
}

#[test]
fn an_empty_cell_is_unchanged_in_mt5_files_only() {
    let export = "<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<VOLUME>\t<FLAGS>\n\
                  2025.01.02\t10:00:00.100\t1.1\t1.3\t\t\t6\n\
                  2025.01.02\t10:00:00.200\t\t1.4\t\t\t4\n\
                  2025.01.02\t10:00:00.300\t1.2\t\t\t\t2\n";
    let market = read(export).unwrap();
    let quotes: Vec<_> =
        ticks_of(&market).iter().map(|tick| format!("{} {}", tick.bid, tick.ask)).collect();
    assert_eq!(quotes, ["1.1 1.3", "1.1 1.4", "1.2 1.4"]);
    assert_eq!(ticks_of(&market)[1].time, time("2025-01-02T08:00:00.200Z"));
    assert_refused(read(export.replace("1.1", "")), &["line 2", "no price comes before"]);
    assert_refused(read("time,bid,ask\n1735689600,1,2\n1735689601,,2\n"), &["line 3", "empty"]);
}

#[test]
fn a_negative_quote_refuses_the_file_unless_it_stands_for_none() {
    let file = |quote| format!("time,bid,ask\n1735689600,1,2\n1735689601,{quote}\n");
    assert_refused(read(file("-30.1,-30")), &["line 3", "negative price"]);
    assert_eq!(read(file("-1,-1")).unwrap().notes.bad_quotes, 1);
}

#[test]
fn ticks_of_two_markets_do_not_interleave() {
    let every_other =
        |first: i64, bid| file(&Vec::from_iter((0..9).map(|step| (first + step * 2, bid))));
    let mixed = read_in(None, &[every_other(0, 3), every_other(1, 4)]);
    assert_refused(mixed, &["1.csv, line 2", "0.csv", "one symbol"]);
    assert_eq!(bids(&read_in(None, &[every_other(0, 3), every_other(1, 3)]).unwrap()).len(), 18);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 64,
        ..ProptestConfig::default()
    })]

    #[test]
    fn overlapping_files_give_the_ticks_once(
        mut quotes in prop::collection::vec((0..12_i64, 1..3_u8), 0..40),
        start in 1..6_i64,
        end in 6..11_i64,
    ) {
        quotes.extend([(0, 1), (6, 1), (6, 1), (11, 1)]);
        quotes.sort_by_key(|quote| quote.0);
        let index = |millis| quotes.partition_point(|quote| quote.0 < millis);
        // The early file may stop in the middle of a millisecond.
        let (early, late) = (file(&quotes[..=index(end)]), file(&quotes[index(start)..]));
        let whole = read(file(&quotes)).unwrap();
        for files in [[&early, &late], [&late, &early]] {
            let market = read_in(None, &files).unwrap();
            prop_assert_eq!(&market.rows, &whole.rows);
            prop_assert_eq!(market.notes.repeats_dropped as usize, index(end) + 1 - index(start));
        }
    }
}
