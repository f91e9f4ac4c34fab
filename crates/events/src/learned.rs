//! What the learned models were shown, and what they made of it.

use crate::{Factor, Reading, Regime, Symbol};

/// Five stretches of ten M5 bars, oldest first.
pub type Graphs = [Graph; Graph::STEPS];

payloads! {
    /// One stretch of bars. Nodes and context are z-scores, averaged over it.
    #[derive(Copy, Default)]
    pub struct Graph {
        /// RSI, BBW, NATR, volume oscillator and CMF.
        pub nodes: [f32; Graph::NODES],
        /// The correlation of nodes 1 and 0, 2 and 0, 2 and 1, 3 and 0, and so on.
        pub edges: [f32; Graph::EDGES],
        /// The model inputs.
        pub context: [f32; Graph::CONTEXT],
    }

    /// The learned gate's word on a bar that the plain gate has let through.
    pub struct Forecast {
        pub symbol: Symbol,
        /// None while there are too few bars.
        pub graphs: Option<Graphs>,
        /// The chance of a sharp fall. Above its limit no agent is asked on this bar.
        pub danger: Reading,
    }

    /// What the learned allocator sees of an entry. Money is given as a share of equity.
    #[derive(Copy, Default)]
    pub struct Situation {
        pub confidence: f64,
        pub regime: Option<Regime>,
        pub entropy: Option<f64>,
        /// The H1 ATR as a share of the price.
        pub volatility: f64,
        pub open_risk: f64,
        /// The highest with any symbol that is held or on its way.
        pub correlation: Option<f64>,
        pub to_daily_floor: f64,
        pub to_overall_floor: f64,
    }

    /// The learned allocator's word on an entry. The bridge's answer follows it.
    #[derive(Copy)]
    pub struct Allocated {
        pub symbol: Symbol,
        pub situation: Situation,
        /// From 0 to 1, of the size that the plain rule would take.
        pub multiplier: Factor,
    }
}

impl Graph {
    pub const STEPS: usize = 5;
    pub const NODES: usize = 5;
    pub const EDGES: usize = Self::NODES * (Self::NODES - 1) / 2;
    pub const CONTEXT: usize = 15;

    /// The nodes that each edge joins.
    pub fn pairs() -> impl Iterator<Item = (usize, usize)> {
        (0..Self::NODES).flat_map(|row| (0..row).map(move |column| (row, column)))
    }

    /// The edges as a matrix, with 1 between a node and itself.
    pub fn correlations(&self) -> [[f32; Self::NODES]; Self::NODES] {
        let mut matrix = [[1.0; Self::NODES]; Self::NODES];
        for ((row, column), edge) in Self::pairs().zip(self.edges) {
            (matrix[row][column], matrix[column][row]) = (edge, edge);
        }
        matrix
    }
}
