//! A made-up market, for the demo and for tests. It trends because it is told to, and says nothing
//! about any real one.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_events::{Bar, Imported, Price, Symbol, Timeframe, Timestamp, Volume, Zone};

use crate::rows::Rows;
use crate::{Row, Source};

const STEPS_PER_BAR: u32 = 6;
/// Of one step's log return: about 2% a day.
const STEP_DEVIATION: f64 = 0.0005;
/// Of the drift's moods, in deviations a step: a rise, a range and a fall.
const DRIFTS: [f64; 3] = [0.028, 0.0, -0.024];
const MOOD_BARS_MEAN: f64 = 2_000.0;

/// Endless M5 bars, the same on every platform for the same seed.
#[derive(Debug, Clone)]
pub struct Synthetic {
    symbol: Symbol,
    seed: u64,
    random: ChaCha8Rng,
    time: Timestamp,
    log_price: f64,
    log_volatility: f64,
    mood: usize,
}

impl Synthetic {
    /// 2030-01-01, which nobody will take for history.
    pub const START: Timestamp = Timestamp::from_millis(1_893_456_000_000);

    pub fn new(symbol: Symbol, seed: u64, from: Timestamp, price: Price) -> Self {
        Self {
            symbol,
            seed,
            random: ChaCha8Rng::seed_from_u64(seed),
            time: from.floor_to(Timeframe::M5.span()),
            log_price: libm::log(price.to_f64()),
            log_volatility: 0.0,
            mood: 0,
        }
    }

    /// The bars that end by `until`, and at least one.
    pub fn until(self, until: Timestamp) -> Source {
        let length = Timeframe::M5.span();
        let rows = ((until - self.time).millis() / length.millis()).max(1);
        let (symbol, first) = (self.symbol, self.time);
        let last = first + length.times(rows - 1);
        let (minutes, clock) = (Some(Timeframe::M5), Some(Zone::UTC));
        let about = Imported { symbol, minutes, rows: rows as u64, first, last, clock };
        Source::new(about, self.seed, move || {
            Ok(Rows::of(self.clone().take(rows as usize).map(Row::Bar)))
        })
    }

    /// Close enough to a normal variate, with no transcendental function.
    fn shock(&mut self) -> f64 {
        ((0..3).map(|_| self.random.random::<f64>()).sum::<f64>() - 1.5) * 2.0
    }

    fn price(&self) -> Price {
        let cent = Price::new(1, 2);
        Price::from_f64(libm::exp(self.log_price)).floor_to(cent).max(cent)
    }
}

impl Iterator for Synthetic {
    type Item = Bar;

    fn next(&mut self) -> Option<Bar> {
        if self.random.random::<f64>() < 1.0 / MOOD_BARS_MEAN {
            self.mood = (self.mood + self.random.random_range(1..3_u32) as usize) % DRIFTS.len();
        }
        self.log_volatility = 0.98 * self.log_volatility + 0.07 * self.shock();
        let volatility = libm::exp(self.log_volatility);
        let open = self.price();
        let (mut high, mut low) = (open, open);
        for _ in 0..STEPS_PER_BAR {
            self.log_price += STEP_DEVIATION * (DRIFTS[self.mood] + volatility * self.shock());
            (high, low) = (high.max(self.price()), low.min(self.price()));
        }
        let ticks = 400.0 * volatility * (0.5 + self.random.random::<f64>());
        let bar = Bar {
            symbol: self.symbol,
            timeframe: Timeframe::M5,
            time: self.time,
            open,
            high,
            low,
            close: self.price(),
            volume: Volume::new(ticks as i64 + 1, 0),
            spread: Price::ZERO,
        };
        self.time = bar.end();
        Some(bar)
    }
}
