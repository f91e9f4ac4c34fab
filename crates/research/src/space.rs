//! Which configs a search tries.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rickbrain_config::{Config, ConfigError};
use rickbrain_events::{ConfigHash, ConfigLoaded};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Result, require};

pub(crate) const CONFIGS_MAX: usize = 10_000;
/// How many draws a random search may make for each config that it is asked for.
const DRAWS_PER_CONFIG: usize = 10;
/// Config holds amounts to eight places.
const DECIMALS_MAX: u32 = 8;

/// A dotted key, and its new value.
pub type Change = (String, Value);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub axes: Vec<Axis>,
    /// How many configs to draw. Without it, the whole grid is tried.
    pub draws: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub(crate) key: String,
    values: Values,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Values {
    Listed(Vec<Value>),
    Between([f64; 2]),
}

pub(crate) struct Points {
    pub(crate) valid: Vec<Vec<Change>>,
    /// What each of those makes of the base.
    pub(crate) configs: Vec<Varied>,
    /// For each combination that config refuses, why.
    pub(crate) refused: Vec<String>,
}

/// `KEY=VALUE`
pub fn change(text: &str) -> Result<Change, String> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), word(value)))
}

fn word(text: &str) -> Value {
    let text = text.trim();
    let number = || text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
    serde_json::from_str(text).ok().or_else(number).unwrap_or_else(|| json!(text))
}

/// `KEY=A,B,C`, `KEY=LOW..HIGH:STEP` or `KEY=LOW..HIGH`
impl FromStr for Axis {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let forms = "expected KEY=A,B,C or KEY=LOW..HIGH:STEP or KEY=LOW..HIGH";
        let (key, values) =
            text.split_once('=').filter(|(_, values)| !values.trim().is_empty()).ok_or(forms)?;
        let values = match values.split_once("..") {
            Some((low, rest)) => range(low, rest)?,
            None => {
                let words = || values.split(',').map(word).collect();
                Values::Listed(
                    serde_json::from_str(&format!("[{values}]")).unwrap_or_else(|_| words()),
                )
            }
        };
        Ok(Self { key: key.trim().to_owned(), values })
    }
}

fn range(low: &str, rest: &str) -> Result<Values, String> {
    let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step)));
    let is_whole = [low, high].into_iter().chain(step).all(|one| word(one).is_i64());
    let number = |text: &str| word(text).as_f64().ok_or(format!("`{text}` is not a number"));
    let (low, high) = (number(low)?, number(high)?);
    if low >= high {
        return Err(format!("{low} is not below {high}"));
    }
    let Some(step) = step.map(number).transpose()?.or(is_whole.then_some(1.0)) else {
        return Ok(Values::Between([low, high]));
    };
    let steps = ((high - low) / step + 1e-9).floor();
    if step <= 0.0 || steps >= CONFIGS_MAX as f64 {
        return Err(format!("the step must be above 0, and give at most {CONFIGS_MAX} values"));
    }
    let value = |count: usize| {
        let value = rounded(low + step * count as f64, DECIMALS_MAX);
        if is_whole { json!(value as i64) } else { json!(value) }
    };
    Ok(Values::Listed((0..=steps as usize).map(value).collect()))
}

fn rounded(value: f64, decimals: u32) -> f64 {
    let scale = 10_u64.pow(decimals) as f64;
    (value * scale).round() / scale
}

impl Axis {
    pub(crate) fn listed(key: String, values: Vec<Value>) -> Self {
        Self { key, values: Values::Listed(values) }
    }

    pub(crate) fn renamed(&self, key: String) -> Self {
        Self { key, values: self.values.clone() }
    }

    /// `base` at each of its values that is valid there, or at its two ends.
    pub(crate) fn configs<'a>(&'a self, base: &'a Config) -> impl Iterator<Item = Config> + 'a {
        let values = match &self.values {
            Values::Listed(all) => all.clone(),
            Values::Between(ends) => ends.map(Value::from).into(),
        };
        values.into_iter().filter_map(|value| base.with(&[(self.key.clone(), value)]).ok())
    }

    pub(crate) fn fits(&self, base: &Config) -> bool {
        self.configs(base).next().is_some()
    }

    fn draw(&self, random: &mut ChaCha8Rng) -> Change {
        let value = match &self.values {
            Values::Listed(all) => all[random.random_range(0..all.len() as u64) as usize].clone(),
            &Values::Between([low, high]) => {
                // Short enough to read, and still a hundred values or more.
                let is_fine = |&places: &u32| (high - low) * 10_u64.pow(places) as f64 >= 100.0;
                let decimals = (0..DECIMALS_MAX).find(is_fine).unwrap_or(DECIMALS_MAX);
                json!(
                    rounded(low + (high - low) * random.random::<f64>(), decimals).clamp(low, high)
                )
            }
        };
        (self.key.clone(), value)
    }
}

/// A config as a trial holds it.
pub(crate) type Varied = (ConfigLoaded, ConfigHash);

/// On every core, and each change of the rules is made once: one costs a tenth of what a trial does.
pub(crate) fn configs_at(
    points: &[Vec<Change>],
    base: &Config,
) -> Vec<Result<Varied, ConfigError>> {
    let parted = |point: &Vec<Change>| -> (Vec<_>, Vec<_>) {
        point.iter().cloned().partition(|(key, _)| base.is_rules_key(key))
    };
    let mut parts: Vec<_> = points.par_iter().map(parted).enumerate().collect();
    parts.sort_by_cached_key(|(_, (of_rules, _))| json!(of_rules).to_string());
    let alike = parts.par_chunk_by(|(_, (one, _)), (_, (other, _))| one == other);
    let configs = alike.flat_map(|alike| {
        let (_, (of_rules, _)) = &alike[0];
        let ruled = base.with(of_rules).ok();
        alike.par_iter().map(move |(index, (_, others))| {
            // Changes to two files may be valid only together.
            let in_steps = ruled.as_ref().and_then(|ruled| ruled.with(others).ok());
            let config = in_steps.map_or_else(|| base.with(&points[*index]), Ok);
            (*index, config.map(|config| (config.record(), config.hash())))
        })
    });
    configs.collect::<BTreeMap<_, _>>().into_values().collect()
}

impl Space {
    /// For a search that names no key: the three settings that most change when it trades.
    pub fn usual() -> Self {
        let axes = [
            "hysteresis.entry_confidence_min=0.7,0.8,0.9",
            "hysteresis.confirmation_bars_required=1,2,3",
            "entropy.entropy_min_fold=0.55,0.65,0.75",
        ];
        Self { axes: axes.iter().filter_map(|axis| axis.parse().ok()).collect(), draws: None }
    }

    /// It stops at the `most` valid ones.
    pub(crate) fn points(&self, base: &Config, seed: u64, most: usize) -> Result<Points> {
        let mut keys = BTreeSet::new();
        for Axis { key, .. } in &self.axes {
            require(keys.insert(key), format!("`{key}` is varied twice"))?;
        }
        let wanted = self.draws.unwrap_or(CONFIGS_MAX);
        require((1..=CONFIGS_MAX).contains(&wanted), format!("--trials is 1 to {CONFIGS_MAX}"))?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let draw = |_| self.axes.iter().map(|axis| axis.draw(&mut random)).collect();
        let offered = match (self.grid(wanted), self.draws) {
            (Ok(grid), _) => grid,
            (Err(_), Some(draws)) => (0..draws * DRAWS_PER_CONFIG).map(draw).collect(),
            (Err(cause), None) => return Err(Error::Input(cause)),
        };
        let (mut points, mut seen) = (
            Points { valid: Vec::new(), configs: Vec::new(), refused: Vec::new() },
            BTreeSet::new(),
        );
        let mut fresh = offered.into_iter().filter(|point| seen.insert(json!(point).to_string()));
        while let batch @ [_, ..] =
            &*Vec::from_iter(fresh.by_ref().take(wanted.min(most) - points.valid.len()))
        {
            for (point, config) in batch.iter().zip(configs_at(batch, base)) {
                match config {
                    Ok(config) => {
                        points.valid.push(point.clone());
                        points.configs.push(config);
                    }
                    Err(cause) => points.refused.push(cause.without_line()),
                }
            }
        }
        let first_refusal = points.refused.first().cloned().unwrap_or_default();
        require(!points.valid.is_empty(), first_refusal).map(|()| points)
    }

    fn grid(&self, most: usize) -> Result<Vec<Vec<Change>>, String> {
        self.axes.iter().try_fold(
            vec![Vec::new()],
            |grid: Vec<Vec<Change>>, Axis { key, values }| {
                let Values::Listed(values) = values else {
                    return Err(format!(
                        "`{key}` needs a step (LOW..HIGH:STEP), or give --trials N"
                    ));
                };
                if grid.len().saturating_mul(values.len()) > most {
                    return Err(format!(
                        "the grid has over {most} points; draw some with --trials N"
                    ));
                }
                let extended = |point: &Vec<Change>| {
                    let with = |value: &Value| {
                        [point.clone(), vec![(key.clone(), value.clone())]].concat()
                    };
                    values.iter().map(with).collect::<Vec<_>>()
                };
                Ok(grid.iter().flat_map(extended).collect())
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_config::Preset;

    use super::*;

    fn points(axes: &[&str], draws: Option<usize>) -> Result<Points> {
        let axes = axes.iter().map(|axis| axis.parse().unwrap()).collect();
        Space { axes, draws }.points(
            &Config::parse(&Preset::DEFAULT.text()).unwrap(),
            1,
            usize::MAX,
        )
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        for (text, expected) in [
            ("k=0.7..0.9:0.1", json!([0.7, 0.8, 0.9])),
            ("k=1..3", json!([1, 2, 3])),
            ("k = chop, vhf", json!(["chop", "vhf"])),
            ("k=.5,1", json!([0.5, 1])),
            ("k=[15,25],[20,30]", json!([[15, 25], [20, 30]])),
        ] {
            let Values::Listed(values) = text.parse::<Axis>().unwrap().values else { panic!() };
            assert_eq!(json!(values), expected);
        }
        for text in ["k", "k=", "k=2..1", "k=0..1:0", "k=a..b", "k=0..1e300:1", "k=0..inf"] {
            assert!(text.parse::<Axis>().is_err(), "{text}");
        }
    }

    #[test]
    fn configs_that_share_their_rules_are_those_that_each_point_gives_alone() {
        let axes = [
            "hysteresis.entry_confidence_min=0.2,0.8",
            "risk_per_trade_pct=0.01,7,0.005",
            "symbols.XAUUSD.swap_long_points=-3,-4",
            "gate.awake_bars=2,3",
        ];
        let axes = axes.iter().map(|axis| axis.parse().unwrap()).collect();
        let points = Space { axes, draws: None }.grid(100).unwrap();
        let base = Config::parse(&Preset::DEFAULT.text()).unwrap();
        let alone = |point: &Vec<_>| base.with(point).map(|one| (one.record(), one.hash()));
        let together = configs_at(&points, &base);
        assert_eq!(together.iter().flatten().count(), 8);
        assert_eq!(together, Vec::from_iter(points.iter().map(alone)));
    }

    #[test]
    fn contradictions_are_left_out_and_draws_are_distinct() {
        let axes =
            ["hysteresis.entry_confidence_min=0.5,0.8", "hysteresis.exit_confidence_max=0.4,0.6"];
        let grid = points(&axes, None).unwrap();
        assert_eq!((grid.valid.len(), grid.refused.len()), (3, 1));
        let drawn = points(&["risk_per_trade_pct=0.002..0.01"], Some(50)).unwrap().valid;
        assert_eq!(drawn.iter().map(|one| one[0].1.to_string()).collect::<BTreeSet<_>>().len(), 50);
        let refusal = |axes| points(axes, None).err().unwrap().to_string();
        assert!(refusal(&["gate.awake=1,2"]).contains("no such key"));
        assert!(
            refusal(&["gate.awake_bars=1..200", "gate.swing_lookback_bars=5..200"])
                .contains("--trials")
        );
    }
}
