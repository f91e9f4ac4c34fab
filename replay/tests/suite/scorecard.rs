//! The paper-trading scorecard, on a short backtest.

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_market_data::Synthetic;
use rickbrain_replay::{Backtest, ScriptedSignal};

use rickbrain_lab::{Check, Mark, PaperLimits, PaperTrading};

/// Ten days on one symbol, with two signals.
fn traded() -> PaperTrading {
    let (symbol, start) = (Symbol::literal("BTCUSD"), Synthetic::START);
    let source =
        Synthetic::new(symbol, 1, start, Price::new(60_000, 0)).until(start + Span::days(10));
    let scripted = |(day, state)| ScriptedSignal::new(start + Span::days(day), symbol, state, 1.0);
    let mut backtest = Backtest::new(Config::parse(&Preset::DEFAULT.text()).unwrap(), vec![source]);
    backtest.signals =
        Some([(4, State::Long), (5, State::Flat), (8, State::Long)].map(scripted).into());
    let mut paper = PaperTrading::default();
    let observe = |step: &[Record]| {
        step.iter().try_for_each(|record| paper.observe(record))?;
        Ok(())
    };
    backtest.run(observe).unwrap();
    paper
}

#[test]
fn too_few_trades_is_neither_a_pass_nor_a_failure_and_names_a_date() {
    let card = traded().scorecard(&PaperLimits::default());
    assert!(!card.passed && card.checks.iter().all(|check| check.mark != Mark::Fail));
    // 98 more, at four in 30 days.
    assert_eq!(card.enough_trades_by, Some(Synthetic::START + Span::days(10 + 735)));
}

#[test]
fn each_limit_counts_once_there_are_enough_trades() {
    let (mut paper, enough) =
        (traded(), PaperLimits { days_min: 10, trades_min: 2, ..Default::default() });
    let lost = Event::Suspended(Suspended { strategy: Strategy::BRAIN, lagging: false });
    let id = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: 1 };
    paper.observe(&Record::root(id, Synthetic::START + Span::days(10), lost)).unwrap();
    let passing = |limits: PaperLimits| {
        let card = paper.scorecard(&limits);
        assert_eq!(card.enough_trades_by, None);
        card.checks.into_iter().filter(Check::passes).map(|check| check.name).collect::<Vec<_>>()
    };
    let strict = PaperLimits {
        drawdown_share_max: 0.0,
        false_signals_below: 0.0,
        sharpe_min: 99.0,
        ..enough
    };
    assert_eq!(passing(strict), ["Days", "Trades", "Daily loss hits"]);
    let lax = passing(PaperLimits { heartbeats_lost_max: 1, sharpe_min: -99.0, ..enough });
    assert!(
        ["Drawdown", "Heartbeats lost", "Sharpe ratio"]
            .iter()
            .all(|name| lax.contains(&name.to_string()))
    );
}
