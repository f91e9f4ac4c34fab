//! What the scientist is to be told that it holds. Few records change that, and only those sort it.

use rickbrain_events::{State, Strategy, Symbol};
use serde::{Deserialize, Serialize};

use crate::state::trades::Trades;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ScientistsPositions {
    as_found: Vec<(Symbol, State)>,
    pub(crate) by_symbol: Vec<(Symbol, State)>,
}

impl ScientistsPositions {
    pub(crate) fn follow(&mut self, trades: &Trades, scientist: Strategy) {
        let coming = trades.entries.iter().filter(|one| one.approved.strategy == scientist);
        let open =
            trades.open.iter().filter(|one| one.policy.is_some() && one.opened.obeys(scientist));
        let found = (coming.map(|one| (one.approved.symbol, one.released)))
            .chain(open.map(|one| (one.opened.symbol, one.released)))
            .map(|(symbol, released)| (symbol, if released { State::Flat } else { State::Long }));
        if !found.clone().eq(self.as_found.iter().copied()) {
            self.as_found = found.collect();
            self.by_symbol.clone_from(&self.as_found);
            self.by_symbol.sort_by_key(|&(symbol, _)| symbol);
        }
    }
}
