//! What the log keeps of a run: enough to go on with it, make it again, and count its trials.

use std::sync::atomic::{AtomicUsize, Ordering};

use rickbrain_auth::approvals::Ledger;
use rickbrain_events::{Bar, Span};
use rickbrain_lab::EvidenceLimits;
use rickbrain_lab::Run;
use rickbrain_research::RunContents;
use rickbrain_research::*;

use crate::support::*;

/// Takes each trial as another machine would, alone and as text, and fails after `most`.
struct Remote {
    done: &'static AtomicUsize,
    most: usize,
}

impl Runner for Remote {
    fn run(&self, prices: &Prices, trials: &[&Trial], done: Done<'_>) -> Result<(), Error> {
        for (index, trial) in trials.iter().enumerate() {
            if self.done.load(Ordering::Relaxed) == self.most {
                return Err(Error::Failed("cut off".to_owned()));
            }
            let sent: Trial = serde_json::from_str(&serde_json::to_string(trial)?)?;
            assert_eq!(sent.digest(), trial.digest());
            AllCores.run(prices, &[&sent], &|_, outcome| {
                done(index, serde_json::from_str(&serde_json::to_string(&outcome)?)?)
            })?;
            self.done.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }
}

#[test]
fn a_run_that_was_cut_off_goes_on_from_its_record_and_comes_out_the_same() {
    static DONE: AtomicUsize = AtomicUsize::new(0);
    let (directory, prices) = (tempfile::tempdir().unwrap(), prices(bars(BTC, 6)));
    let study = study(&prices, sweep(&["risk_per_trade_pct=0.004..0.01:0.002"], 0.0));
    let open = |most| {
        let mut lab = lab(Some(Ledger::in_log(directory.path())));
        lab.runner = Box::new(Remote { done: &DONE, most });
        lab
    };
    assert!(open(3).conduct(&study, &prices).is_err());
    let mut lab = open(usize::MAX);
    let cut_off = lab.state().runs()[0].clone();
    assert!(cut_off.report().unwrap_err().to_string().contains("resume"));
    let run = lab.resume(&cut_off).unwrap();
    assert_eq!((run.id(), DONE.load(Ordering::Relaxed)), (cut_off.id(), 4));
    assert_eq!(serde_json::json!(run.report().unwrap()), report(&study, &prices));

    assert!(lab.reproduce(&run).unwrap().is_empty());
    assert_eq!(DONE.load(Ordering::Relaxed), 8);
    let finished = run
        .finished
        .clone()
        .map(|(at, report)| (at, report.replacen("\"trades\":", "\"trades\":1", 1)));
    assert!(!lab.reproduce(&Run { finished, ..run }).unwrap().is_empty());
}

#[test]
fn later_trials_on_the_same_days_deflate_an_earlier_run_even_from_a_trimmed_file() {
    let (mut lab, whole) = (lab(None), prices(bars(BTC, 18)));
    let run = lab.conduct(&study(&whole, sweep(&[], 0.4)), &whole).unwrap();
    let appraised = |lab: &Lab| appraise(lab, &run, &EvidenceLimits::default()).unwrap().unwrap();
    let alone = appraised(&lab);
    for others in [prices(bars(BTC, 4)), prices(bars(ETH, 4))] {
        lab.conduct(&study(&others, sweep(&["gate.awake_bars=1..3"], 0.0)), &others).unwrap();
    }
    let counted = appraised(&lab);
    assert_eq!((alone.trials_counted, counted.trials_counted), (1, 4));
    assert!(counted.deflated_sharpe < alone.deflated_sharpe && !counted.passed);
}

fn week_by_week() -> Plan {
    Plan::WalkForward(WalkForward {
        space: space(&[]),
        recipes: Vec::new(),
        train_days: 7,
        gap_days: 2,
        test_days: 7,
        random_runs: 0,
    })
}

#[test]
fn a_candidate_that_never_trades_fails_though_the_test_windows_traded() {
    let trades_itself = |bars: Vec<Bar>| {
        let (mut lab, prices) = (lab(None), prices(bars));
        let run = lab.conduct(&study(&prices, week_by_week()), &prices).unwrap();
        let found = serde_json::json!(run.report().unwrap());
        assert_ne!(found["evaluation"]["out_of_sample"]["score"]["trades"].as_u64().unwrap(), 0);
        let checks = appraise(&lab, &run, &EvidenceLimits::default()).unwrap().unwrap().checks;
        checks.iter().find(|one| one.name == "Trades of the candidate itself").unwrap().passes()
    };
    let mut market = bars(BTC, 23);
    assert!(trades_itself(market.clone()));
    let still = market[15 * 288].open;
    for bar in &mut market[15 * 288..] {
        (bar.open, bar.high, bar.low, bar.close) = (still, still, still, still);
    }
    assert!(!trades_itself(market));
}

#[test]
fn test_windows_follow_each_other_and_keep_their_distance_from_training() {
    let prices = prices(bars(BTC, 23));
    let found = report(&study(&prices, week_by_week()), &prices);
    let days = |from, to| {
        serde_json::json!(Period { from: START + Span::days(from), to: START + Span::days(to) })
    };
    let windows = found["windows"].as_array().unwrap();
    let periods: Vec<_> =
        windows.iter().map(|one| (one["train"].clone(), one["test"].clone())).collect();
    assert_eq!(periods, [(days(0, 7), days(9, 16)), (days(7, 14), days(16, 23))]);
    assert_eq!(found["evaluation"]["candidate"]["chosen_on"], days(16, 23));
    let growth =
        windows.iter().map(|one| 1.0 + one["out_of_sample"]["total_return"].as_f64().unwrap());
    let end = found["evaluation"]["curve"].as_array().unwrap().last().unwrap()[1].as_f64().unwrap();
    assert!((growth.product::<f64>() - end).abs() < 1e-12 && end != 1.0);
}
