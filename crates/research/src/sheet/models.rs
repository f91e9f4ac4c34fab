//! Trained models on a sheet.

use rickbrain_config::{Model, SharpFall};
use rickbrain_events::counted;

use super::{Sheet, UNDEFINED, gain, percent, ratio};
use crate::train::{AllocatorFit, Fit, Foresight, GateFit, TrainReport};

impl Sheet {
    pub(super) fn training(&mut self, TrainReport { digest, model, fit }: &TrainReport) {
        self.heading(format!(
            "The {} model; once promoted it is {}",
            model.kind(),
            Model::path(*digest)
        ));
        match fit {
            Fit::Regime(fit) => {
                self.text(format!(
                    "{} hours, {} of regime, objective {:.1}",
                    fit.hours,
                    counted(fit.jumps, "change"),
                    fit.objective
                ));
                self.heading("Regimes, with hindsight");
                let state = |&(regime, share, hourly): &(_, f64, f64)| {
                    [format!("{regime}"), percent(share), gain(24.0 * hourly)]
                };
                self.table(
                    &["<Regime", "Hours", "Return in 24 hours"],
                    fit.states.iter().map(state),
                );
                self.heading("Features");
                let weight =
                    |(name, weight): &(String, f64)| [name.clone(), format!("{weight:.3}")];
                self.table(&["<Feature", "Weight"], fit.weights.iter().map(weight));
            }
            Fit::Weights(fit) => {
                let origin = if fit.from_recorded_verdicts { "the log's own" } else { "simulated" };
                self.text(format!(
                    "From {origin} verdicts. Reliability multiplies a weight; a coin's is 1."
                ));
                let rows = fit.agents.iter().map(|one| {
                    let reliability = format!("{:.3}", one.reliability);
                    [
                        one.agent.to_string(),
                        one.days.to_string(),
                        percent(one.agreement),
                        reliability,
                    ]
                });
                self.table(&["<Agent", "Days", "Agreement", "Reliability"], rows);
            }
            Fit::Gate(fit) => self.learned_gate(fit),
            Fit::Allocator(fit) => self.allocator(fit),
        }
    }

    fn learned_gate(&mut self, fit: &GateFit) {
        self.text(format!(
            "Taught on {} bars for {}. It shuts {} of those that the plain gate let through.",
            fit.taught,
            counted(fit.epoch, "epoch"),
            percent(fit.shuts)
        ));
        self.agreement(fit.disagreement);
        self.heading("On the last fifth of the days, which chose the epoch and so flatter it");
        self.foresight(&fit.held_out);
    }

    pub(super) fn foresight(&mut self, foresight: &Foresight) {
        let Foresight { sharp_fall: SharpFall { hours, atrs }, samples, falls, aucs } = *foresight;
        self.text(format!(
            "{falls} of {samples} sampled bars came before a fall of {} within {}.",
            counted(atrs, "H1 ATR"),
            counted(hours, "hour")
        ));
        let names = ["The encoder", "Low entropy", "High volatility"];
        let area = |auc: Option<f64>| auc.map_or(UNDEFINED.to_owned(), |auc| format!("{auc:.3}"));
        let rows = names.into_iter().zip(aucs).map(|(name, auc)| [name.to_owned(), area(auc)]);
        self.table(&["<Warning sign", "AUC (a coin has 0.5)"], rows);
    }

    fn allocator(&mut self, fit: &AllocatorFit) {
        let AllocatorFit { source, entries, rounds, .. } = fit;
        self.text(format!(
            "{} on {entries} entry signals from the {source}.",
            counted(rounds, "round")
        ));
        self.agreement(fit.disagreement);
        self.heading("On the days that it was trained on, which flatter it");
        let ([first, last], [low, median, high]) = (fit.rewards, fit.multipliers.map(ratio));
        self.text(format!(
            "An episode's reward went from {first:.2} to {last:.2}, where 1 is a full trade's risk."
        ));
        self.text(format!(
            "Its median multiplier is {median}, and eight in ten lie from {low} to {high}."
        ));
    }

    fn agreement(&mut self, disagreement: f64) {
        self.text(format!("The live pass is within {disagreement:.1e} of the training library's."));
    }
}
