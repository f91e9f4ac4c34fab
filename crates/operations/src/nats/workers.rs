//! The lab's trials, run by other machines.

use std::convert::Infallible;

use rickbrain_events::{Digest, TrialOutcome};
use rickbrain_research::{Done, Error as LabError, Job, Pieces, Prices, Runner, Trial};

use crate::nats::queue::Queue;
use crate::nats::{Cluster, Error, Result};

pub struct Workers {
    queue: Queue,
    /// A program is code, so whoever can send one can run anything here.
    runs_programs: bool,
}

impl Workers {
    pub fn of_build(cluster: &Cluster, build: &str) -> Result<Self> {
        Ok(Self { queue: Queue::open(cluster, build)?, runs_programs: cluster.is_private })
    }

    /// Is one of them. A job that fails is answered with the cause.
    pub fn work(&self) -> Result<Infallible> {
        let mut held = None;
        loop {
            self.queue
                .serve_one(|job| self.run_job(&job, &mut held).map_err(|it| it.to_string()))?;
        }
    }

    /// Only the latest prices are held, since they may take gigabytes.
    fn run_job(&self, job: &Job, held: &mut Option<Prices>) -> Result<Vec<TrialOutcome>, LabError> {
        if !self.runs_programs && job.has_programs()? {
            let cause = "a worker runs programs only from NATS servers that ask for a login";
            return Err(LabError::Input(cause.to_owned()));
        }
        let kept = held.take().filter(|prices| prices.digest() == job.data);
        let fetch = || {
            self.queue.say(&format!("Fetching the prices {}", job.data.short()));
            Pieces::fetch(job.data, |name| Ok(self.fetch(name)?))
        };
        let prices = held.insert(kept.map_or_else(fetch, Ok)?);
        self.queue.say(&format!("Running a job on {}", job.data.short()));
        job.run(prices)
    }

    fn fetch(&self, name: Digest) -> Result<Vec<u8>> {
        let shelf = &self.queue.data;
        let bytes = shelf.last(&shelf.subject(name))?.map(|stored| shelf.contents(&stored.payload));
        let missing = || Error::Failed(format!("the servers lack the data {name}; run it again"));
        bytes.transpose()?.flatten().ok_or_else(missing)
    }

    fn share(&self, prices: &Prices) -> Result<(), LabError> {
        let shelf = &self.queue.data;
        if shelf.last(&shelf.subject(prices.digest()))?.is_some() {
            return Ok(());
        }
        Pieces::store(prices, |name, bytes| {
            Ok(shelf.publish_after(&shelf.subject(name), 0, shelf.wrap(bytes)?).map(drop)?)
        })
    }
}

impl Runner for Workers {
    fn run(&self, prices: &Prices, trials: &[&Trial], done: Done<'_>) -> Result<(), LabError> {
        if trials.is_empty() {
            return Ok(());
        }
        self.share(prices)?;
        let (data, jobs) = (prices.digest(), Job::divide(trials)?);
        let job = |place: usize| Job::new(data, trials, &jobs[place]);
        self.queue.run(jobs.len(), job, |place, outcomes: Vec<TrialOutcome>| {
            jobs[place].iter().zip(outcomes).try_for_each(|(&trial, outcome)| done(trial, outcome))
        })
    }
}

impl From<Error> for LabError {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}
