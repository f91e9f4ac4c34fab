//! Trains the learned gate, and measures how well it foresees a sharp fall.

use rickbrain_audit::metrics::auc;
use rickbrain_config::{Judge, LearnedGate, ModelKind, Parameters, SharpFall};
use rickbrain_events::{Span, counted};
use rickbrain_indicators::networks::Encoder;
use rickbrain_learn::{EPOCHS_MAX, Example, TrainedEncoder, train_encoder};
use serde::{Deserialize, Serialize};

use super::examples::{Sample, Survey};
use super::{Fit, TrainingData};
use crate::statistics::quantile;
use crate::{Result, require};

const HELD_OUT_SHARE: f64 = 0.2;
/// Of each outcome, among the samples that are taught and among those held out.
const OUTCOMES_MIN: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct GateFit {
    pub(crate) taught: usize,
    pub(crate) epoch: usize,
    pub(crate) disagreement: f64,
    pub(crate) shuts: f64,
    pub(crate) held_out: Foresight,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Foresight {
    pub(crate) sharp_fall: SharpFall,
    pub(crate) samples: usize,
    pub(crate) falls: usize,
    /// For each of [`Judge::ALL`], the area under its ROC curve.
    pub(crate) aucs: [Option<f64>; 3],
}

impl Foresight {
    /// Each part is judged by its own encoder, and an area is the mean over the parts that have one.
    pub(crate) fn of(sharp_fall: SharpFall, parts: &[(&Encoder, &[Sample])]) -> Self {
        let mean_area = |judge: Judge| {
            let area = |&(encoder, samples): &(&Encoder, &[Sample])| {
                let case = |one: &Sample| Some((judge.danger(encoder, one.inputs())?, one.fell));
                Some((auc(samples.iter().filter_map(case))?, samples.len() as f64))
            };
            let areas: Vec<_> = parts.iter().filter_map(area).collect();
            let total: f64 = areas.iter().map(|(_, weight)| weight).sum();
            (total > 0.0).then(|| areas.iter().map(|(area, weight)| area * weight / total).sum())
        };
        let samples = parts.iter().flat_map(|(_, samples)| *samples);
        Self {
            sharp_fall,
            samples: samples.clone().count(),
            falls: samples.filter(|sample| sample.fell).count(),
            aucs: Judge::ALL.map(mean_area),
        }
    }
}

pub(super) fn train(
    data: &TrainingData<'_>,
    sharp_fall: SharpFall,
    shuts: f64,
) -> Result<(Parameters, Fit)> {
    let TrainingData { prices, period, seed, progress, .. } = *data;
    progress.begin(&format!("Training the gate on {period} (epochs, at most)"), EPOCHS_MAX, 0);
    let config = data.config.without_model(ModelKind::Gate)?;
    let survey = Survey::of(prices, &config, period, sharp_fall)?;
    let (samples, let_through) = (survey.samples(), survey.samples_let_through());
    let (taught, held_out) = split(&samples, sharp_fall);
    for part in [taught, held_out] {
        let (SharpFall { hours, atrs }, all) = (sharp_fall, part.len());
        let (atrs, hours) = (counted(atrs, "ATR"), counted(hours, "hour"));
        let falls = part.iter().filter(|sample| sample.fell).count();
        let cause = format!(
            "in one part of {period}, {falls} of {all} sampled bars came before a fall of {atrs} \
             within {hours}, and training takes {OUTCOMES_MIN} of each outcome; give more data, \
             or another --fall-atrs"
        );
        require(falls.min(all - falls) >= OUTCOMES_MIN, cause)?;
    }
    let cause = format!("the plain gate let too few bars of {period} through to set a limit by");
    require(let_through.len() >= OUTCOMES_MIN, cause)?;

    let examples = |samples: &[Sample]| -> Vec<Example> {
        samples.iter().map(|one| Example { graphs: one.graphs, fell: one.fell }).collect()
    };
    let TrainedEncoder { encoder, epoch, disagreement } =
        train_encoder(&examples(taught), &examples(held_out), seed, || progress.advance())?;
    let limit = |judge: Judge| {
        let dangers = let_through.iter().filter_map(|one| judge.danger(&encoder, one.inputs()));
        // Four places are few enough to read in a trade's story.
        (quantile(&Vec::from_iter(dangers), 1.0 - shuts).unwrap_or(0.0) * 1e4).ceil() / 1e4
    };
    let held_out = Foresight::of(sharp_fall, &[(&encoder, held_out)]);
    let fit = GateFit { taught: taught.len(), epoch, disagreement, shuts, held_out };
    let limits = Judge::ALL.map(limit);
    let gate = LearnedGate { sharp_fall, judge: Judge::Encoder, limits, encoder };
    Ok((Parameters::Gate(Box::new(gate)), Fit::Gate(fit)))
}

/// The last samples are held out. Those whose outcome reaches in among them are not taught.
fn split(samples: &[Sample], sharp_fall: SharpFall) -> (&[Sample], &[Sample]) {
    let held = (samples.len() as f64 * HELD_OUT_SHARE) as usize;
    let (earlier, held_out) = samples.split_at(samples.len() - held);
    let is_over = |sample: &Sample| {
        held_out
            .first()
            .is_none_or(|first| sample.time + Span::hours(sharp_fall.hours) <= first.time)
    };
    (&earlier[..earlier.partition_point(is_over)], held_out)
}
