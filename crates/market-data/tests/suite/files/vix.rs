use rickbrain_market_data::files::read_vix;

use super::*;

fn vix(text: &str) -> Result<Vec<(Timestamp, f64)>, FileError> {
    with_files(&[text], |paths| read_vix(&paths[0]))
}

#[test]
fn a_days_close_is_known_from_the_next_day_however_it_is_published() {
    let expected =
        [(time("2025-01-17"), 16.6), (time("2025-01-18"), 15.97), (time("2025-01-22"), 15.06)];
    for text in [
        "DATE,OPEN,CLOSE\n01/16/2025,1,16.60\n01/17/2025,1,15.97\n01/21/2025,1,15.06\n",
        "observation_date,VIXCLS\n2025-01-16,16.6\n2025-01-17,15.97\n2025-01-20,\n2025-01-21,15.06",
        "Cboe\n\nDate;Price\n21.01.2025;15,06\n20.01.2025;.\n17.01.2025;15,97\n16.01.2025;16,6\n",
    ] {
        assert_eq!(vix(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_row_within_the_day_is_known_at_its_end_and_needs_an_offset() {
    let text = "time,close\n2025-01-16T09:30:00-05:00,16\n2025-01-16T10:30:00-05:00,17\n";
    let expected = [(time("2025-01-16T15:30:00Z"), 16.0), (time("2025-01-16T16:30:00Z"), 17.0)];
    assert_eq!(vix(text).unwrap(), expected);
    assert_refused(vix(&text.replace("-05:00", "")), &["line 2", "needs its offset"]);
}

#[test]
fn what_could_mislead_is_refused() {
    for (rows, words) in [
        ("2025-01-16,5937.3\n", ["line 2", "is no VIX"]),
        ("2025-01-16,16\n2025-01-16,17\n", ["line 3", "keep one"]),
        ("2025-01-06,16\n2025-01-13,17\n", ["7 d apart", "daily"]),
        ("01/02/2025,16\n01/03/2025,17\n", ["line 2", "day first or month first"]),
        ("", ["0.csv", "no VIX values"]),
    ] {
        assert_refused(vix(&format!("date,close\n{rows}")), &words);
    }
}
