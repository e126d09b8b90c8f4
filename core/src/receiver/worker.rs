//! An inbox's flow for a worker: take an event, run its handler, and record the result.

use std::sync::Arc;

use bytes::Bytes;
use web_time::Instant;

use super::endpoint::Shared;
use super::inbox::Details;
use super::log::Level;
use super::report::{Reporter, event_name};
use super::routes::Routes;
use super::session::{Host, Step};
use super::{Failure, Outcome, Response};
use crate::store::{EventQueue, Finished, Job, Pending, StoreError};
use crate::{ConfigError, Delivery};

/// Runs stored events, one at a time.
pub(super) struct Worker {
    pub(super) shared: Arc<Shared>,
    pub(super) host: Host,
    pub(super) queue: EventQueue,
    pub(super) routes: Option<Routes>,
}

/// A run whose result is on its way to the store.
struct Finishing {
    reporter: Reporter,
    event: Option<Delivery<Bytes>>,
    name: String,
    response: Response,
    finished: Pending<Finished>,
}

impl Worker {
    /// Works until the queue is stopped.
    pub(super) async fn run(self) -> Step {
        let (mut runs, mut next) = (0, self.queue.take(true));
        loop {
            let finishing = match next.await {
                Ok(Some(job)) => Some(self.run_job(job).await),
                Ok(None) => return Step::Finished(runs),
                Err(error) => {
                    self.log_outage(error);
                    None
                }
            };
            runs += u64::from(finishing.is_some());
            if self.host.is_interrupted() {
                finish(finishing).await;
                return Step::Finished(runs);
            }
            // Asked for now, so that it shares a round trip with the last event's result.
            next = self.queue.take(true);
            finish(finishing).await;
        }
    }

    /// Works until nothing is due. If the store fails, the last step is a response with that error.
    pub(super) async fn drain(self) -> Step {
        let mut runs = 0;
        while !self.host.is_interrupted() {
            match self.queue.take(false).await {
                Ok(Some(job)) => finish(Some(self.run_job(job).await)).await,
                Ok(None) => break,
                Err(error) => {
                    let response =
                        Response::retry_later(Outcome::Unavailable, self.shared.settings.lease);
                    return Step::Respond(response.because(Failure::Store(error)));
                }
            }
            runs += 1;
        }
        Step::Finished(runs)
    }

    async fn run_job(&self, job: Job) -> Finishing {
        let stored = job.event();
        let mut reporter = self.reporter();
        reporter.origin.tenant.clone_from(&stored.tenant);
        reporter.origin.run = Some(job.attempt());

        let (event, result) = match serde_json::from_str::<Details>(&stored.details) {
            Ok(Details { delivery, trace }) => {
                reporter.origin.trace = trace;
                let (scheme, body) = (self.shared.verifier.scheme(), stored.body.clone().into());
                let mut event = Delivery::restore(scheme, body, &stored.headers, delivery);
                event.set_record(reporter.origin.scope.clone(), stored.key.clone());
                let result = self.handle(&event).await;
                (Some(event), result)
            }
            Err(error) => {
                let problem = format!("the stored event cannot be read by this release: {error}");
                (None, Err(Failure::Store(StoreError::new(problem))))
            }
        };
        let name = event.as_ref().map_or_else(|| "an event".to_owned(), event_name);
        let finished = job.finish(result.as_ref().map(drop).map_err(Failure::to_string));
        let response =
            result.map_or_else(Response::failed, |()| Response::accepted(Outcome::Processed));
        Finishing { reporter, event, name, response, finished }
    }

    async fn handle(&self, event: &Delivery<Bytes>) -> Result<(), Failure> {
        // It had a route when it was accepted. During a deploy, the retry may find a worker that has it too.
        let no_route =
            || Failure::Config(ConfigError::new("this process's router has no handler for it"));
        let route =
            self.routes.as_ref().map(|routes| routes.find(event.content()).ok_or_else(no_route));
        self.host.run(Step::Handle(event.clone(), route.transpose()?)).await.map(drop)
    }

    fn log_outage(&self, error: StoreError) {
        if let Some(note) = self.shared.error_lines.admit(Instant::now()) {
            let what = format!("could not take events from the inbox{note}");
            self.reporter().log(Level::Error, &what, Some(&Failure::Store(error)));
        }
    }

    fn reporter(&self) -> Reporter {
        let origin = super::admission::origin(&self.shared, &Default::default());
        Reporter { shared: Arc::clone(&self.shared), host: self.host.clone(), origin }
    }
}

/// Waits until a run's result is recorded, and then logs and reports it.
async fn finish(finishing: Option<Finishing>) {
    let Some(Finishing { reporter, event, name, response, finished }) = finishing else { return };
    let what = match finished.await {
        Finished::Done => None,
        Finished::Retry(wait) => {
            Some(format!("will retry in {} s: could not handle {name}", wait.as_secs()))
        }
        Finished::Failed => {
            Some(format!("out of retries, kept as failed: could not handle {name}"))
        }
    };
    if let Some(what) = what {
        reporter.log(Level::Error, &what, response.error.as_ref());
    }
    reporter.report(event.as_ref(), &response);
}
