//! Which prices belong to which trades, where they have holes, and whether they fit the deals.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_config::{Config, Listing, Period, usual_name};
use rickbrain_events::{Factor, Price, Span, Symbol, Timestamp, counted};
use rickbrain_market_data::{Row, Source, walk};

use crate::statement::Fill;
use crate::{Error, Statement};

/// Brokers' hours differ, so a shorter silence in an open market is no hole.
const HOLE: Span = Span::hours(2);
/// No market is closed for longer.
const CLOSED_MAX: Span = Span::days(31);
/// How far outside its bar a deal may lie, as a share of its price: feeds differ.
const STRAY: Factor = Factor::new(1, 3);

/// The symbol whose spec a broker's spelling stands for: the config's own, or else the catalogue's.
pub fn known_as(config: &Config, symbol: Symbol) -> Option<Symbol> {
    let usual = usual_name(symbol);
    let own = config.spec(symbol).map(|_| symbol);
    own.or_else(|| config.symbols().find(|&other| usual_name(other) == usual))
        .or_else(|| Listing::resembling(symbol).map(|listing| listing.symbol))
}

/// The statement's symbols, as the config and the price files know them.
pub(crate) struct Markets {
    /// With a spec for each that can have one.
    pub(crate) config: Config,
    known: BTreeMap<Symbol, Symbol>,
    priced: BTreeMap<Symbol, Symbol>,
    /// By the prices' symbol.
    pub(crate) feeds: BTreeMap<Symbol, Feed>,
    pub(crate) sources: Vec<Source>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Feed {
    /// In order, with the time before its first row and after its last.
    holes: Vec<Period>,
    deals: Vec<(Timestamp, Fill)>,
}

impl Markets {
    pub(crate) fn of(
        statement: &Statement,
        config: &Config,
        prices: &[Source],
    ) -> Result<Self, Error> {
        let given: BTreeSet<Symbol> = prices.iter().map(|source| source.about.symbol).collect();
        let (mut known, mut priced) = (BTreeMap::new(), BTreeMap::new());
        for symbol in statement.symbols() {
            let (spec, usual) = (known_as(config, symbol), usual_name(symbol));
            let is_alike = |other: &&Symbol| Some(**other) == spec || usual_name(**other) == usual;
            let feed = given.get(&symbol).or_else(|| given.iter().find(is_alike));
            known.extend(spec.map(|spec| (symbol, spec)));
            priced.extend(feed.map(|&feed| (symbol, feed)));
        }
        let config = config.covering(known.values().chain(&given).copied()).map_err(Error::new)?;
        let mut feeds: BTreeMap<Symbol, Feed> =
            priced.values().map(|&feed| (feed, Feed::default())).collect();
        for (time, fill) in
            statement.deals.iter().filter_map(|deal| Some((deal.time, deal.fill()?)))
        {
            if let Some(feed) = priced.get(&fill.symbol).and_then(|name| feeds.get_mut(name)) {
                feed.deals.push((time, fill));
            }
        }
        let unused = given.iter().filter(|symbol| !feeds.contains_key(symbol));
        let mut warnings: Vec<String> = unused
            .map(|symbol| format!("No trade is in {symbol}, so its prices were not used."))
            .collect();
        let mut sources = prices.to_vec();
        sources.retain(|source| feeds.contains_key(&source.about.symbol));
        for (&symbol, feed) in &mut feeds {
            warnings.extend(feed.survey(symbol, &sources, &config)?);
        }
        Ok(Self { config, known, priced, feeds, sources, warnings })
    }

    pub(crate) fn spec_name(&self, symbol: Symbol) -> Option<Symbol> {
        self.known.get(&symbol).copied()
    }

    pub(crate) fn feed_name(&self, symbol: Symbol) -> Option<Symbol> {
        self.priced.get(&symbol).copied()
    }
}

impl Feed {
    /// Finds the holes. Prices of another symbol or on another clock would give a wrong verdict.
    fn survey(
        &mut self,
        symbol: Symbol,
        sources: &[Source],
        config: &Config,
    ) -> Result<Option<String>, Error> {
        let (mut known_until, mut deals) = (Timestamp::EPOCH, self.deals.iter().peekable());
        let (mut compared, mut strays, mut before) = (0, Vec::new(), None::<Row>);
        walk(sources, symbol, |row| {
            let silence = Period { from: known_until, until: row.time() };
            let is_hole = is_hole(silence, symbol, config);
            self.holes.extend(is_hole.then_some(silence));
            known_until = known_until.max(row.end());
            while let Some(&(time, fill)) = deals.next_if(|(time, _)| *time < row.end()) {
                if !is_hole || time >= row.time() {
                    compared += 1;
                    let spread =
                        config.spec(symbol).map_or(Price::ZERO, |spec| spec.spread_at(fill.price));
                    // Between two rows, either may be the price that it met.
                    let mut near = before.iter().filter(|_| time < row.time()).chain([row]);
                    if near.all(|row| strays_from(row, fill.price, spread)) {
                        strays.push((time, fill.price, row.close()));
                    }
                }
            }
            before = Some(*row);
        })
        .map_err(Error::new)?;
        self.holes.push(Period { from: known_until, until: Timestamp::NEVER });
        let Some(&(time, dealt, quoted)) = strays.first() else { return Ok(None) };
        let found = format!(
            "{} of {} in {symbol} lie outside its prices: the first is at {dealt} on {time}, when they stood at {quoted}",
            strays.len(),
            counted(compared, "deal"),
        );
        if strays.len() * 3 > compared {
            let advice = "Check --symbol, the prices' --tz and --statement-tz, or give your broker's own prices";
            return Err(Error::new(format_args!("{found}. {advice}")));
        }
        Ok(Some(format!("{found}.")))
    }

    /// The first instant of this time that has no price.
    pub(crate) fn first_unpriced(&self, from: Timestamp, until: Timestamp) -> Option<Timestamp> {
        let hole = self.holes.get(self.holes.partition_point(|hole| hole.until <= from))?;
        (hole.from < until).then(|| hole.from.max(from))
    }

    pub(crate) fn is_priced(&self, time: Timestamp) -> bool {
        self.first_unpriced(time, time).is_none()
    }

    /// Whether a deal came after this period began and before it ended.
    pub(crate) fn has_deal_inside(&self, period: Period) -> bool {
        let next = self.deals.get(self.deals.partition_point(|&(time, _)| time <= period.from));
        next.is_some_and(|&(time, _)| time < period.until)
    }
}

fn is_hole(silence: Period, symbol: Symbol, config: &Config) -> bool {
    if silence.length() <= HOLE || silence.length() > CLOSED_MAX {
        return silence.length() > HOLE;
    }
    let breaks = config.schedule(symbol).map(|on| on.long_breaks(silence, Span::ZERO));
    let closed = breaks
        .into_iter()
        .flatten()
        .map(|one| one.until.min(silence.until) - one.from.max(silence.from));
    closed.fold(silence.until, |end, closed| end - closed) - silence.from > HOLE
}

fn strays_from(row: &Row, price: Price, usual_spread: Price) -> bool {
    let (low, high) = match row {
        Row::Tick(tick) => (tick.bid, tick.ask),
        Row::Bar(bar) => (bar.low, bar.high + bar.spread),
    };
    let slack = price * STRAY + usual_spread;
    price < low - slack || price > high + slack
}
