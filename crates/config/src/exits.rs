//! How a position that a 0/1 signal opened gets out: `compliance.yaml`'s keys, under a strategy's.

use rickbrain_events::{Factor, Strategy, Symbol};
use serde::{Deserialize, Serialize};

use crate::Config;
use crate::check::{Checked, fraction, within};

macro_rules! exits {
    (multiples: $($multiple:ident),*; switches: $($(#[$doc:meta])* $switch:ident),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        pub struct Exits {
            pub stop_pct: Option<Factor>,
            pub partial_close_fraction: Factor,
            $(pub $multiple: Factor,)*
            $(pub $switch: bool,)*
        }

        /// What is left out stays as it is.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct ExitChanges {
            /// A stop at this fraction of the price, in place of the ATR stop.
            stop_pct: Option<Factor>,
            partial_close_fraction: Option<Factor>,
            $($multiple: Option<Factor>,)*
            $($(#[$doc])* $switch: Option<bool>,)*
        }

        impl ExitChanges {
            fn laid_over(&self, exits: Exits) -> Exits {
                Exits {
                    stop_pct: self.stop_pct.or(exits.stop_pct),
                    partial_close_fraction: (self.partial_close_fraction)
                        .unwrap_or(exits.partial_close_fraction),
                    $($multiple: self.$multiple.unwrap_or(exits.$multiple),)*
                    $($switch: self.$switch.unwrap_or(exits.$switch),)*
                }
            }

            pub(crate) fn check(&self) -> Checked {
                let multiples = || Factor::new(1, 2)..=Factor::new(100, 0);
                $(within(stringify!($multiple), self.$multiple.unwrap_or(Factor::ONE), multiples())?;)*
                fraction("partial_close_fraction", self.partial_close_fraction)?;
                fraction("stop_pct", self.stop_pct)
            }
        }

        impl Config {
            pub fn exits(&self, strategy: Strategy, symbol: Symbol) -> Exits {
                let usual = Exits {
                    stop_pct: None,
                    partial_close_fraction: self.rules.partial_close_fraction,
                    $($multiple: self.rules.$multiple,)*
                    $($switch: true,)*
                };
                let Some(listed) = self.listed(strategy) else { return usual };
                let own = listed.exits.laid_over(usual);
                listed.exits_by_symbol.get(&symbol).map_or(own, |changes| changes.laid_over(own))
            }
        }
    };
}

exits! {
    multiples: stop_atr_h1, stop_atr_h4, partial_close_at_r, trail_atr_h4, tight_trail_atr_h1,
        trail_step_atr_h1;
    switches:
        partial_close,
        break_even,
        trailing,
        /// Without it, state 0 closes at market.
        tight_trailing
}
