//! Each symbol's last quote, volatility, returns and contract terms.

use rickbrain_config::{Config, InForce, Valuation};
use rickbrain_events::{
    Bar, BarClosed, BySymbol, Factor, Lots, Money, Price, Quality, Refusal, Side, Span, Symbol,
    Tick, Timeframe, Timestamp,
};
use rickbrain_indicators::{Atr, Candle};
use rickbrain_signals::Atrs;
use serde::{Deserialize, Serialize};

use crate::state::breaks::Breaks;
use crate::state::correlations::{Correlations, Returns};
use crate::state::daily_range::DailyRange;
use crate::state::outlook::Outlook;
use crate::state::volatility::Volatility;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Instruments {
    all: BySymbol<Instrument>,
    #[serde(skip)]
    correlations: Correlations,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Instrument {
    pub(crate) symbol: Symbol,
    pub(crate) quote: Option<Tick>,
    pub(crate) quoted_at: Timestamp,
    pub(crate) quality: Option<Quality>,
    /// Where its quotes are made up from bars.
    pub(crate) path: Option<Path>,

    /// Kept up only while the symbol is held or being entered.
    pub(crate) outlook: Option<Outlook>,
    /// How many it has had.
    pub(crate) outlook_edition: u64,
    pub(crate) breaks: Option<Breaks>,
    /// It is watched because it is held, and is not to be opened.
    pub(crate) is_added: bool,
    pub(crate) daily: DailyRange,
    pub(crate) volatility: Volatility,
    atr_h1: Atr,
    atr_h4: Atr,
    last_hour: Option<(Timestamp, Price)>,
    hourly_returns: Returns,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Path {
    /// When the bar that is being played opened. None between two.
    opened_at: Option<Timestamp>,
    pub(crate) is_coarse: bool,
}

/// Everything needed to price and size a symbol now.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) valuation: Valuation<'a>,
    pub(crate) quote: Tick,
    /// When the quote came.
    pub(crate) quoted_at: Timestamp,
    pub(crate) tick_size: Price,
    pub(crate) stops_level: Price,
    pub(crate) volume_min: Lots,
    pub(crate) volume_step: Lots,
    pub(crate) volume_max: Lots,
}

impl Instruments {
    #[inline(always)]
    pub(crate) fn get(&self, symbol: Symbol) -> Option<&Instrument> {
        self.all.get(symbol)
    }

    pub(crate) fn get_mut(&mut self, symbol: Symbol) -> Option<&mut Instrument> {
        self.all.get_mut(symbol)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Instrument> {
        self.all.values()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Instrument> {
        self.all.values_mut()
    }

    #[inline(always)]
    pub(crate) fn open(&mut self, symbol: Symbol) -> &mut Instrument {
        self.all.get_or_insert_with(symbol, || Instrument {
            symbol,
            quote: None,
            quoted_at: Timestamp::EPOCH,
            outlook: None,
            outlook_edition: 0,
            breaks: None,
            is_added: false,
            daily: DailyRange::default(),
            volatility: Volatility::default(),
            quality: None,
            path: None,
            atr_h1: Atr::default(),
            atr_h4: Atr::default(),
            last_hour: None,
            hourly_returns: Returns::default(),
        })
    }

    #[inline(always)]
    pub(crate) fn terms<'a>(
        &self,
        symbol: Symbol,
        config: &'a Config,
    ) -> Result<Terms<'a>, Refusal> {
        let instrument = self.get(symbol).and_then(|one| Some((one.quote?, one.quoted_at)));
        let Some((quote, quoted_at)) = instrument else {
            return Err(config.spec(symbol).map_or(Refusal::UnknownSymbol, |_| Refusal::NoQuote));
        };
        let valuation = config.valuation(symbol, |pair| Some(self.get(pair)?.quote?.bid))?;
        let spec = valuation.spec;
        Ok(Terms {
            valuation,
            quote,
            quoted_at,
            tick_size: spec.tick_size(),
            stops_level: spec.stops_level,
            volume_min: spec.volume_min,
            volume_step: spec.volume_step,
            volume_max: spec.volume_max,
        })
    }

    /// Whether two symbols are one bet: with the correlation, if that is why.
    pub(crate) fn link(
        &self,
        (left, left_side): (Symbol, Side),
        (right, right_side): (Symbol, Side),
        config: &Config,
    ) -> Option<Option<f64>> {
        let rules = &config.rules;
        let mut groups = rules.correlation_groups.iter();
        let grouped = groups.any(|group| group.contains(&left) && group.contains(&right));
        // A long and a short lose together where the two symbols move apart.
        let strength = |value: f64| if left_side == right_side { value } else { value.abs() };
        let measure = || {
            self.correlation(left, right).filter(|&value| strength(value) > rules.correlation_max)
        };
        let sketch = |symbol| Some(&self.get(symbol)?.hourly_returns.sketch);
        let are_apart = (sketch(left).zip(sketch(right)))
            .is_some_and(|(left, right)| left.is_within(right, rules.correlation_max));
        debug_assert!(!are_apart || measure().is_none());
        let measured = if are_apart { None } else { measure() };
        (grouped || measured.is_some()).then_some(measured)
    }

    /// Of hourly returns, over the hours that both symbols traded.
    pub(crate) fn correlation(&self, left: Symbol, right: Symbol) -> Option<f64> {
        let indices = [self.all.index_of(left)?, self.all.index_of(right)?];
        self.correlations.of(indices.map(|index| (index, &self.all[index].hourly_returns)))
    }
}

impl Instrument {
    /// A tick that arrives out of order must not take the price back in time. Nor must one with
    /// a wrong date freeze it, and blind the kill switch, until that date comes.
    #[inline(always)]
    pub(crate) fn take_quote(&mut self, tick: &Tick, now: Timestamp) {
        if self.quote.as_ref().is_none_or(|last| last.time <= tick.time || last.time > now) {
            (self.quote, self.quoted_at) = (Some(*tick), now);
        }
    }

    #[inline(always)]
    pub(crate) fn look_ahead(
        &mut self,
        now: Timestamp,
        minds_pauses: bool,
        config: &InForce,
    ) -> Outlook {
        let known = self.outlook.filter(|known| known.holds(now, minds_pauses));
        known.unwrap_or_else(|| {
            let outlook = Outlook::of(self.learn_breaks(now, config), now, minds_pauses, config);
            self.outlook_edition += 1;
            *self.outlook.insert(outlook)
        })
    }

    pub(crate) fn learn_breaks(&mut self, now: Timestamp, config: &Config) -> &Breaks {
        self.breaks.take_if(|known| !known.hold(now));
        self.breaks.get_or_insert_with(|| Breaks::of(self.symbol, now, config))
    }

    /// Its terms or its hours may have changed.
    pub(crate) fn forget_outlook(&mut self) {
        (self.outlook, self.breaks) = (None, None);
    }

    #[inline]
    pub(crate) fn close_bar(&mut self, closed: &BarClosed, config: &Config) {
        if closed.bar.timeframe != Timeframe::M5 {
            return self.close_longer_bar(&closed.bar, config);
        }
        self.quality = Some(closed.quality);
        self.daily.take(&closed.bar, config.rules.server_zone);
    }

    fn close_longer_bar(&mut self, bar: &Bar, config: &Config) {
        match bar.timeframe {
            Timeframe::H4 => self.atr_h4.update(&Candle::from(bar)),
            _ => {
                self.atr_h1.update(&Candle::from(bar));
                self.take_return(bar.time, bar, config);
            }
        }
    }

    #[inline]
    pub(crate) fn follow_path(&mut self, quote: &Tick) {
        // Until a bar shows its length, it is taken for a long one.
        let path = self.path.get_or_insert(Path { opened_at: None, is_coarse: true });
        path.opened_at.get_or_insert(quote.time);
    }

    /// Says whether its bars are played as quotes.
    #[inline(always)]
    pub(crate) fn end_path(&mut self, bar: &Bar) -> bool {
        let ended = Path { opened_at: None, is_coarse: bar.timeframe.is_coarse() };
        self.path.as_mut().map(|path| *path = ended).is_some()
    }

    /// A coarse bar makes no M5 bars, so it stands in for them.
    pub(crate) fn take_bar(&mut self, bar: &Bar, config: &Config) {
        if !bar.timeframe.is_coarse() {
            return;
        }
        self.daily.take(bar, config.rules.server_zone);
        if bar.timeframe >= Timeframe::H1 {
            self.take_return(bar.time, bar, config);
        } else if bar.end().floor_to(Span::hours(1)) == bar.end() {
            self.take_return(bar.end() - Span::hours(1), bar, config);
        }
    }

    fn take_return(&mut self, from: Timestamp, last: &Bar, config: &Config) {
        self.volatility.take(last);
        let before = self.last_hour.replace((last.end(), last.close));
        // A return across a break covers other hours than another symbol's would.
        let hour = (before.filter(|&(end, _)| end == from))
            .map(|(_, close)| (from, libm::log(last.close.to_f64() / close.to_f64())));
        self.hourly_returns.take(hour, last.end() - Span::days(config.rules.correlation_days));
    }

    /// Whether what was decided at `time` must wait for the next bar's open. Inside a coarse bar the
    /// standing quote is hours old, and a fill at it would know the future.
    #[inline]
    pub(crate) fn awaits_open(&self, time: Timestamp) -> bool {
        self.path
            .is_some_and(|path| path.opened_at.is_none_or(|open| path.is_coarse && open < time))
    }

    pub(crate) fn atr_h1(&self) -> Option<Price> {
        self.atr_h1.value().map(Price::from_f64)
    }

    pub(crate) fn atrs(&self) -> Option<Atrs> {
        Some(Atrs { h1: self.atr_h1()?, h4: Price::from_f64(self.atr_h4.value()?) })
    }
}

impl Terms<'_> {
    /// The lot value to size by: the larger of the broker's two figures, and none if either is 0.
    pub(crate) fn cautious_lot_value(&self, config: &Config) -> Result<Factor, Refusal> {
        let stated = config.word(self.quote.symbol).and_then(|word| word.specified);
        let Some(stated) = stated else { return Ok(self.valuation.lot_value) };
        let [by_tick, by_profit] =
            [stated.tick_value, stated.tick_profit].map(|value| stated.per_price(value));
        let usable = by_tick.is_positive() && by_profit.is_positive();
        usable.then_some(by_tick.max(by_profit)).ok_or(Refusal::NoTickValue)
    }

    /// With one more spread for slippage.
    pub(crate) fn closing_cost(&self, volume: Lots) -> Money {
        let (valuation, Tick { bid, ask, .. }) = (self.valuation, self.quote);
        valuation.commission(bid, volume) + valuation.amount(ask - bid, volume)
    }

    /// The tightest stop that the broker takes at this quote.
    pub(crate) fn tightest_stop(&self, side: Side) -> Price {
        let least = side.signed(self.stops_level.max(self.tick_size));
        side.round_back(side.exit_price(&self.quote) - least, self.tick_size)
    }

    pub(crate) fn takes_target(&self, side: Side, target: Price) -> bool {
        side.gain(side.exit_price(&self.quote), target) >= self.stops_level.max(self.tick_size)
    }
}
