//! The account and the config of a run: a firm's preset with tight stops and a loose gate, so that an
//! hour holds trades.

use rickbrain_config::{Config, Period, Preset};
use rickbrain_events::{
    Account, ConfigText, ExecutionMode, Span, StrategiesText, Symbol, Timestamp,
};
use rickbrain_mt5::Settings;

use crate::dice::Dice;
use crate::firm::{FIRMS, Peak, Terms};
use crate::market::{COIN, HISTORY_BARS, INDEX, Listing, METAL, STRAY, TOKEN};
use crate::violation::Checked;
use crate::{Circumstance, Invariant, traders};

pub(crate) const LOGIN: u64 = 1;
pub(crate) const SERVER: &str = "Simulated";
pub(crate) const SECRET: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
pub(crate) const SERVER_AHEAD: Span = Span::hours(2);
pub(crate) const COMMISSION: f64 = 0.000_01;
pub(crate) const SWAP_A_YEAR: f64 = 0.3;
pub(crate) const EURO: f64 = 1.1;
/// As config has them: on each side of a release, and ahead of that to close in.
pub(crate) const BLACKOUT: Span = Span::minutes(2);
pub(crate) const CLOSE_LEAD: Span = Span::minutes(2);

/// The end of Wednesday, 2030-01-16, in UTC. The metal pays three nights' swap for it.
const MIDNIGHT: Timestamp = Timestamp::from_millis(1_894_838_400_000);
/// The metal's sessions are written in this zone, in which its break lies within one day.
const SESSION_ZONE_AHEAD: Span = Span::hours(12);

const THRESHOLDS: &str = r#"{
  "entropy": { "entropy_min_fold": 0.02, "entropy_collapse_threshold": 0.01 },
  "gate": { "swing_distance_atr": 50, "swing_lookback_bars": 5, "expansion_min": 0.01 },
  "regime": { "half_lives_hours": [2, 4, 8], "neutral_hours": 8, "jump_penalty": 1 },
  "data": { "gap_max_fraction": 0.5 },
  "agents": { "tradability": { "weight": 0 }, "regime": { "weight": 0 }, "trend": { "weight": 0 },
              "volume": { "weight": 1, "window_bars": 2 } },
  "hysteresis": { "confirmation_bars_required": 1, "state_change_cooldown_bars": 1 }
}"#;

pub(crate) struct Setting {
    pub(crate) terms: Terms,
    pub(crate) is_funded: bool,
    /// Shortly before the firm's midnight or the server's.
    pub(crate) start: Timestamp,
    pub(crate) storm: Span,
    pub(crate) listings: Vec<Listing>,
    pub(crate) metal_pause: Period,
    /// None if the terminal has no calendar until the calm.
    pub(crate) releases: Option<Vec<Timestamp>>,
    pub(crate) reopens_at_rollover: bool,
    /// How long the terminal's history takes to show a deal.
    pub(crate) deal_lag: Span,
    /// In millionths of the price.
    pub(crate) stops_level: i64,
    pub(crate) freeze_level: i64,
    /// Otherwise at the price that reached it.
    pub(crate) fills_targets_at_level: bool,
    /// How often each trader speaks. None in a run that has only signals.
    pub(crate) instruction_period: Option<Span>,
    pub(crate) allows_short: bool,
    pub(crate) has_roster: bool,
    pub(crate) risk: f64,
    panic_minutes: u32,
    gap_atr: f64,
}

/// What an owner changes between two starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Edit {
    None,
    SignalAge,
    InitialBalance(u32),
    DailyLoss(f64),
    Unlist(Symbol),
    RemoveSpec(Symbol),
    ForbidShorts,
    /// One trader leaves `strategies.yaml`.
    Delist,
}

impl Edit {
    pub(crate) fn circumstance(self) -> Option<Circumstance> {
        match self {
            Self::None | Self::SignalAge => None,
            Self::InitialBalance(_) => Some(Circumstance::InitialBalanceEdited),
            Self::DailyLoss(_) => Some(Circumstance::LossLimitEdited),
            Self::Unlist(_) => Some(Circumstance::SymbolUnlisted),
            Self::RemoveSpec(_) => Some(Circumstance::SpecRemoved),
            Self::ForbidShorts => Some(Circumstance::ShortsForbidden),
            Self::Delist => Some(Circumstance::StrategyDelisted),
        }
    }
}

impl Setting {
    pub(crate) fn new(dice: &mut Dice) -> Self {
        let terms = dice.pick(&FIRMS).unwrap_or(FIRMS[0]);
        let ahead = if dice.chance(0.5) { Span::hours(terms.hours_ahead) } else { SERVER_AHEAD };
        let start = MIDNIGHT - ahead - Span::minutes(5 * dice.within(1..9));
        let storm = dice.seconds(20 * 60..55 * 60);
        let second = dice.pick(&[METAL, INDEX]).filter(|_| dice.chance(0.6));
        let others = [TOKEN, STRAY].into_iter().filter(|_| dice.chance(0.5));
        let listings = [COIN].into_iter().chain(second).chain(others).collect();
        let from = start + Span::minutes(dice.within(8..40));
        let pause =
            if dice.chance(0.3) { Span::hours(3) } else { Span::minutes(dice.within(3..12)) };
        let releases = (0..dice.within(0..3)).map(|_| start + dice.seconds(300..1_800));
        Self {
            releases: Some(releases.collect()).filter(|_| dice.chance(0.96)),
            metal_pause: Period { from, until: from + pause },
            is_funded: dice.chance(0.5),
            reopens_at_rollover: dice.chance(0.4),
            deal_lag: if dice.chance(0.3) { dice.seconds(0..4) } else { Span::ZERO },
            stops_level: if dice.chance(0.4) { 400 } else { 0 },
            freeze_level: if dice.chance(0.25) { 200 } else { 0 },
            fills_targets_at_level: dice.chance(0.5),
            instruction_period: Some(dice.seconds(50..200)).filter(|_| dice.chance(0.7)),
            allows_short: dice.chance(0.8),
            has_roster: dice.chance(0.5),
            // One tick must cost less than lies between the kill level and the floor.
            risk: if terms.daily_loss < 0.05 {
                0.007
            } else {
                f64::from(dice.within(2..6_u32)) / 200.0
            },
            panic_minutes: dice.within(6..40),
            gap_atr: dice.pick(&[0.1, 3.0]).unwrap_or_default(),
            terms,
            start,
            storm,
            listings,
        }
    }

    pub(crate) fn edit(&self, dice: &mut Dice) -> Edit {
        let listed = self.watched(Edit::None);
        let symbol = dice.pick(&listed[1..]);
        let edits = [
            Some(Edit::SignalAge),
            dice.pick(&[50_000, 200_000]).map(Edit::InitialBalance),
            dice.pick(&[0.005, 0.01, 0.02]).map(Edit::DailyLoss),
            symbol.map(Edit::Unlist),
            symbol.map(Edit::RemoveSpec),
            self.allows_short.then_some(Edit::ForbidShorts),
            self.has_roster.then_some(Edit::Delist),
        ];
        dice.pick(&edits).flatten().unwrap_or(Edit::SignalAge)
    }

    /// As `host.toml` lists them.
    pub(crate) fn watched(&self, edit: Edit) -> Vec<Symbol> {
        let is_dropped = |symbol| edit == Edit::Unlist(symbol) || edit == Edit::RemoveSpec(symbol);
        let symbols = self.listings.iter().map(|listing| listing.symbol);
        symbols.filter(|&symbol| symbol != STRAY.symbol && !is_dropped(symbol)).collect()
    }

    pub(crate) fn config(&self, edit: Edit) -> Checked<Config> {
        let Self { risk, panic_minutes, terms, .. } = self;
        let mut own = format!(
            "phase: {}\nloss_cooldown_hours: 0\nrisk_per_trade_pct: {risk}\n\
             suspend_panic_close_minutes: {panic_minutes}\nexchange_rates: {{ EUR: {EURO} }}\n\
             stop_atr_h1: 0.3\nstop_atr_h4: 0.15\ntrail_atr_h4: 0.2\ntight_trail_atr_h1: 0.15\n\
             news_blackout_before_min: 2\nnews_blackout_after_min: 2\nclose_lead_min: 2\n\
             no_entry_before_break_min: 3\ncorrelation_max: 0.95\n",
            if self.is_funded { "funded" } else { "challenge" }
        );
        if terms.peak == Peak::Equity {
            own += "drawdown_type: trailing\n";
        }
        if terms.bans_news(false) {
            own += "news_trading_forbidden: true\n";
        }
        if self.allows_short && edit != Edit::ForbidShorts {
            own += "allow_short: true\n";
        }
        own += &match edit {
            Edit::SignalAge => "max_signal_age_min: 4\n".to_owned(),
            Edit::InitialBalance(balance) => format!("initial_balance: {balance}\n"),
            Edit::DailyLoss(share) => format!("max_daily_loss_pct: {share}\n"),
            _ => String::new(),
        };
        let preset = terms.preset.parse().unwrap_or(Preset::DEFAULT).text().compliance;
        let is_replaced =
            |line: &str| own.lines().any(|new| new.split(':').next() == line.split(':').next());
        let kept = preset.lines().filter(|line| !is_replaced(line));
        let kept: String =
            kept.map(|line| format!("{}\n", line.split('#').next().unwrap_or_default())).collect();
        let specified = self
            .listings
            .iter()
            .filter(|one| **one != STRAY && edit != Edit::RemoveSpec(one.symbol));
        let specs: String = specified.map(|&listing| self.spec(listing)).collect();
        let compliance = format!("{own}{kept}symbols:\n{specs}");
        let listing = self.has_roster.then(|| traders::listing(edit));
        let strategies = listing.map(|listing| StrategiesText { listing, files: Vec::new() });
        let text = ConfigText {
            compliance,
            thresholds: THRESHOLDS.into(),
            strategies,
            ..ConfigText::default()
        };
        Config::parse(&text).map_err(|error| Invariant::NoStopWithoutCause.broken(error))
    }

    fn spec(&self, listing: Listing) -> String {
        let Listing { symbol, contract, .. } = listing;
        let currency = if listing.is_in_euros { "EUR" } else { "USD" };
        let mut keys = format!(
            "digits: 2, contract_size: {contract}, volume_min: 0.01, volume_step: 0.01, \
             volume_max: 1000, leverage: 500, commission_pct: {COMMISSION}, \
             swap_long_pct_year: -{SWAP_A_YEAR}, profit_currency: {currency}, \
             max_allowed_spread: {}",
            listing.spread_max()
        );
        if listing == METAL {
            let [closes, opens] = [self.metal_pause.from, self.metal_pause.until].map(|time| {
                (time + SESSION_ZONE_AHEAD).to_utc().time().to_string()[..5].to_owned()
            });
            keys += &format!(
                ", swap_triple_day: Wed, gap_atr: {}, session_zone: '+12:00', \
                 sessions: ['Mon-Sun 00:00-{closes}', 'Mon-Sun {opens}-24:00']",
                self.gap_atr
            );
        }
        format!("  {symbol}: {{ {keys} }}\n")
    }
}

pub(crate) fn terminal_settings(symbols: Vec<Symbol>) -> Option<Settings> {
    Some(Settings {
        mode: ExecutionMode::Active,
        account: Some(Account { login: LOGIN, server: SERVER.to_owned() }),
        symbols,
        backfill_bars: HISTORY_BARS,
        secret: SECRET.parse().ok()?,
        waiver: Some("a simulation".to_owned()),
        is_approved: true,
    })
}
