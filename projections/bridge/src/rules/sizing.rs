//! How much of a proposal the account can take.

use rickbrain_config::Valuation;
use rickbrain_events::{
    Factor, Lots, Money, Price, Refusal, RiskApproved, Side, Size, SizeLimit, Strategy, Symbol,
    Tag, Timestamp,
};
use rickbrain_signals::Atrs;

use super::{gap, signals, standing, volatility};
use crate::Bridge;
use crate::state::instruments::Terms;

const CENT: Money = Money::new(1, 2);

/// An entry with everything settled but its size.
pub(super) struct Proposal {
    pub(super) strategy: Strategy,
    pub(super) side: Side,
    pub(super) stop: Price,
    pub(super) target: Option<Price>,
    pub(super) limit: Option<Price>,
    pub(super) tag: Option<Tag>,
    /// The share of equity that it may risk.
    pub(super) risk_fraction: Factor,
    pub(super) ceiling: Ceiling,
}

#[derive(Clone, Copy)]
pub(super) enum Ceiling {
    Signal { atrs: Atrs, is_kellys: bool },
    Instruction(Option<Size>),
}

pub(super) fn approve(
    bridge: &Bridge,
    proposal: &Proposal,
    terms: &Terms<'_>,
    multiplier: Option<Factor>,
    now: Timestamp,
) -> Result<Box<RiskApproved>, Refusal> {
    let Proposal { strategy, side, stop, target, limit, tag, risk_fraction, ceiling } = *proposal;
    let valuation =
        Valuation { lot_value: terms.cautious_lot_value(&bridge.config)?, ..terms.valuation };
    let terms = &Terms { valuation, ..*terms };
    let (equity, open_risk) = (bridge.guard.equity, bridge.open_risk()?);
    let loss_per_lot = loss_per_lot(terms, side, stop);

    let allowance = (bridge.config.rules.target_volatility_pct)
        .map(|target| volatility::allowance(bridge, target, proposal, terms, now))
        .transpose()?;
    let by_rule = match allowance {
        Some(allowance) => (SizeLimit::VolatilityShare, allowance.share),
        None => by_risk(bridge, proposal, terms, loss_per_lot),
    };
    let asked = match ceiling {
        Ceiling::Instruction(Some(Size::Lots(lots))) => Some(lots),
        Ceiling::Instruction(Some(Size::RiskPct(share))) => {
            Some((equity * share).buys(loss_per_lot))
        }
        Ceiling::Instruction(None) | Ceiling::Signal { .. } => None,
    };
    let own_caps = [
        (SizeLimit::Asked, asked),
        (by_rule.0, Some(by_rule.1)),
        (SizeLimit::AccountVolatility, allowance.map(|allowance| allowance.room)),
        (SizeLimit::LossAtStop, allowance.map(|_| (equity * risk_fraction).buys(loss_per_lot))),
        // One cap among the others, so no weights can raise a size or lift a limit.
        (SizeLimit::Allocator, multiplier.map(|share| by_rule.1 * share)),
    ];
    let caps = own_caps.into_iter().chain(account_caps(bridge, proposal, terms, open_risk));
    let caps = caps.filter_map(|(limit, lots)| Some((limit, lots?.max(Lots::ZERO))));
    let (limited_by, most) = caps.min_by_key(|&(_, lots)| lots).ok_or(Refusal::NoQuote)?;

    let stepped = most.floor_to(terms.volume_step);
    let planned =
        gap::Planned { side, stop, is_instructed: matches!(ceiling, Ceiling::Instruction(_)) };
    let by_gap =
        gap::most_to_open(bridge, terms, planned, stepped, now).filter(|&lots| lots < stepped);
    let (limited_by, most) = by_gap.map_or((limited_by, most), |lots| (SizeLimit::Gap, lots));
    let (volume, minimum) = (most.floor_to(terms.volume_step), terms.volume_min);
    if volume < minimum || !volume.is_positive() {
        return Err(Refusal::BelowMinimumLot { limited_by, volume: most, minimum });
    }
    let atrs = if let Ceiling::Signal { atrs, .. } = ceiling { Some(atrs) } else { None };
    Ok(Box::new(RiskApproved {
        symbol: terms.quote.symbol,
        strategy,
        side,
        volume,
        wanted: asked.unwrap_or(by_rule.1).floor_to(terms.volume_step),
        price: side.entry_price(&terms.quote),
        ask: terms.quote.ask,
        stop,
        target,
        limit,
        tag,
        atr_h1: atrs.map(|atrs| atrs.h1),
        atr_h4: atrs.map(|atrs| atrs.h4),
        equity,
        risk_fraction,
        risk: loss_per_lot.times(volume).ceil_to(CENT),
        headroom: (equity - open_risk - bridge.guard.kill_level()).to_cents(),
        limited_by,
        volatility: allowance.map(|allowance| allowance.volatility),
    }))
}

fn by_risk(
    bridge: &Bridge,
    proposal: &Proposal,
    terms: &Terms<'_>,
    loss_per_lot: Money,
) -> (SizeLimit, Lots) {
    let lots_at = |share| (bridge.guard.equity * share).buys(loss_per_lot);
    let wanted = lots_at(proposal.risk_fraction);
    match proposal.ceiling {
        // No edge, or too little for a lot. Only more trades can show that it is back.
        Ceiling::Signal { is_kellys: true, .. } if wanted < terms.volume_min => {
            let affordable = lots_at(bridge.config.risk_per_trade(proposal.strategy));
            (SizeLimit::NoEdge, terms.volume_min.min(affordable))
        }
        _ => (SizeLimit::RiskPerTrade, wanted),
    }
}

/// What binds the whole account, whoever asks.
fn account_caps(
    bridge: &Bridge,
    proposal: &Proposal,
    terms: &Terms<'_>,
    open_risk: Money,
) -> [(SizeLimit, Option<Lots>); 9] {
    let (rules, guard, valuation) = (&bridge.config.rules, &bridge.guard, terms.valuation);
    let (symbol, side, equity) = (terms.quote.symbol, proposal.side, guard.equity);
    let (price, loss_per_lot) =
        (side.entry_price(&terms.quote), loss_per_lot(terms, side, proposal.stop));
    // A trader's own stop may be so near that slipping in and out costs more than the stop does.
    let slipped = match proposal.ceiling {
        Ceiling::Instruction(_) => {
            valuation.amount(valuation.spec.slippage_at(price), Lots::new(2, 0))
        }
        Ceiling::Signal { .. } => Money::ZERO,
    };
    let headroom = |kill: Money| (equity - open_risk - kill - CENT).buys(loss_per_lot + slipped);
    let free_margin = equity * rules.max_margin_use_pct - bridge.margin_in_use();
    let risk_left = rules.max_total_open_risk_pct.map(|share| equity * share - open_risk);
    let usual = rules.max_size_vs_median.zip(bridge.track_record.median_size(symbol));
    let on_side = valuation.spec.volume_limit.map(|most| most - lots_on(bridge, symbol, side));
    [
        (SizeLimit::SymbolMaximum, Some(terms.volume_max)),
        (SizeLimit::SymbolMaximum, on_side),
        (SizeLimit::Margin, Some(valuation.lots_for_margin(price, free_margin))),
        (SizeLimit::OverallHeadroom, Some(headroom(guard.overall.kill))),
        (SizeLimit::DailyHeadroom, Some(headroom(guard.daily.kill))),
        (SizeLimit::OpenRisk, risk_left.map(|left| left.buys(loss_per_lot))),
        (SizeLimit::LotsPerDay, rules.max_lots_per_day.map(|most| most - lots_today(bridge))),
        (SizeLimit::UsualSize, usual.map(|(multiple, median)| median * multiple)),
        (SizeLimit::TargetMet, standing::only_days_missing(bridge).then_some(terms.volume_min)),
    ]
}

fn loss_per_lot(terms: &Terms<'_>, side: Side, stop: Price) -> Money {
    let (valuation, price) = (terms.valuation, side.entry_price(&terms.quote));
    valuation.amount(side.gain(stop, price), Lots::ONE)
        + valuation.commission(price, Lots::ONE)
        + valuation.commission(stop, Lots::ONE)
}

/// The headroom that a strategy's smallest signal needs. None if it cannot be sized yet.
pub(super) fn least_risk(bridge: &Bridge, strategy: Strategy, symbol: Symbol) -> Option<Money> {
    let (terms, exits) = (bridge.terms(symbol).ok()?, bridge.config.exits(strategy, symbol));
    let stop = signals::initial_stop(bridge, &exits, Side::Long, &terms)?;
    Some(loss_per_lot(&terms, Side::Long, stop).times(terms.volume_min) + CENT)
}

/// Other people's count too.
fn lots_on(bridge: &Bridge, symbol: Symbol, side: Side) -> Lots {
    let held = bridge.book.open_holdings().map(|open| ((open.symbol, open.side), open.volume()));
    let coming = bridge.reserved_entries().map(|one| ((one.symbol, one.side), one.volume));
    held.chain(coming).filter(|&(of, _)| of == (symbol, side)).map(|(_, volume)| volume).sum()
}

fn lots_today(bridge: &Bridge) -> Lots {
    let opened = bridge.guard.day.map(|day| bridge.ledger.day(day.date).lots_opened);
    opened.unwrap_or_default() + bridge.reserved_entries().map(|entry| entry.volume).sum()
}
