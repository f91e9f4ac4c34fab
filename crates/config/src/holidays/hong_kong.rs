//! Hong Kong's holidays that follow the moon or make up for a Sunday. Credit: the exchange's dates,
//! as the Python package exchange_calendars lists them.

use chrono::{Datelike, NaiveDate};

/// A year, the half day before its lunar new year, and its closed days. 219 is 19 February.
const YEARS: [(i32, Option<u32>, &[u32]); 21] = [
    (2015, Some(218), &[219, 220, 407, 525, 903, 928, 1021]),
    (2016, None, &[208, 209, 210, 404, 502, 609, 916, 1010, 1227]),
    (2017, Some(127), &[102, 130, 131, 404, 503, 530, 1002, 1005]),
    (2018, Some(215), &[216, 219, 405, 522, 618, 702, 925, 1017]),
    (2019, Some(204), &[205, 206, 207, 405, 513, 607, 1007]),
    (2020, Some(124), &[127, 128, 430, 625, 1002, 1026]),
    (2021, Some(211), &[212, 215, 406, 519, 614, 922, 1014, 1227]),
    (2022, Some(131), &[201, 202, 203, 405, 502, 509, 603, 912, 1004, 1227]),
    (2023, None, &[102, 123, 124, 125, 405, 526, 622, 1002, 1023]),
    (2024, Some(209), &[212, 213, 404, 515, 610, 918, 1011]),
    (2025, Some(128), &[129, 130, 131, 404, 505, 1007, 1029]),
    (2026, Some(216), &[217, 218, 219, 407, 525, 619, 1019]),
    (2027, Some(205), &[208, 209, 405, 513, 609, 916, 1008, 1227]),
    (2028, Some(125), &[126, 127, 128, 404, 502, 529, 1002, 1004, 1026]),
    (2029, Some(212), &[213, 214, 215, 404, 521, 702, 1016]),
    (2030, None, &[204, 205, 206, 405, 509, 605, 913]),
    (2031, Some(122), &[123, 124, 528, 624, 1002, 1024]),
    (2032, Some(210), &[211, 212, 213, 405, 517, 920, 1012, 1227]),
    (2033, None, &[131, 201, 202, 404, 502, 506, 601, 909, 1227]),
    (2034, None, &[102, 220, 221, 222, 405, 426, 522, 829, 921, 1002]),
    (2035, Some(207), &[208, 209, 405, 515, 611, 702, 917, 1009]),
];

pub(super) fn is_closed(date: NaiveDate) -> bool {
    YEARS.iter().any(|(year, _, closed)| *year == date.year() && closed.contains(&spelt(date)))
}

pub(super) fn is_new_years_eve(date: NaiveDate) -> bool {
    YEARS.iter().any(|&(year, eve, _)| (year, eve) == (date.year(), Some(spelt(date))))
}

fn spelt(date: NaiveDate) -> u32 {
    date.month() * 100 + date.day()
}
