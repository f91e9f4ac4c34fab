//! Usual cells are read eight bytes at a time, and others digit by digit. The two must agree.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The first rows settle the decimal mark.
fn bars_with(cell: &str, volume: &str, mark: &str) -> Option<Vec<Bar>> {
    let sound = |time| format!("{time};1{mark}5;1{mark}5;1{mark}5;1{mark}5;1\n");
    let (header, first, second) =
        (BAR_HEADER.replace(',', ";"), sound(1_735_689_600), sound(1_735_689_900));
    let file = format!("{header}{first}{second}1735690200;{cell};{cell};{cell};{cell};{volume}\n");
    read(file).ok().map(|market| bars_of(&market).to_vec())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        cases: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_price_of_any_length_is_exact(whole in 0..9_u32, fraction in 0..9_usize, digits: [u64; 2]) {
        let whole = digits[0] % 10_u64.pow(whole + 1) + 1;
        let text = format!("{whole}.{}", &format!("{:020}", digits[1])[20 - fraction..]);
        let text = text.trim_end_matches('.');
        for mark in [".", ","] {
            let cell = text.replace('.', mark);
            let bar = bars_with(&cell, &cell, mark).unwrap()[2];
            prop_assert_eq!((bar.close, bar.volume.raw()), (price(text), price(text).raw()));
        }
    }

    #[test]
    fn any_cell_reads_as_it_does_after_a_space(
        letters in prop::collection::vec(prop::sample::select(Vec::from_iter("0012345678999..,/:-eK é".chars())), 0..12),
    ) {
        let cell = String::from_iter(letters);
        let spaced = format!(" {cell}");
        prop_assert_eq!(bars_with(&cell, "1", "."), bars_with(&spaced, "1", "."));
        prop_assert_eq!(bars_with("2", &cell, "."), bars_with("2", &spaced, "."));
    }
}
