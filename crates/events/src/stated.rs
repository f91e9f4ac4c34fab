//! An instruction as programs, files and HTTP callers all spell it.

use serde::Deserialize;

use crate::{Directive, EntryPlan, Factor, Level, Lots, Price, Size, Symbol, Tag, Timestamp, Verb};

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Stated {
    pub symbol: Symbol,
    pub action: Verb,
    /// `buy` and `sell` need one.
    pub stop: Option<Price>,
    pub target: Option<Price>,
    /// The most to risk, as a fraction of equity: 0.005 is 0.5%.
    pub risk_pct: Option<Factor>,
    /// The most to trade.
    pub lots: Option<Lots>,
    /// Enter at this price or better.
    pub limit: Option<Price>,
    /// Enter once price breaks through this.
    pub trigger: Option<Price>,
    /// When an entry that is still waiting is dropped.
    pub expires: Option<Timestamp>,
    pub tag: Option<Tag>,
    /// From 0 to 1, for a strategy with an `entropy_min`.
    pub entropy: Option<f64>,
    /// What `close` closes; 1 by default.
    pub fraction: Option<Factor>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{field}` {problem}")]
pub struct Misstated {
    pub field: &'static str,
    pub problem: String,
}

fn require(holds: bool, field: &'static str, problem: impl ToString) -> Result<(), Misstated> {
    if holds { Ok(()) } else { Err(Misstated { field, problem: problem.to_string() }) }
}

impl Stated {
    /// Those beside `symbol` and `action`.
    pub const FIELDS: [&str; 10] = [
        "stop", "target", "risk_pct", "lots", "limit", "trigger", "expires", "tag", "entropy",
        "fraction",
    ];

    /// Checks the form alone. What depends on a price or on the account is the bridge's to refuse.
    pub fn directive(&self) -> Result<Directive, Misstated> {
        self.check_fields()?;
        let Self { stop, target, .. } = *self;
        Ok(match self.action {
            Verb::Buy => Directive::Buy(self.plan()?),
            Verb::Sell => Directive::Sell(self.plan()?),
            Verb::Close => {
                let fraction = self.fraction.unwrap_or(Factor::ONE);
                let is_share = fraction.is_positive() && fraction <= Factor::ONE;
                require(is_share, "fraction", "must be above 0, and 1 at most")?;
                Directive::Close { fraction }
            }
            Verb::Move => {
                require(stop.or(target).is_some(), "stop", "or `target` is needed for `move`")?;
                Directive::Move { stop, target }
            }
            Verb::Cancel => Directive::Cancel,
        })
    }

    fn check_fields(&self) -> Result<(), Misstated> {
        let action = self.action;
        let (opens, has_levels) = (action.opens(), action.opens() || action == Verb::Move);
        for (field, is_given, belongs) in [
            ("stop", self.stop.is_some(), has_levels),
            ("target", self.target.is_some(), has_levels),
            ("risk_pct", self.risk_pct.is_some(), opens),
            ("lots", self.lots.is_some(), opens),
            ("limit", self.limit.is_some(), opens),
            ("trigger", self.trigger.is_some(), opens),
            ("expires", self.expires.is_some(), opens),
            ("tag", self.tag.is_some(), opens),
            ("entropy", self.entropy.is_some(), opens),
            ("fraction", self.fraction.is_some(), action == Verb::Close),
        ] {
            require(belongs || !is_given, field, format_args!("does not go with `{action}`"))?;
        }
        let Self { stop, target, limit, trigger, .. } = *self;
        [("stop", stop), ("target", target), ("limit", limit), ("trigger", trigger)]
            .into_iter()
            .try_for_each(|(field, price)| {
                require(price.is_none_or(Price::is_positive), field, "must be a price above 0")
            })
    }

    fn plan(&self) -> Result<EntryPlan, Misstated> {
        let Self { target, risk_pct, lots, limit, trigger, expires, tag, entropy, .. } = *self;
        require(self.stop.is_some(), "stop", format_args!("is needed for `{}`", self.action))?;
        require(risk_pct.zip(lots).is_none(), "lots", "takes the place of `risk_pct`; give one")?;
        require(limit.zip(trigger).is_none(), "trigger", "takes the place of `limit`; give one")?;
        let is_fraction = risk_pct.is_none_or(|risk| risk.is_positive() && risk < Factor::ONE);
        require(is_fraction, "risk_pct", "is a fraction between 0 and 1; write 0.005 for 0.5%")?;
        require(lots.is_none_or(Lots::is_positive), "lots", "must be above 0")?;
        let is_reading = entropy.is_none_or(|value| (0.0..=1.0).contains(&value));
        require(is_reading, "entropy", "is from 0 to 1")?;
        Ok(EntryPlan {
            stop: self.stop.unwrap_or_default(),
            target,
            size: risk_pct.map(Size::RiskPct).or(lots.map(Size::Lots)),
            level: limit.map(Level::Limit).or(trigger.map(Level::Trigger)),
            expires,
            tag,
            entropy,
        })
    }
}
