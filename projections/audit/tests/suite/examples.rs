//! Curves small enough to work out on paper.

use rickbrain_audit::metrics::Metrics;

const QUARTER_MS: i64 = 31_557_600_000 / 4;

fn quarterly(equities: &[f64]) -> Metrics {
    let curve: Vec<_> = (0..).map(|i| i * QUARTER_MS).zip(equities.iter().copied()).collect();
    Metrics::of(&curve, 4.0)
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64) {
    assert!(actual.is_some_and(|at| (at - expected).abs() < 1e-9), "{actual:?} is not {expected}");
}

#[test]
fn a_year_of_four_returns() {
    // Returns are 0.1, −0.2, 0.1, 0.2: their mean is 0.05 and their sample variance 0.03.
    let metrics = quarterly(&[100.0, 110.0, 88.0, 96.8, 116.16]);
    let deviation = 0.03_f64.sqrt();
    assert_near(metrics.total_return, 0.1616);
    assert_near(metrics.cagr, 0.1616);
    assert_near(metrics.max_drawdown, -0.2);
    assert_near(metrics.calmar, 0.808);
    assert_near(metrics.volatility, 2.0 * deviation);
    assert_near(metrics.sharpe, 2.0 * 0.05 / deviation);
    assert_near(metrics.sortino, 2.0 * 0.05 / 0.1);
    assert_near(metrics.skew, 4.0 / 6.0 * -0.012 / (0.03 * deviation));
    assert_near(metrics.excess_kurtosis, 20.0 / 6.0 * 0.004_425 / 0.000_9 - 13.5);
    assert_near(metrics.value_at_risk_95, 0.05 - 1.644_853_627 * deviation);
    assert_near(metrics.tail_ratio, 0.185 / 0.155);
}

#[test]
fn each_figure_waits_for_enough_returns() {
    let equities = [100.0, 90.0, 99.0, 95.0, 120.0];
    let defined = [2, 3, 4, 5].map(|points| {
        let metrics = quarterly(&equities[..points]);
        [metrics.cagr, metrics.sharpe, metrics.skew, metrics.excess_kurtosis]
            .iter()
            .flatten()
            .count()
    });
    assert_eq!(defined, [1, 2, 3, 4]);
}

#[test]
fn a_flat_curve_has_no_ratios() {
    let zero = Some(0.0);
    let expected = Metrics {
        total_return: zero,
        cagr: zero,
        max_drawdown: zero,
        volatility: zero,
        ..Metrics::default()
    };
    assert_eq!(quarterly(&[0.1; 9]), expected);
}

#[test]
fn rounding_in_steady_growth_is_not_risk() {
    let metrics = quarterly(&[100.0, 110.0, 121.0, 133.1, 146.41, 161.051]);
    assert_near(metrics.cagr, 0.4641);
    assert_eq!(metrics.volatility, Some(0.0));
    assert_eq!([metrics.sharpe, metrics.sortino, metrics.calmar, metrics.skew], [None; 4]);
}

#[test]
fn a_ruined_account_still_shows_its_loss() {
    let expected =
        Metrics { total_return: Some(-1.5), max_drawdown: Some(-1.25), ..Metrics::default() };
    assert_eq!(quarterly(&[100.0, 200.0, -50.0]), expected);
}

#[test]
fn unusable_curves_define_nothing() {
    for equities in [&[][..], &[100.0], &[0.0, 1.0], &[-1.0, 1.0], &[1.0, f64::NAN, 1.0]] {
        assert_eq!(quarterly(equities), Metrics::default());
    }
}

#[test]
fn growth_needs_time_to_pass() {
    for end_ms in [0, -1, i64::MIN] {
        assert_eq!(Metrics::of(&[(0, 2.0), (end_ms, 1.0)], 365.0).cagr, None);
    }
    assert_eq!(Metrics::of(&[(0, 1.0), (1, 2.0)], 365.0).cagr, None);
}
