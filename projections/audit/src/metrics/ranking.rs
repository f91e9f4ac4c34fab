//! How well a score tells two kinds of case apart.

/// The area under the ROC curve: the chance that a true case scores above a false one, a tie
/// counting half. A coin has 0.5. `None` unless both kinds are there.
pub fn auc(cases: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (mut trues, mut falses, mut wins) = (0.0, 0.0, 0.0);
    for tied in cases.chunk_by(|left, right| left.0 == right.0) {
        let tied_trues = tied.iter().filter(|case| case.1).count() as f64;
        let tied_falses = tied.len() as f64 - tied_trues;
        wins += tied_trues * (falses + tied_falses / 2.0);
        trues += tied_trues;
        falses += tied_falses;
    }
    crate::metrics::finite(wins / (trues * falses))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_area_counts_ordered_pairs_and_half_of_each_tie() {
        assert_eq!(auc([(0.1, false), (0.4, false), (0.35, true), (0.8, true)]), Some(0.75));
        assert_eq!(auc([(1.0, false), (1.0, true), (0.0, false)]), Some(0.75));
        assert_eq!(auc([(1.0, false), (0.0, true)]), Some(0.0));
        assert_eq!(auc([(1.0, true), (0.0, true)]), None);
    }
}
