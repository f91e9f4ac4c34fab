//! Exact quantities: prices, lots, money and the factors between them.
//!
//! All count hundred-millionths in an `i64`. Arithmetic saturates, so no input can panic it.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

use rust_decimal::Decimal;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const DIGITS: u32 = 8;
const SCALE: i64 = 10_i64.pow(DIGITS);
pub(crate) const POWERS: [i64; DIGITS as usize + 1] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, SCALE];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a number between -92 billion and 92 billion")]
pub struct NumberError(String);

fn parse(text: &str) -> Result<i64, NumberError> {
    let refuse = || NumberError(text.to_owned());
    let number = Decimal::from_str(text).or_else(|_| Decimal::from_scientific(text));
    let mut number = number.map_err(|_| refuse())?;
    number.rescale(DIGITS);
    i64::try_from(number.mantissa()).ok().filter(|_| number.scale() == DIGITS).ok_or_else(refuse)
}

#[inline]
fn narrow(wide: i128) -> i64 {
    wide.clamp(i128::from(-i64::MAX), i128::from(i64::MAX)) as i64
}

/// `left × right ÷ divisor`, toward zero. Dividing by zero gives zero, which opens nothing.
#[inline]
fn mul_div(left: i64, right: i64, divisor: i64) -> i64 {
    let product = i128::from(left) * i128::from(right);
    product.checked_div(i128::from(divisor)).map_or(0, narrow)
}

/// As `mul_div` by `SCALE`, in parts, since dividing 128 bits is slow and this runs on every tick.
/// The parts all have one sign, so rounding the last toward zero rounds the sum.
#[inline]
fn product(left: i64, right: i64) -> i64 {
    if let Some(small) = left.checked_mul(right) {
        return small / SCALE;
    }
    let (whole, fraction) = (left / SCALE, left % SCALE);
    let of_fraction = fraction * (right / SCALE) + fraction * (right % SCALE) / SCALE;
    narrow(i128::from(whole) * i128::from(right) + i128::from(of_fraction))
}

macro_rules! fixed_point {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(i64);

        impl $name {
            pub const ZERO: Self = Self(0);
            pub const MAX: Self = Self(i64::MAX);

            /// `digits` with the point moved `decimals` places left: `new(125, 2)` is 1.25.
            #[inline]
            pub const fn new(digits: i64, decimals: u32) -> Self {
                Self(digits.saturating_mul(POWERS[DIGITS.saturating_sub(decimals) as usize]))
            }

            pub const fn from_raw(hundred_millionths: i64) -> Self {
                Self(hundred_millionths)
            }

            pub const fn raw(self) -> i64 {
                self.0
            }

            /// The nearest value; NaN becomes zero.
            pub fn from_f64(value: f64) -> Self {
                Self((value * SCALE as f64).round() as i64)
            }

            #[inline]
            pub fn to_f64(self) -> f64 {
                self.0 as f64 / SCALE as f64
            }

            pub fn is_positive(self) -> bool {
                self.0 > 0
            }

            pub fn abs(self) -> Self {
                Self(self.0.saturating_abs())
            }

            /// The greatest multiple of `step` that is not above this value.
            #[inline]
            pub fn floor_to(self, step: Self) -> Self {
                Self(self.0.saturating_sub(self.0.rem_euclid(step.0.max(1))))
            }

            #[inline]
            pub fn ceil_to(self, step: Self) -> Self {
                -(-self).floor_to(step)
            }

            /// This value as a multiple of `whole`; zero if `whole` is.
            #[inline]
            pub fn ratio(self, whole: Self) -> Factor {
                Factor(mul_div(self.0, SCALE, whole.0))
            }

            /// The share of this value that `part` is of `whole`.
            #[inline]
            pub fn pro_rata(self, part: Lots, whole: Lots) -> Self {
                if part == whole && whole.is_positive() && self.0 != i64::MIN {
                    return self;
                }
                Self(mul_div(self.0, part.0, whole.0))
            }

            /// Division toward zero; zero if `factor` is.
            #[inline]
            pub fn over(self, factor: Factor) -> Self {
                Self(mul_div(self.0, SCALE, factor.0))
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self(self.0.saturating_neg())
            }
        }

        impl Mul<Factor> for $name {
            type Output = Self;
            #[inline]
            fn mul(self, factor: Factor) -> Self {
                Self(product(self.0, factor.0))
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
                values.fold(Self::ZERO, Add::add)
            }
        }

        impl FromStr for $name {
            type Err = NumberError;
            fn from_str(text: &str) -> Result<Self, NumberError> {
                parse(text).map(Self)
            }
        }

        /// Without a precision, prints every significant digit and no more.
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut number = Decimal::new(self.0, DIGITS).normalize();
                if let Some(decimals) = formatter.precision() {
                    number.rescale(decimals.min(DIGITS as usize) as u32);
                    // A loss of less than half a cent is not "-0.00".
                    number.set_sign_negative(number.mantissa() < 0);
                }
                number.fmt(formatter)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.serialize_f64(self.to_f64())
                } else {
                    serializer.serialize_i64(self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    f64::deserialize(deserializer)?.to_string().parse().map_err(de::Error::custom)
                } else {
                    i64::deserialize(deserializer).map(Self)
                }
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "number" })
            }
        }
    };
}

fixed_point!(
    /// A price, or a distance between two, in the symbol's own currency.
    Price
);
fixed_point!(
    /// The size of an order or position.
    Lots
);
fixed_point!(
    /// What traded in a bar, in the feed's own unit: ticks, coins or contracts.
    Volume
);
fixed_point!(
    /// An amount in the account's currency.
    Money
);
fixed_point!(
    /// A pure number: a fraction, a multiple, a contract size or an exchange rate.
    Factor
);

impl Factor {
    pub const ONE: Self = Self(SCALE);
    pub const HALF: Self = Self(SCALE / 2);
}

impl Lots {
    pub const ONE: Self = Self(SCALE);
}

impl Money {
    /// What `price` comes to on `lots`, where one lot gains `lot_value` as price rises by one.
    #[inline]
    pub fn of(price: Price, lots: Lots, lot_value: Factor) -> Self {
        Self(product(price.0, (lots * lot_value).0))
    }

    /// The price move that comes to this amount: the inverse of [`Money::of`].
    pub fn as_move(self, lots: Lots, lot_value: Factor) -> Price {
        Price(mul_div(self.0, SCALE, (lots * lot_value).0))
    }

    /// How many lots this amount pays for, rounded toward zero.
    pub fn buys(self, per_lot: Self) -> Lots {
        Lots(self.ratio(per_lot).0)
    }

    pub fn times(self, lots: Lots) -> Self {
        self * Factor(lots.0)
    }

    /// Rounded as a broker books it: to the cent, halves away from zero.
    #[inline]
    pub fn to_cents(self) -> Self {
        const CENT: i64 = SCALE / 100;
        Self(self.0.saturating_add(self.0.signum() * CENT / 2) / CENT * CENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips_and_excess_digits_round() {
        assert_eq!("93548.80".parse(), Ok(Price::new(935_488, 1)));
        assert_eq!("0.0015999999999999999".parse(), Ok(Volume::new(16, 4)));
        assert_eq!("1e-5".parse(), Ok(Price::new(1, 5)));
        assert_eq!(Price::new(935_488, 1).to_string(), "93548.8");
        assert_eq!(format!("{:.2}", Money::new(-1_005, 3)), "-1.01");
        for bad in ["", "NaN", "inf", "1e30", "99999999999999", "1,5"] {
            assert!(bad.parse::<Price>().is_err(), "{bad}");
        }
    }

    #[test]
    fn rounding_goes_the_stated_way_on_both_sides_of_zero() {
        let cent = Price::new(1, 2);
        assert_eq!(Price::new(1_239, 3).floor_to(cent), Price::new(123, 2));
        assert_eq!(Price::new(-1_231, 3).floor_to(cent), Price::new(-124, 2));
        assert_eq!(Price::new(1_231, 3).ceil_to(cent), Price::new(124, 2));
        assert_eq!(Money::new(1_005, 3).to_cents(), Money::new(101, 2));
        assert_eq!(Money::new(-1_005, 3).to_cents(), Money::new(-101, 2));
        assert_eq!(Money::new(10_049, 4).to_cents(), Money::new(100, 2));
    }

    #[test]
    fn ten_pips_on_a_tenth_of_a_lot_is_ten_dollars() {
        let (pips, lots, contract) = (Price::new(10, 4), Lots::new(1, 1), Factor::new(100_000, 0));
        assert_eq!(Money::of(pips, lots, contract), Money::new(10, 0));
        assert_eq!(Money::new(10, 0).as_move(lots, contract), pips);
    }

    #[test]
    fn extremes_saturate() {
        assert_eq!(Money::of(Price::MAX, Lots::MAX, Factor::MAX), Money::MAX);
        assert_eq!(Money::MAX + Money::MAX, Money::MAX);
        assert_eq!(Money::MAX.buys(Money::ZERO), Lots::ZERO);
    }
}
