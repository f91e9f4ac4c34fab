//! Rows that do not fit in memory. `read_market` holds them equal to those that do.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rickbrain_market_data::files;

use super::*;
use crate::read_back::rows_of;

const START_MILLIS: i64 = 1_735_689_600_000;

fn tick_file(quotes: &[(i64, u32)]) -> String {
    let row = |(millis, bid): &(i64, u32)| format!("{},{bid}.5,999999999\n", START_MILLIS + millis);
    format!("time_msc,bid,ask\n{}", quotes.iter().map(row).collect::<String>())
}

/// A clock in Athens, in five minutes from 01:00 on the night when 03:00 to 04:00 comes twice.
fn autumn_clock(step: u32) -> String {
    format!("2025-10-26 {:02}:{:02}:00", 1 + step / 12, step % 12 * 5)
}

/// Oldest first, newest first, or as they are.
fn arranged<T: Ord>(mut rows: Vec<T>, order: u8) -> Vec<T> {
    if order < 2 {
        rows.sort();
    }
    if order == 1 {
        rows.reverse();
    }
    rows
}

#[test]
fn the_digest_is_that_of_every_release() {
    let ticks = |count| tick_file(&Vec::from_iter((0..count).map(|millis| (millis, 7))));
    let digests = [ticks(4_096), ticks(9_000), bar_rows(0..5_000)]
        .map(|file| format!("{:015x}", read(file).unwrap().digest));
    assert_eq!(digests, ["86efb04608ea32c", "a2ce7dd514a04fb", "c1eda6de571685d"]);
}

#[test]
fn a_folder_that_takes_no_file_is_named_and_is_not_the_inputs_fault() {
    let folder = tempfile::tempdir().unwrap();
    let read = |budget| {
        let spill = Spill::new(budget, Some(folder.path().join("gone")));
        with_files(&[bar_rows(0..500)], |paths| read_into(&spill, paths, &options(None)))
    };
    assert!(read(Budget::default()).is_ok(), "so few rows need no file");
    assert!(!read(TINY).unwrap_err().blames_file());
    assert_refused(read(TINY), &["temporary file", "gone", "make room"]);
    assert!(super::read("").unwrap_err().blames_file());
}

#[test]
fn sources_share_a_spill_and_outlive_each_other() {
    let spill = Spill::new(TINY, None);
    let source = |first: i64| {
        let file = bar_rows((first..first + 200).rev());
        with_files(&[file], |paths| files::read_market(paths, &options(None), &spill))
            .unwrap()
            .source
    };
    let (kept, dropped) = (source(0), source(1_000));
    let before = rows_of(&kept);
    drop(dropped);
    let later = source(2_000);
    assert_eq!(rows_of(&kept), before);
    assert_eq!(rows_of(&later)[199].time().millis(), START_MILLIS + 2_199 * 300_000);
}

#[test]
fn the_pages_of_dropped_rows_are_used_again() {
    // Room for one reading of these rows, and no file to fall back on.
    let spill = Spill::new(Budget { memory_pages: 8, ..Budget::default() }, Some("gone".into()));
    with_files(&[bar_rows((0..3_000).rev())], |paths| {
        (0..10).for_each(|_| drop(read_into(&spill, paths, &options(None)).unwrap()));
    });
}

#[test]
fn lines_that_straddle_the_buffer_keep_their_numbers_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        // Each start puts other bytes of a line at the buffer's edge.
        for padding in 0..25 {
            let rows =
                format!("{}{}\n1735689600,x,12,9,11,5\n", " ".repeat(padding), bar_rows(1..3_001));
            let file = format!("{BAR_HEADER}{rows}").replace('\n', end);
            let read = |paths: &[PathBuf]| read_into(&Spill::default(), paths, &options(None));
            let market = with_files(&[file], read).unwrap();
            assert_eq!((bars_of(&market).len(), market.notes.unusable_rows), (3_000, 1));
            assert!(market.notes.first_unusable[0].contains("line 3003"), "{}", market.notes);
        }
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    with_files(&[bar_rows(0..5)], |paths| {
        // Elsewhere the hole might be written out.
        if cfg!(target_os = "linux") {
            std::fs::File::options()
                .write(true)
                .open(&paths[0])
                .unwrap()
                .set_len(257 << 30)
                .unwrap();
            assert_refused(read_market(paths, &options(None)), &["more than 256 GiB"]);
        }
    });
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        cases: 100,
        ..ProptestConfig::default()
    })]

    #[test]
    fn shuffled_ticks_are_sorted_and_those_of_one_time_keep_their_order(
        mut quotes in prop::collection::vec((0..40_i64, 1..999_999_998_u32), 1..200),
    ) {
        let market = read(tick_file(&quotes)).unwrap();
        let steps = quotes.windows(2).map(|pair| (pair[1].0 - pair[0].0).signum());
        if steps.sum::<i64>() < 0 {
            quotes.reverse();
        }
        quotes.sort_by_key(|&(millis, _)| millis);
        let expected = quotes.iter().map(|(millis, bid)| (*millis, price(&format!("{bid}.5"))));
        let found = ticks_of(&market).iter().map(|tick| (tick.time.millis() - START_MILLIS, tick.bid));
        prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }

    #[test]
    fn tick_files_in_any_order_give_the_same_whatever_is_spilled(
        files in prop::collection::vec(
            (prop::collection::vec((0..48_u32, 0..4_usize), 1..60), 0..3_u8),
            1..7,
        ),
    ) {
        let file = |(rows, order): &(Vec<(u32, usize)>, u8)| {
            let quotes = ["1000,1002", "1001,1002", ",1003", "1000,"];
            let rows = arranged(rows.clone(), *order);
            let row = |(index, &(step, quote)): (usize, &(u32, usize))| {
                let is_an_end = index == 0 || index == rows.len() - 1;
                format!("{},{},6\n", autumn_clock(step), quotes[if is_an_end { 0 } else { quote }])
            };
            format!("time,bid,ask,flags\n{}", rows.iter().enumerate().map(row).collect::<String>())
        };
        let texts = Vec::from_iter(files.iter().map(file));
        let market = read_in(Some("Europe/Athens"), &texts).unwrap();
        let (ticks, given) = (ticks_of(&market), files.iter().map(|(rows, _)| rows.len()));
        prop_assert!(ticks.is_sorted_by_key(|tick| tick.time));
        prop_assert_eq!(ticks.len() + market.notes.repeats_dropped as usize, given.sum::<usize>());
    }

    #[test]
    fn bar_files_in_any_order_give_the_same_whatever_is_spilled(
        steps in Just(Vec::from_iter(0..400_i64)).prop_shuffle(),
        orders in [0..3_u8, 0..3_u8],
        copies in 0..30_usize,
        has_rival: bool,
    ) {
        // Each unusable row needs a hundred sound ones.
        let (twice, more) = (steps[0], 400..400 + 100 * (copies as i64 + 1));
        let one = bar_rows(arranged(steps.iter().copied().chain(vec![twice; copies]).chain(more.clone()).collect(), orders[0]));
        let rival = if has_rival { bar_rows([twice]).replace(",11,", ",10,") } else { String::new() };
        let other = bar_rows(arranged((400..500).collect(), orders[1])) + &rival;
        let market = read_in(None, &[one, other]).unwrap();
        let expected = (0..more.end).filter(|&step| !has_rival || step != twice);
        let found = bars_of(&market).iter().map(|bar| (bar.time.millis() - START_MILLIS) / 300_000);
        prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
        let counts = (market.notes.unusable_rows as usize, market.notes.repeats_dropped as usize);
        prop_assert_eq!(counts, if has_rival { (copies + 2, 100) } else { (0, copies + 100) });
    }
}
