//! Fewer points, the same picture.

/// At most about `most` of the points, in order: of each run of them the lowest, the highest and
/// the last. So no spike is lost, and each point that is left is a true one.
pub(crate) fn keeping_extremes<T: Copy>(
    points: &[T],
    most: usize,
    low_and_high: impl Fn(&T) -> (f64, f64),
) -> Vec<T> {
    let [first, rest @ ..] = points else { return Vec::new() };
    if points.len() <= most {
        return points.to_vec();
    }
    let mut kept = vec![*first];
    for run in rest.chunks((3 * rest.len()).div_ceil(most)) {
        let (mut lowest, mut highest) = ((0, f64::INFINITY), (0, f64::NEG_INFINITY));
        for (index, (low, high)) in run.iter().map(&low_and_high).enumerate() {
            lowest = if low < lowest.1 { (index, low) } else { lowest };
            highest = if high > highest.1 { (index, high) } else { highest };
        }
        let mut chosen = [lowest.0, highest.0, run.len() - 1];
        chosen.sort_unstable();
        kept.extend(chosen.chunk_by(|a, b| a == b).map(|same| run[same[0]]));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_shrinks_and_keeps_its_spikes_and_ends() {
        let height = |index| match index {
            123_456 => 0,
            123_457 => 2_000,
            _ => 900 + index * 37 % 200,
        };
        let points: Vec<(i32, i32)> = (0..500_000).map(|index| (index, height(index))).collect();
        let kept = keeping_extremes(&points, 1_500, |one| (one.1.into(), one.1.into()));
        assert!(kept.len() <= 1_501, "{}", kept.len());
        assert!(kept.contains(&(123_456, 0)) && kept.contains(&(123_457, 2_000)));
        assert_eq!((kept.first(), kept.last()), (points.first(), points.last()));
        assert!(kept.is_sorted_by(|a, b| a.0 < b.0));
    }
}
