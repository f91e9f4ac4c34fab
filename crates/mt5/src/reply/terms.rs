//! A symbol as the broker describes it, from MQL5's units into ours.

use rickbrain_config::{SWAP_YEAR_DAYS, Word};
use rickbrain_events::{
    CommissionPaid, Currency, Factor, LeverageTier, Lots, Money, Price, SwapRates, SymbolDescribed,
    SymbolSpecified, TradingSession,
};

use super::market::price;
use crate::fields::{Fields, Malformed};

const DAY_MINUTES: u32 = 1_440;
/// `SYMBOL_ORDER_MARKET` and `SYMBOL_ORDER_SL`.
const MARKET_WITH_STOP: u32 = 1 | 16;
/// `SYMBOL_ORDER_TP`.
const TARGET: u32 = 32;
/// Margin comes to the cent, which says too little of a smaller one.
const MARGIN_TELLING_MIN: f64 = 10.0;
/// A smaller fall in leverage is rounding, and no tier.
const TIER_STEP: f64 = 0.98;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Terms {
    pub(crate) specified: SymbolSpecified,
    /// None from a terminal that is still starting, and states blanks.
    pub(crate) described: Option<SymbolDescribed>,
    /// `SYMBOL_FILLING_MODE` and `SYMBOL_TRADE_EXEMODE`.
    filling: u8,
    execution: u8,
    pub(crate) takes_targets: bool,
    pub(crate) bid: Price,
    pub(crate) ask: Price,
}

impl Terms {
    pub(crate) fn word(&self) -> Word {
        Word::new(Some(self.specified), self.described.clone())
    }

    pub(crate) fn allows_buying(&self) -> bool {
        self.described.as_ref().is_some_and(|symbol| symbol.opens_longs)
    }

    pub(crate) fn allows_selling(&self) -> bool {
        self.described.as_ref().is_some_and(|symbol| symbol.opens_shorts)
    }

    pub(crate) fn execution_name(&self) -> &'static str {
        let names = ["request", "instant", "market", "exchange"];
        names.get(usize::from(self.execution)).unwrap_or(&"unknown")
    }

    pub(crate) fn filling_name(&self) -> &'static str {
        ["RETURN", "FOK", "IOC", "FOK or IOC"][usize::from(self.filling % 4)]
    }
}

/// What turns an amount into a share of a lot's value, or into points.
#[derive(Clone, Copy)]
struct Lot {
    contract: f64,
    point: f64,
    price: f64,
    /// In the account's currency, as price rises by one.
    value: f64,
}

fn number(row: &mut Fields<'_>) -> Result<f64, Malformed> {
    row.figure(Factor::from_raw).map(Factor::to_f64)
}

fn currency(row: &mut Fields<'_>) -> Result<Option<Currency>, Malformed> {
    let is_code = |code: &String| code.bytes().all(|letter| letter.is_ascii_uppercase());
    Ok(Some(row.text()?.to_ascii_uppercase()).filter(is_code).and_then(|code| code.parse().ok()))
}

pub(super) fn terms<'a>(
    mut head: Fields<'_>,
    rows: impl Iterator<Item = Fields<'a>>,
) -> Result<Terms, Malformed> {
    let head = &mut head;
    let (symbol, digits, tick_size) = (head.symbol()?, head.parse::<u32>()?, price(head)?);
    let contract_size = head.figure(Factor::from_raw)?;
    let mut lots = || head.figure(Lots::from_raw);
    let (volume_min, volume_step, volume_max) = (lots()?, lots()?, lots()?);
    let (stops_level, filling, execution) = (price(head)?, head.parse()?, head.parse()?);
    let (trade_mode, profit_currency, swap_mode) = (head.parse()?, currency(head)?, head.text()?);
    let (swap_long, triple_day) = (number(head)?, head.parse()?);
    let (tick_value, tick_profit) = (head.figure(Money::from_raw)?, head.figure(Money::from_raw)?);
    let (margin_per_lot, bid, ask) = (number(head)?, price(head)?, price(head)?);
    let (base_currency, margin_currency, calc_mode) =
        (currency(head)?, currency(head)?, head.text()?);
    let swap_short = number(head)?;
    let factors: Vec<f64> = (0..7).map(|_| number(head)).collect::<Result<_, _>>()?;
    let (volume_limit, freeze_level) = (head.figure(Lots::from_raw)?, price(head)?);
    let (order_mode, margins) = (head.parse::<u32>()?, head.text()?);
    let (charged, charged_lots, turnover) = (number(head)?, number(head)?, number(head)?);
    let sessions: Vec<_> = rows.map(sessions).collect::<Result<_, _>>()?;

    let specified = SymbolSpecified {
        symbol,
        tick_size,
        volume_min,
        volume_step,
        volume_max,
        stops_level,
        tick_value,
        tick_profit,
    };
    let lot = Lot {
        contract: contract_size.to_f64(),
        point: Price::new(1, digits.min(8)).to_f64(),
        price: ask.to_f64(),
        value: specified.per_price(tick_profit).to_f64(),
    };
    let swap_mode = match swap_mode.trim_start_matches("SYMBOL_SWAP_MODE_") {
        "CURRENCY_SYMBOL" if base_currency == profit_currency => "CURRENCY_PROFIT",
        "CURRENCY_MARGIN" if margin_currency == profit_currency => "CURRENCY_PROFIT",
        "CURRENCY_MARGIN" if margin_currency == base_currency => "CURRENCY_SYMBOL",
        mode => mode,
    };
    // Some brokers charge it apart from the deals, so none there does not mean none at all.
    let is_charged = charged > 0.0 && charged_lots > 0.0 && turnover * lot.value > 0.0;
    let commission = is_charged.then(|| CommissionPaid {
        per_lot: Money::from_f64(charged / charged_lots),
        share: Factor::from_f64(charged / (turnover * lot.value)),
    });
    // No bit at all is a terminal that does not say. Trade mode 4 has no restriction.
    let [takes_stops, takes_targets] =
        [MARKET_WITH_STOP, TARGET].map(|bits| order_mode == 0 || order_mode & bits == bits);
    let described = |profit_currency| SymbolDescribed {
        symbol,
        digits: digits.min(8),
        contract_size,
        profit_currency,
        base_currency: base_currency.filter(|&base| base != profit_currency),
        is_pair: calc_mode.starts_with("SYMBOL_CALC_MODE_FOREX"),
        leverage: leverage(&margins, margin_per_lot, lot),
        volume_limit: Some(volume_limit).filter(|limit| limit.is_positive()),
        freeze_level,
        opens_longs: matches!(trade_mode, 1_u8 | 4) && takes_stops,
        opens_shorts: matches!(trade_mode, 2 | 4) && takes_stops,
        swap: swap(swap_mode, [swap_long, swap_short], lot),
        swap_nights: swap_nights(&factors, triple_day),
        commission,
        sessions: sessions.concat(),
    };
    let described = profit_currency.filter(|_| contract_size.is_positive()).map(described);
    Ok(Terms { specified, described, filling, execution, takes_targets, bid, ask })
}

/// MQL5 counts days from Sunday. A session may run over midnight, and is then two.
fn sessions(mut row: Fields<'_>) -> Result<Vec<TradingSession>, Malformed> {
    let (day, opens, closes): (u8, u32, u32) = (row.parse()?, row.parse()?, row.parse()?);
    let (opens, closes) = (opens.div_ceil(60), closes.div_ceil(60));
    let closes = if closes < opens { closes + DAY_MINUTES } else { closes };
    let part = |later: u8| {
        let of_day = |minute: u32| {
            minute.saturating_sub(DAY_MINUTES * u32::from(later)).min(DAY_MINUTES) as u16
        };
        let day = (day % 7 + 6 + later) % 7;
        TradingSession { day, opens_minute: of_day(opens), closes_minute: of_day(closes) }
    };
    Ok([0, 1].map(part).into_iter().filter(|one| one.opens_minute < one.closes_minute).collect())
}

fn swap(mode: &str, sides: [f64; 2], lot: Lot) -> Option<SwapRates> {
    let (scale, is_yearly) = match mode {
        "DISABLED" => (0.0, true),
        "INTEREST_CURRENT" | "INTEREST_OPEN" => (0.01, true),
        "POINTS" | "REOPEN_CURRENT" | "REOPEN_BID" => (1.0, false),
        "CURRENCY_SYMBOL" => (SWAP_YEAR_DAYS.to_f64() / lot.contract, true),
        "CURRENCY_PROFIT" => (1.0 / (lot.contract * lot.point), false),
        "CURRENCY_DEPOSIT" => (1.0 / (lot.value * lot.point), false),
        _ => return None,
    };
    let [long, short] = sides.map(|rate| Factor::from_f64(rate * scale));
    let rates = if is_yearly {
        SwapRates::Yearly { long, short }
    } else {
        SwapRates::Points { long, short }
    };
    scale.is_finite().then_some(rates)
}

/// A server that states no factors has only its triple day, and no swap at weekends.
fn swap_nights(from_sunday: &[f64], triple_day: usize) -> [u8; 7] {
    let is_stated = from_sunday.iter().any(|&factor| factor > 0.0);
    [1, 2, 3, 4, 5, 6, 0].map(|day| match from_sunday.get(day) {
        Some(factor) if is_stated => factor.ceil() as u8,
        _ if day == triple_day => 3,
        _ => u8::from((1..=5).contains(&day)),
    })
}

/// A size between two that the terminal worked out takes the leverage of the larger.
fn leverage(margins: &str, margin_per_lot: f64, lot: Lot) -> Vec<LeverageTier> {
    let rung = |text: &str| {
        let (volume, margin) = text.split_once(':')?;
        volume.parse::<f64>().ok().zip(margin.parse::<f64>().ok())
    };
    let mut rungs: Vec<_> = margins.split(',').filter_map(rung).collect();
    rungs.retain(|&(_, margin)| margin >= MARGIN_TELLING_MIN);
    rungs.extend(rungs.is_empty().then_some((1.0, margin_per_lot)));
    let (mut tiers, mut above_lots) = (Vec::<LeverageTier>::new(), Lots::ZERO);
    for (volume, margin) in rungs {
        // The margin was worked out at a slightly other rate than the tick's value.
        let ratio =
            format!("{:.2e}", volume * lot.price * lot.value / margin).parse().unwrap_or(0.0);
        let is_lower = tiers.last().is_none_or(|last| ratio < last.leverage.to_f64() * TIER_STEP);
        if f64::is_normal(ratio) && ratio > 0.0 && is_lower {
            let leverage = Factor::from_f64(ratio.clamp(0.1, 5_000.0));
            tiers.push(LeverageTier { above_lots, leverage });
        }
        above_lots = Lots::from_f64(volume);
    }
    tiers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fields::rows;

    /// USDJPY at 160 on an account in euros, which are worth 200 yen.
    fn usdjpy(changes: &[(&str, &str)]) -> SymbolDescribed {
        let line = "USDJPY 3 0.001 100000 0.01 0.01 100 0 2 2 4 JPY SYMBOL_SWAP_MODE_POINTS 8 3 0.5 0.5 \
            2666.67 159.99 160 USD USD SYMBOL_CALC_MODE_FOREX -16 0 1 1 3 1 1 0 0 0 127 % 0 0 0";
        let line =
            changes.iter().fold(line.to_owned(), |line, (old, new)| line.replacen(old, new, 1));
        let (head, rows) = rows(&line);
        terms(head, rows).unwrap().described.unwrap()
    }

    #[test]
    fn every_swap_mode_comes_to_points_or_a_yearly_share() {
        let [points, yearly] = [false, true].map(|is_yearly| {
            move |long: &str, short: &str| {
                let (long, short) = (long.parse().unwrap(), short.parse().unwrap());
                Some(match is_yearly {
                    true => SwapRates::Yearly { long, short },
                    false => SwapRates::Points { long, short },
                })
            }
        });
        for (mode, rates) in [
            ("POINTS", points("8", "-16")),
            ("REOPEN_BID", points("8", "-16")),
            ("DISABLED", yearly("0", "0")),
            ("INTEREST_OPEN", yearly("0.08", "-0.16")),
            // 8 dollars a night on 100,000.
            ("CURRENCY_SYMBOL", yearly("0.0288", "-0.0576")),
            ("CURRENCY_MARGIN", yearly("0.0288", "-0.0576")),
            // A point is 100 yen, or half a euro.
            ("CURRENCY_PROFIT", points("0.08", "-0.16")),
            ("CURRENCY_DEPOSIT", points("16", "-32")),
            ("OF_A_LATER_BUILD", None),
        ] {
            assert_eq!(usdjpy(&[("POINTS", mode)]).swap, rates, "{mode}");
        }
    }

    #[test]
    fn nights_are_the_factors_or_else_follow_from_the_triple_day() {
        let nights = |factors| usdjpy(&[("0 1 1 3 1 1 0", factors)]).swap_nights;
        assert_eq!(nights("1 1 1 1 1 3 1"), [1, 1, 1, 1, 3, 1, 1]);
        assert_eq!(nights("0 0 0 0 0 0 0"), [1, 1, 3, 1, 1, 0, 0]);
    }

    #[test]
    fn leverage_falls_from_the_last_size_that_still_had_the_higher() {
        let tiers = |margins| {
            let tiers = usdjpy(&[("%", margins)]).leverage;
            tiers
                .iter()
                .map(|tier| (tier.above_lots.to_f64(), tier.leverage.to_f64()))
                .collect::<Vec<_>>()
        };
        assert_eq!(tiers("%"), [(0.0, 30.0)]);
        assert_eq!(tiers("5:13340,10:26666.67,20:106666.67"), [(0.0, 30.0), (10.0, 15.0)]);
        assert_eq!(usdjpy(&[("2666.67", "0")]).leverage, []);
    }

    #[test]
    fn a_session_over_midnight_is_two() {
        let sessions = usdjpy(&[("% 0 0 0", "% 0 0 0;0 79200 90000;5 300 86399")]).sessions;
        let found = sessions.iter().map(|one| (one.day, one.opens_minute, one.closes_minute));
        assert_eq!(found.collect::<Vec<_>>(), [(6, 1_320, 1_440), (0, 0, 60), (4, 5, 1_440)]);
    }

    #[test]
    fn commission_is_known_only_from_deals_that_paid_some() {
        let paid = usdjpy(&[("% 0 0 0", "% 8 4 640")]).commission.unwrap();
        assert_eq!((paid.per_lot, paid.share), (Money::new(2, 0), Factor::new(25, 6)));
        assert_eq!(usdjpy(&[("% 0 0 0", "% 0 4 640")]).commission, None);
    }
}
