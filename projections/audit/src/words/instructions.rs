//! Programs and their instructions in words.

use rickbrain_events::{
    Answered, Consulted, Declared, Directive, DropReason, EntryDropped, EntryPlan, Instruction,
    Level, Price, Size, counted,
};

pub(super) fn declared(Declared { strategy, charts, params }: &Declared) -> String {
    let charts =
        charts.iter().map(|need| counted(need.history, &format!("{} bar", need.timeframe)));
    format!(
        "Strategy {strategy} starts on {}, with {params:.300}",
        charts.collect::<Vec<_>>().join(" and ")
    )
}

pub(super) fn consulted(Consulted { strategy, time, bars }: &Consulted) -> String {
    match bars.as_slice() {
        [bar] => format!(
            "Bar {} {} closed at {} (open {}, high {}, low {}), and is put to {strategy}",
            bar.symbol, bar.timeframe, bar.close, bar.open, bar.high, bar.low
        ),
        _ => format!("{} closed at {time}, and are put to {strategy}", counted(bars.len(), "bar")),
    }
}

pub(super) fn answered(answered: &Answered) -> String {
    let notes = answered
        .notes
        .iter()
        .map(|(symbol, values)| format!("; it notes {values:.500} on {symbol}"));
    let count = counted(answered.instructions.len(), "instruction");
    format!("Strategy {} answers with {count}{}", answered.strategy, notes.collect::<String>())
}

pub(super) fn instruction(
    &Instruction { strategy, symbol, directive, .. }: &Instruction,
) -> String {
    let what = match directive {
        Directive::Buy(plan) | Directive::Sell(plan) => {
            format!("{} {symbol} {}", directive.verb(), plan_in_words(&plan))
        }
        Directive::Close { fraction } => {
            format!("close {:.0}% of {symbol}", fraction.to_f64() * 100.0)
        }
        Directive::Move { stop, target } => {
            let levels = [("stop", stop), ("target", target)].into_iter();
            let levels = levels.filter_map(|(name, level)| Some(format!("{name} to {}", level?)));
            format!("move the {symbol} {}", levels.collect::<Vec<_>>().join(" and the "))
        }
        Directive::Cancel => format!("cancel the waiting entry in {symbol}"),
    };
    format!("Instruction from {strategy}: {what}")
}

pub fn plan_in_words(plan: &EntryPlan) -> String {
    let at = match plan.level {
        None => "at market".to_owned(),
        Some(Level::Limit(price)) => format!("at {price} or better"),
        Some(Level::Trigger(price)) => format!("once through {price}"),
    };
    let size = match plan.size {
        None => String::new(),
        Some(Size::Lots(lots)) => format!(", {} at most", counted(lots, "lot")),
        Some(Size::RiskPct(share)) => format!(", risking {:.2}% at most", share.to_f64() * 100.0),
    };
    let expires = plan.expires.map(|time| format!(", until {time}")).unwrap_or_default();
    let tag = plan.tag.map(|tag| format!(", tagged {tag}")).unwrap_or_default();
    format!("{at}, stop {}{}{size}{expires}{tag}", plan.stop, and_target(plan.target))
}

pub fn and_target(target: Option<Price>) -> String {
    target.map(|target| format!(", target {target}")).unwrap_or_default()
}

pub(super) fn dropped(dropped: &EntryDropped) -> String {
    format!("The waiting entry in {} is dropped: {}", dropped.symbol, drop_in_words(dropped.reason))
}

pub fn drop_in_words(reason: DropReason) -> &'static str {
    match reason {
        DropReason::Cancelled => "its strategy cancelled it",
        DropReason::Replaced => "a new entry replaced it",
        DropReason::Expired => "it expired",
        DropReason::Halted => "entries were halted",
        DropReason::Suspended => "its strategy was suspended",
        DropReason::StopPassed => "price passed its stop",
        DropReason::NotListed => "strategies.yaml no longer lists it",
    }
}
