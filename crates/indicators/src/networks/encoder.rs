//! The learned gate's network: attention among the nodes of each graph, then among the graphs.

use std::array::from_fn;

use rickbrain_events::{Graph, Graphs};
use serde::{Deserialize, Serialize};

use crate::networks::{Dense, blended, joined, softmax};

const NODE: usize = 8;
const STEP: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoder {
    pub embed: Dense<{ 2 * Graph::NODES }, NODE>,
    /// A node's part in a score as the one that listens, and as the one that is heard.
    pub attend: Dense<NODE, 2>,
    /// An edge's part in a score, from its correlation and the size of that.
    pub edge: Dense<2, 1>,
    /// From a node, what it heard, and the correlation of those that it heard.
    pub update: Dense<{ 2 * NODE + 1 }, NODE>,
    pub step: Dense<{ Graph::NODES * NODE + Graph::CONTEXT }, STEP>,
    /// How much a step counts, from its state and its place in time.
    pub focus: Dense<{ STEP + Graph::STEPS }, 1>,
    /// From all steps together, and the latest.
    pub verdict: Dense<{ 2 * STEP }, 1>,
}

impl Encoder {
    /// Of the leaky rectifier on attention scores, below 0.
    pub const SLOPE: f32 = 0.2;

    /// A node's value in its own place, and which node it is, so that each is embedded its own way.
    pub fn node_inputs(graph: &Graph, node: usize) -> [f32; 2 * Graph::NODES] {
        let identity = one_hot::<{ Graph::NODES }>(node);
        joined(&[&identity.map(|mine| mine * graph.nodes[node]), &identity])
    }

    /// The chance of a sharp fall, from 0 to 1.
    pub fn danger(&self, graphs: &Graphs) -> f64 {
        let steps = graphs.each_ref().map(|graph| self.encode(graph));
        let score = |step: usize| {
            self.focus.linear(joined(&[&steps[step], &one_hot::<{ Graph::STEPS }>(step)]))[0]
        };
        let all = blended(softmax(from_fn(score)), &steps);
        let [logit] = self.verdict.linear(joined(&[&all, &steps[Graph::STEPS - 1]]));
        f64::from(1.0 / (1.0 + libm::expf(-logit)))
    }

    fn encode(&self, graph: &Graph) -> [f32; STEP] {
        let nodes: [_; Graph::NODES] =
            from_fn(|node| self.embed.tanh(Self::node_inputs(graph, node)));
        let (parts, edges) = (nodes.map(|node| self.attend.linear(node)), graph.correlations());
        let updated: [_; Graph::NODES] = from_fn(|listener| {
            let edges = edges[listener];
            let attention = softmax(from_fn(|heard| {
                let [by_edge] = self.edge.linear([edges[heard], edges[heard].abs()]);
                let score = parts[listener][0] + parts[heard][1] + by_edge;
                if score < 0.0 { score * Self::SLOPE } else { score }
            }));
            let (message, bond) =
                (blended(attention, &nodes), blended(attention, &edges.map(|edge| [edge])));
            self.update.tanh(joined(&[&nodes[listener], &message, &bond]))
        });
        self.step.tanh(joined(&[updated.as_flattened(), &graph.context]))
    }
}

fn one_hot<const N: usize>(place: usize) -> [f32; N] {
    from_fn(|index| f32::from(index == place))
}
