//! The scientist's records in words.

use rickbrain_events::{
    Change, Decision, Forecast, Fusion, GateEvaluated, Objection, PositionsReported, Reading,
    Reasoning, Signal, State, Verdict, Wakefulness, counted,
};

pub(super) fn gate(gate: &GateEvaluated) -> String {
    let outcome = match gate.agents {
        Wakefulness::Woken => "Gate open",
        Wakefulness::StillAwake => "Gate shut, but the agents are still awake from a recent bar",
        Wakefulness::Managing => "Gate not needed while a position is open",
        Wakefulness::Asleep => "Gate shut",
    };
    format!(
        "{outcome}: entropy {}, ATRs from a swing {}, volatility against its mean {}",
        reading(gate.entropy, "above"),
        reading(gate.swing_distance, "at most"),
        reading(gate.expansion, "above"),
    )
}

pub(super) fn forecast(Forecast { danger, .. }: &Forecast) -> String {
    let outcome = if danger.passed { "open" } else { "shut" };
    format!("Learned gate {outcome}: danger of a sharp fall {}", reading(*danger, "at most"))
}

fn reading(Reading { value, limit, passed }: Reading, relation: &str) -> String {
    match value {
        None => "not known yet".to_owned(),
        Some(value) if passed => format!("{value:.2} ✓"),
        Some(value) => format!("{value:.2} ✗ (needs {relation} {limit})"),
    }
}

pub(super) fn verdict(verdict: &Verdict) -> String {
    let why = match verdict.reasoning {
        Reasoning::WarmingUp => "too little history".to_owned(),
        Reasoning::NoVolume => "the feed has no volume".to_owned(),
        Reasoning::Choppiness(value) => format!("H1 choppiness is {value:.1}; low is trending"),
        Reasoning::VerticalHorizontal(value) => format!("H1 VHF is {value:.2}; high is trending"),
        Reasoning::Regime(regime) => format!("the regime is {regime}"),
        Reasoning::Trend { adx, plus_di, minus_di, aroon_lead } => format!(
            "H1 +DI {plus_di:.1} against −DI {minus_di:.1}, ADX {adx:.1}, Aroon up − down {aroon_lead:.0}"
        ),
        Reasoning::VolumeFlow(flow) => {
            format!("net buying is {:+.1}% of recent volume", flow * 100.0)
        }
        Reasoning::Vix(vix) => format!("the VIX is {vix:.1}; low is calm"),
        Reasoning::NoContext => "it has no current context".to_owned(),
        Reasoning::Said(ref words) if words.trim().is_empty() => {
            "it says, with no reason".to_owned()
        }
        Reasoning::Said(ref words) => format!("it says \"{words}\""),
        Reasoning::Unanswered(error) => format!("{} ({error})", error.meaning()),
    };
    let Verdict { agent, weight, decision, confidence, .. } = verdict;
    match decision {
        Decision::Abstain => format!("Verdict of {agent}: abstains, as {why}"),
        _ if verdict.veto => format!("Verdict of {agent}: veto, as {why}"),
        _ => format!("Verdict of {agent}: {decision} {confidence:.2} (weight {weight}), as {why}"),
    }
}

pub(super) fn fusion(fusion: &Fusion) -> String {
    let wish = match fusion.objection {
        None => "state 1".to_owned(),
        Some(Objection::Veto(agent)) => format!("state 0, vetoed by {agent}"),
        Some(Objection::TooFewAnswers) => "state 0, as too few agents answered".to_owned(),
        Some(Objection::Regime(regime)) => format!("state 0, as the regime is {regime}"),
        Some(Objection::Entropy { value, limit }) => {
            format!("state 0, as entropy {value:.3} is short of {limit}")
        }
        Some(Objection::Score { limit }) => {
            format!("state 0, {:.3} short of {limit}", limit - fusion.score)
        }
        Some(Objection::Unanswered(error)) => format!("state 0, as {} ({error})", error.meaning()),
    };
    let change = match fusion.change {
        Change::None => "no change".to_owned(),
        Change::Confirming { bars, required } => format!("bar {bars} of {required} to confirm"),
        Change::CoolingDown { bars_left } => {
            format!("cooling down for {}", counted(bars_left, "more bar"))
        }
        Change::Frozen => "entries are frozen".to_owned(),
        Change::Confirmed => "confirmed".to_owned(),
    };
    let Fusion { score, phase, .. } = fusion;
    let level =
        fusion.first_score.map(|first| format!(" at level 2, after the agents' {first:.3},"));
    let is_shrunk =
        fusion.context_expired && (fusion.held, fusion.wanted) == (State::Flat, State::Long);
    let context = if is_shrunk { "; context has expired, which lowers the confidence" } else { "" };
    format!(
        "Fusion scores {score:.3}{} in {phase}: {wish}; {change}{context}",
        level.unwrap_or_default()
    )
}

pub(super) fn signal(signal: &Signal) -> String {
    let Signal { symbol, state, confidence, strategy, .. } = signal;
    let meaning = if *state == State::Long { "be long" } else { "let go of" };
    let alias =
        signal.alias.as_ref().map(|alias| format!(", known to it as {alias}")).unwrap_or_default();
    format!(
        "Signal {} from {strategy}: {meaning} {symbol}, confidence {confidence:.3}{alias}",
        state.digit()
    )
}

pub(super) fn report(report: &PositionsReported) -> String {
    let symbols: Vec<&str> = report.positions.iter().map(|(symbol, _)| symbol.as_str()).collect();
    let halted = if report.halted { "; halted" } else { "" };
    match symbols.as_slice() {
        _ if !report.connected => format!("Positions are unknown without the broker{halted}"),
        [] => format!("The brain has no position{halted}"),
        _ => format!("The brain has {}{halted}", symbols.join(", ")),
    }
}
