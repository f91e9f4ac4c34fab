//! `compliance.yaml`: the firm's rules and the owner's appetite for risk.

use std::collections::BTreeMap;

use rickbrain_events::{AccountPhase, Currency, Factor, Lots, Money, Symbol, Timestamp, Zone};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, currency, fraction, require, share, within};
use crate::clock::{DailyHours, TimeOfDay, ZoneOrServer};
use crate::releases::{FTMO_RELEASES, NamedReleases};
use crate::specs::Specs;
use crate::symbols::require_specs;

/// The rules in force: the file's keys, with those of the current phase laid over them.
/// Every `_pct` is a fraction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Compliance {
    pub phase: AccountPhase,
    pub initial_balance: Money,
    pub account_currency: Currency,
    /// Account currency per unit of another, used when no quoted pair gives the rate.
    pub exchange_rates: BTreeMap<Currency, Factor>,
    pub server_zone: Zone,

    pub max_daily_loss_pct: Factor,
    daily_reset_zone: ZoneOrServer,
    pub daily_loss_anchor: DailyAnchor,
    pub daily_loss_base: DailyBase,
    pub max_overall_drawdown_pct: Factor,
    pub drawdown_type: Drawdown,
    pub trailing_basis: TrailingBasis,
    pub trailing_locks_at_initial: bool,
    pub trailing_after_payout: AfterPayout,
    /// The share of an allowed loss at which the kill switch fires.
    pub kill_at_fraction: Factor,

    pub profit_target_pct: Option<Factor>,
    pub best_day_profit_cap_pct: Option<Factor>,
    pub best_day_basis: BestDayBasis,
    pub min_trading_days: u32,
    /// If set, a day counts by closing this share of the initial balance, less any loss that is open
    /// at its end, and not by opening a trade.
    pub trading_day_min_profit_pct: Option<Factor>,

    pub allowed_trading_hours_utc: Vec<DailyHours>,
    pub news_blackout_before_min: u32,
    pub news_blackout_after_min: u32,
    pub named_releases: Vec<NamedReleases>,
    /// The firm bans opening and closing in a blackout, so be flat for it and insist on a calendar.
    pub news_trading_forbidden: bool,
    pub before_news: BeforeNews,
    pub close_on_friday_eod: bool,
    pub(crate) friday_close_time_utc: TimeOfDay,
    pub close_before_long_break: bool,
    pub long_break_min: u32,
    pub no_entry_before_break_min: u32,
    /// How long before a blackout or a break closing starts.
    pub close_lead_min: u32,
    pub closures: Vec<Closure>,
    pub max_requests_per_day: u32,
    pub exit_request_reserve: u32,
    pub allow_short: bool,

    pub risk_per_trade_pct: Factor,
    /// A fraction a year. With it, entries are sized by volatility and not by risk per trade.
    // Left out while absent, so that a config without it is recorded as it always was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_volatility_pct: Option<Factor>,
    pub sizing: Sizing,
    /// The share of the full risk that the least confident entry takes.
    pub least_confidence_size: Factor,
    pub kelly_fraction: Factor,
    pub kelly_min_trades: u32,
    pub max_total_open_risk_pct: Option<Factor>,
    /// The share of equity that may be tied up as margin.
    pub max_margin_use_pct: Factor,
    pub max_lots_per_day: Option<Lots>,
    /// The largest entry as a multiple of the symbol's median one.
    pub max_size_vs_median: Option<Factor>,
    pub correlation_max: f64,
    pub correlation_days: u32,
    pub correlation_groups: Vec<Vec<Symbol>>,
    pub loss_cooldown_hours: f64,

    pub stop_atr_h1: Factor,
    pub stop_atr_h4: Factor,
    pub partial_close_at_r: Factor,
    pub partial_close_fraction: Factor,
    pub trail_atr_h4: Factor,
    pub tight_trail_atr_h1: Factor,
    pub trail_step_atr_h1: Factor,

    pub max_signals_per_minute: u32,
    pub max_signal_age_min: u32,
    pub requote_retries: u32,
    pub order_timeout_seconds: u32,
    pub reconcile_minutes: u32,
    pub suspend_after_seconds: u32,
    pub suspend_alert_minutes: u32,
    pub suspend_recovery_minutes: u32,
    pub suspend_panic_close_minutes: u32,
}

macro_rules! choices {
    ($($name:ident { $($variant:ident),* })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($variant),* }
    )*};
}

choices! {
    DailyAnchor { Balance, HigherOfBalanceAndEquity }
    DailyBase { Anchor, Initial }
    Drawdown { Static, Trailing }
    TrailingBasis { Equity, DayEndBalance }
    AfterPayout { Shift, Reset, Keep }
    BestDayBasis { ProfitableDays, NetProfit }
    BeforeNews { Hold, Tighten, Close }
    Sizing { Confidence, Kelly }
}

/// A holiday or maintenance, during which the market counts as closed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Closure {
    #[serde(deserialize_with = "crate::closure_dates::of_any_year")]
    pub from: Timestamp,
    #[serde(deserialize_with = "crate::closure_dates::of_any_year")]
    pub until: Timestamp,
    /// Every symbol, if empty.
    #[serde(default)]
    pub symbols: Vec<Symbol>,
}

impl Default for Compliance {
    fn default() -> Self {
        Self {
            phase: AccountPhase::Challenge,
            initial_balance: Money::new(100_000, 0),
            account_currency: Currency::literal("USD"),
            exchange_rates: BTreeMap::new(),
            server_zone: Zone::NewYorkPlus7,
            // A file must state both limits and the kind of drawdown: see `REQUIRED`.
            max_daily_loss_pct: Factor::ZERO,
            max_overall_drawdown_pct: Factor::ZERO,
            drawdown_type: Drawdown::Trailing,
            daily_reset_zone: ZoneOrServer::default(),
            daily_loss_anchor: DailyAnchor::Balance,
            daily_loss_base: DailyBase::Anchor,
            trailing_basis: TrailingBasis::Equity,
            trailing_locks_at_initial: false,
            trailing_after_payout: AfterPayout::Shift,
            kill_at_fraction: Factor::new(9, 1),
            profit_target_pct: None,
            best_day_profit_cap_pct: None,
            best_day_basis: BestDayBasis::ProfitableDays,
            min_trading_days: 0,
            trading_day_min_profit_pct: None,
            allowed_trading_hours_utc: vec![DailyHours::ALL],
            news_blackout_before_min: 15,
            news_blackout_after_min: 15,
            named_releases: FTMO_RELEASES.clone(),
            news_trading_forbidden: false,
            before_news: BeforeNews::Hold,
            close_on_friday_eod: false,
            friday_close_time_utc: TimeOfDay(20 * 60 + 55),
            close_before_long_break: false,
            long_break_min: 120,
            no_entry_before_break_min: 120,
            close_lead_min: 10,
            closures: Vec::new(),
            max_requests_per_day: 2_000,
            exit_request_reserve: 200,
            allow_short: false,
            risk_per_trade_pct: Factor::new(1, 2),
            target_volatility_pct: None,
            sizing: Sizing::Confidence,
            least_confidence_size: Factor::HALF,
            kelly_fraction: Factor::new(25, 2),
            kelly_min_trades: 30,
            max_total_open_risk_pct: None,
            max_margin_use_pct: Factor::new(95, 2),
            max_lots_per_day: None,
            max_size_vs_median: None,
            correlation_max: 0.7,
            correlation_days: 30,
            correlation_groups: Vec::new(),
            loss_cooldown_hours: 4.0,
            stop_atr_h1: Factor::new(2, 0),
            stop_atr_h4: Factor::new(15, 1),
            partial_close_at_r: Factor::ONE,
            partial_close_fraction: Factor::HALF,
            trail_atr_h4: Factor::new(3, 0),
            tight_trail_atr_h1: Factor::ONE,
            trail_step_atr_h1: Factor::new(1, 1),
            max_signals_per_minute: 12,
            max_signal_age_min: 5,
            requote_retries: 2,
            order_timeout_seconds: 10,
            reconcile_minutes: 5,
            suspend_after_seconds: 30,
            suspend_alert_minutes: 5,
            suspend_recovery_minutes: 5,
            suspend_panic_close_minutes: 120,
        }
    }
}

impl Compliance {
    /// A guess at any of these could end an account.
    pub const REQUIRED: [&str; 3] =
        ["max_daily_loss_pct", "drawdown_type", "max_overall_drawdown_pct"];

    /// The zone in which the firm's day turns.
    pub fn reset_zone(&self) -> Zone {
        self.daily_reset_zone.or(self.server_zone)
    }

    /// What to do with a position as a blackout nears.
    pub fn news_action(&self) -> BeforeNews {
        if self.news_trading_forbidden { BeforeNews::Close } else { self.before_news }
    }

    pub(crate) fn check(&self, specs: &Specs) -> Checked {
        for (index, group) in self.correlation_groups.iter().enumerate() {
            require_specs(&format!("correlation_groups[{index}]"), group, specs)?;
        }
        for (index, closure) in self.closures.iter().enumerate() {
            require_specs(&format!("closures[{index}].symbols"), &closure.symbols, specs)?;
        }
        for (index, named) in self.named_releases.iter().enumerate() {
            named.check().map_err(|fault| fault.under(format_args!("named_releases[{index}]")))?;
        }
        self.check_firm()?;
        self.check_times()?;
        self.check_risk()
    }

    fn check_firm(&self) -> Checked {
        let balances = Money::new(100, 0)..=Money::new(1_000_000_000, 0);
        within("initial_balance", self.initial_balance, balances)?;
        currency("account_currency", self.account_currency)?;
        for (&code, rate) in &self.exchange_rates {
            let key = format!("exchange_rates.{code}");
            currency(&key, code)?;
            require(rate.is_positive(), &key, "must be above 0")?;
        }
        fraction("max_daily_loss_pct", self.max_daily_loss_pct)?;
        fraction("max_overall_drawdown_pct", self.max_overall_drawdown_pct)?;
        let nested = self.max_daily_loss_pct <= self.max_overall_drawdown_pct;
        require(nested, "max_daily_loss_pct", "cannot exceed max_overall_drawdown_pct")?;
        fraction("kill_at_fraction", self.kill_at_fraction)?;
        fraction("profit_target_pct", self.profit_target_pct)?;
        share("best_day_profit_cap_pct", self.best_day_profit_cap_pct)?;
        fraction("trading_day_min_profit_pct", self.trading_day_min_profit_pct)?;
        within("min_trading_days", self.min_trading_days, 0..=365)?;
        let room = self.exit_request_reserve < self.max_requests_per_day;
        require(room, "max_requests_per_day", "must be above exit_request_reserve")
    }

    fn check_times(&self) -> Checked {
        let any_hours = !self.allowed_trading_hours_utc.is_empty();
        require(any_hours, "allowed_trading_hours_utc", "lists no hours, so nothing could trade")?;
        within("news_blackout_before_min", self.news_blackout_before_min, 0..=1_440)?;
        within("news_blackout_after_min", self.news_blackout_after_min, 0..=1_440)?;
        let blackout = self.news_blackout_before_min.min(self.news_blackout_after_min) > 0;
        let cause = "needs a blackout both before and after a release";
        require(blackout || !self.news_trading_forbidden, "news_trading_forbidden", cause)?;
        within("long_break_min", self.long_break_min, 1..=10_080)?;
        within("no_entry_before_break_min", self.no_entry_before_break_min, 0..=1_440)?;
        within("close_lead_min", self.close_lead_min, 1..=1_440)?;
        for (index, closure) in self.closures.iter().enumerate() {
            let key = format!("closures[{index}]");
            require(closure.from < closure.until, &key, "`until` must be later than `from`")?;
        }
        within("loss_cooldown_hours", self.loss_cooldown_hours, 0.0..=720.0)?;
        within("max_signals_per_minute", self.max_signals_per_minute, 1..=600)?;
        within("max_signal_age_min", self.max_signal_age_min, 1..=60)?;
        within("requote_retries", self.requote_retries, 0..=10)?;
        within("order_timeout_seconds", self.order_timeout_seconds, 1..=180)?;
        within("reconcile_minutes", self.reconcile_minutes, 1..=1_440)?;
        within("suspend_after_seconds", self.suspend_after_seconds, 2..=3_600)?;
        within("suspend_alert_minutes", self.suspend_alert_minutes, 0..=1_440)?;
        within("suspend_recovery_minutes", self.suspend_recovery_minutes, 0..=1_440)?;
        within("suspend_panic_close_minutes", self.suspend_panic_close_minutes, 1..=20_160)
    }

    fn check_risk(&self) -> Checked {
        let risk = self.risk_per_trade_pct;
        fraction("risk_per_trade_pct", risk)?;
        // Whoever writes 0.25 or 0.5 here means per cent.
        let cause =
            format_args!("{risk} is a quarter of the account or more; write 0.005 for 0.5%");
        require(risk < Factor::new(25, 2), "risk_per_trade_pct", cause)?;
        fraction("target_volatility_pct", self.target_volatility_pct)?;
        let is_one_rule = self.target_volatility_pct.is_none() || self.sizing != Sizing::Kelly;
        let cause = "and `sizing: kelly` each set the size; keep one";
        require(is_one_rule, "target_volatility_pct", cause)?;
        share("least_confidence_size", self.least_confidence_size)?;
        share("kelly_fraction", self.kelly_fraction)?;
        within("kelly_min_trades", self.kelly_min_trades, 2..=100)?;
        fraction("max_total_open_risk_pct", self.max_total_open_risk_pct)?;
        share("max_margin_use_pct", self.max_margin_use_pct)?;
        let lots = self.max_lots_per_day.is_none_or(Lots::is_positive);
        require(lots, "max_lots_per_day", "must be above 0")?;
        let multiple = self.max_size_vs_median.is_none_or(|multiple| multiple >= Factor::ONE);
        require(multiple, "max_size_vs_median", "must be 1 or more")?;
        within("correlation_max", self.correlation_max, 0.0..=1.0)?;
        within("correlation_days", self.correlation_days, 2..=365)?;
        fraction("partial_close_fraction", self.partial_close_fraction)?;
        [
            ("stop_atr_h1", self.stop_atr_h1),
            ("stop_atr_h4", self.stop_atr_h4),
            ("partial_close_at_r", self.partial_close_at_r),
            ("trail_atr_h4", self.trail_atr_h4),
            ("tight_trail_atr_h1", self.tight_trail_atr_h1),
            ("trail_step_atr_h1", self.trail_step_atr_h1),
        ]
        .into_iter()
        .try_for_each(|(key, value)| within(key, value, Factor::new(1, 2)..=Factor::new(100, 0)))
    }
}
