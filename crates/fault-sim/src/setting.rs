//! The account and the strategy of a run: tight stops and a loose gate, so that an hour holds trades.

use rickbrain_config::{Config, ConfigError};
use rickbrain_events::{Account, ConfigText, ExecutionMode, Money, Span, Symbol};
use rickbrain_mt5::Settings;

use crate::dice::Dice;

pub(crate) const SYMBOL: Symbol = Symbol::literal("COIN");
pub(crate) const LOGIN: u64 = 1;
pub(crate) const SERVER: &str = "Simulated";
pub(crate) const SECRET: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
pub(crate) const SERVER_AHEAD: Span = Span::hours(2);
/// Enough for an H4 ATR.
pub(crate) const HISTORY_BARS: u32 = 800;
pub(crate) const INITIAL_BALANCE: Money = Money::new(100_000, 0);
pub(crate) const DAILY_LOSS_MAX: Money = Money::new(5_000, 0);
pub(crate) const OVERALL_FLOOR: Money = Money::new(90_000, 0);

const THRESHOLDS: &str = r#"{
  "entropy": { "entropy_min_fold": 0.02, "entropy_collapse_threshold": 0.01 },
  "gate": { "swing_distance_atr": 50, "swing_lookback_bars": 5, "expansion_min": 0.01 },
  "regime": { "half_lives_hours": [2, 4, 8], "neutral_hours": 8, "jump_penalty": 1 },
  "data": { "gap_max_fraction": 0.5 },
  "agents": {
    "tradability": { "weight": 0 }, "regime": { "weight": 0 }, "trend": { "weight": 0 },
    "volume": { "weight": 1, "window_bars": 2 }
  },
  "hysteresis": { "confirmation_bars_required": 1, "state_change_cooldown_bars": 1 }
}"#;

/// The config, and one that differs from it.
pub(crate) fn configs(dice: &mut Dice) -> Result<[Config; 2], ConfigError> {
    let (risk_percent, panic_minutes) = (dice.within(1..4_u32), dice.within(6..40_u32));
    let compliance = format!(
        "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.10\ndrawdown_type: static\n\
         initial_balance: {INITIAL_BALANCE}\nphase: funded\nserver_zone: \"+02:00\"\n\
         daily_reset_zone: UTC\ndaily_loss_base: initial\nloss_cooldown_hours: 0\n\
         risk_per_trade_pct: 0.0{risk_percent}\nsuspend_panic_close_minutes: {panic_minutes}\n\
         stop_atr_h1: 0.3\nstop_atr_h4: 0.15\ntrail_atr_h4: 0.2\ntight_trail_atr_h1: 0.15\n\
         symbols:\n  {SYMBOL}: {{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
         volume_max: 1000, leverage: 500, slippage: 0.5, commission_pct: 0.00001 }}\n"
    );
    let parse = |compliance| {
        Config::parse(&ConfigText {
            compliance,
            thresholds: THRESHOLDS.into(),
            ..ConfigText::default()
        })
    };
    Ok([parse(compliance.clone())?, parse(compliance + "max_signal_age_min: 4\n")?])
}

pub(crate) fn terminal_settings() -> Option<Settings> {
    Some(Settings {
        mode: ExecutionMode::Active,
        account: Some(Account { login: LOGIN, server: SERVER.to_owned() }),
        symbols: vec![SYMBOL],
        backfill_bars: HISTORY_BARS,
        secret: SECRET.parse().ok()?,
        waiver: Some("a simulation".to_owned()),
        is_approved: true,
    })
}
