//! Teaches the graph-attention encoder which graphs come before a sharp fall.

use candle_core::{D, DType, Device, Tensor};
use candle_nn::Optimizer;
use candle_nn::ops::{leaky_relu, sigmoid, softmax};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rickbrain_events::{Graph, Graphs};
use rickbrain_indicators::networks::Encoder;

use crate::layer::{Layer, optimizer, rows, values};
use crate::{Error, Result, disagreement};

pub const EPOCHS_MAX: usize = 20;
/// Training ends after this many epochs that did no better on the held-out examples.
const PATIENCE: usize = 3;
const BATCH: usize = 128;

#[derive(Debug, Clone)]
pub struct Example {
    pub graphs: Graphs,
    pub fell: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TrainedEncoder {
    pub encoder: Encoder,
    /// The one that did best on the held-out examples, from 1.
    pub epoch: usize,
    /// Between the live pass and candle's, at most, on those examples.
    pub disagreement: f64,
}

pub fn train_encoder(
    taught: &[Example],
    held_out: &[Example],
    seed: u64,
    after_epoch: impl Fn(),
) -> Result<TrainedEncoder> {
    let mut draws = ChaCha8Rng::seed_from_u64(seed);
    let network = Network::new(&mut draws)?;
    let mut optimizer = optimizer(&network.layers())?;
    let (mut taught, held_out) = (Vec::from_iter(taught), Vec::from_iter(held_out));
    if taught.is_empty() || held_out.is_empty() {
        return Err(Error::NoExamples);
    }
    let mut best: Option<(f32, TrainedEncoder)> = None;
    for epoch in 1..=EPOCHS_MAX {
        taught.shuffle(&mut draws);
        for batch in taught.chunks(BATCH) {
            optimizer.backward_step(&cross_entropy(&network.logits(batch)?, batch)?)?;
        }
        let logits = held_out.chunks(BATCH).map(|batch| Ok(network.logits(batch)?.detach()));
        let logits = Tensor::cat(&logits.collect::<Result<Vec<_>>>()?, 0)?;
        let loss: f32 = cross_entropy(&logits, &held_out)?.to_scalar()?;
        after_epoch();
        match &best {
            Some((least, kept)) if *least <= loss && epoch >= kept.epoch + PATIENCE => break,
            Some((least, _)) if *least <= loss => {}
            _ => {
                let encoder = network.export()?;
                let live = held_out.iter().map(|example| encoder.danger(&example.graphs));
                let disagreement = disagreement(live, values(&sigmoid(&logits)?)?)?;
                best = Some((loss, TrainedEncoder { encoder, epoch, disagreement }));
            }
        }
    }
    best.map(|(_, trained)| trained).ok_or(Error::NoExamples)
}

/// In a form that no logit can overflow.
fn cross_entropy(logits: &Tensor, examples: &[&Example]) -> Result<Tensor> {
    let labels = rows(examples.iter().map(|example| f32::from(example.fell)).collect(), 1)?;
    let softplus = (logits.relu()? + (logits.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
    Ok((softplus - (logits * labels)?)?.mean_all()?)
}

/// [`Encoder`], layer for layer.
struct Network {
    embed: Layer,
    attend: Layer,
    edge: Layer,
    update: Layer,
    step: Layer,
    focus: Layer,
    verdict: Layer,
}

impl Network {
    fn new(draws: &mut ChaCha8Rng) -> Result<Self> {
        let blank = Encoder::default();
        Ok(Self {
            embed: Layer::shaped_as(&blank.embed, draws)?,
            attend: Layer::shaped_as(&blank.attend, draws)?,
            edge: Layer::shaped_as(&blank.edge, draws)?,
            update: Layer::shaped_as(&blank.update, draws)?,
            step: Layer::shaped_as(&blank.step, draws)?,
            focus: Layer::shaped_as(&blank.focus, draws)?,
            verdict: Layer::shaped_as(&blank.verdict, draws)?,
        })
    }

    fn layers(&self) -> [&Layer; 7] {
        let Self { embed, attend, edge, update, step, focus, verdict } = self;
        [embed, attend, edge, update, step, focus, verdict]
    }

    fn export(&self) -> Result<Encoder> {
        Ok(Encoder {
            embed: self.embed.export()?,
            attend: self.attend.export()?,
            edge: self.edge.export()?,
            update: self.update.export()?,
            step: self.step.export()?,
            focus: self.focus.export()?,
            verdict: self.verdict.export()?,
        })
    }

    /// One row for each example.
    fn logits(&self, examples: &[&Example]) -> Result<Tensor> {
        let (count, graphs) = (examples.len(), examples.iter().flat_map(|one| &one.graphs));
        let steps = self.encode(&Vec::from_iter(graphs))?;
        let places = Tensor::eye(Graph::STEPS, DType::F32, &Device::Cpu)?.repeat((count, 1))?;
        let scores = self.focus.linear(&Tensor::cat(&[&steps, &places], 1)?)?;
        let attention = softmax(&scores.reshape((count, 1, Graph::STEPS))?, D::Minus1)?;
        let steps = steps.reshape((count, Graph::STEPS, ()))?;
        let both = [attention.matmul(&steps)?, steps.narrow(1, Graph::STEPS - 1, 1)?];
        self.verdict.linear(&Tensor::cat(&both, 1)?.reshape((count, ()))?)
    }

    /// One row for each graph.
    fn encode(&self, graphs: &[&Graph]) -> Result<Tensor> {
        const NODES: usize = Graph::NODES;
        let count = graphs.len();
        let of_nodes = |graph| (0..NODES).flat_map(move |node| Encoder::node_inputs(graph, node));
        let inputs = rows(graphs.iter().copied().flat_map(of_nodes).collect(), 2 * NODES)?;
        let edges = rows(graphs.iter().flat_map(|one| one.correlations()).flatten().collect(), 1)?;
        let context = rows(graphs.iter().flat_map(|one| one.context).collect(), Graph::CONTEXT)?;

        let nodes = self.embed.tanh(&inputs)?;
        let parts = self.attend.linear(&nodes)?.reshape((count, NODES, 2))?;
        let (listeners, heard) = (parts.narrow(2, 0, 1)?, parts.narrow(2, 1, 1)?.transpose(1, 2)?);
        let by_edge = self.edge.linear(&Tensor::cat(&[&edges, &edges.abs()?], 1)?)?;
        let scores =
            (listeners.broadcast_add(&heard)? + by_edge.reshape((count, NODES, NODES))?)?;
        let attention = softmax(&leaky_relu(&scores, f64::from(Encoder::SLOPE))?, D::Minus1)?;

        let messages = attention.matmul(&nodes.reshape((count, NODES, ()))?)?;
        let bonds = (&attention * edges.reshape((count, NODES, NODES))?)?.sum_keepdim(2)?;
        let told = [nodes, messages.flatten_to(1)?, bonds.flatten_to(1)?];
        let updated = self.update.tanh(&Tensor::cat(&told, 1)?)?.reshape((count, ()))?;
        self.step.tanh(&Tensor::cat(&[updated, context], 1)?)
    }
}
