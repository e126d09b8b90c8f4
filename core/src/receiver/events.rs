//! The events of a verified request: split from their batch, routed and keyed. Their answers add up here.

use std::collections::HashSet;
use std::vec;

use bytes::Bytes;

use super::log::Level;
use super::report::{Reporter, event_name};
use super::routes::Routes;
use super::session::Step;
use super::{Failure, Outcome, Response};
use crate::store::RecordId;
use crate::{Delivery, StoreError};

/// The most events that go to the store together. A delivery can be ten times the size of its event, so
/// a larger batch is taken in several groups.
const GROUP: usize = 4096;

/// An event that has a handler, and is not a repeat of an earlier one in its batch.
pub(super) struct Event {
    pub(super) delivery: Delivery<Bytes>,
    pub(super) route: Option<u32>,
    /// `None` if it has no key, or there is no store.
    pub(super) record: Option<RecordId>,
}

/// One request's events, and its answer so far.
pub(super) struct Events {
    pub(super) reporter: Reporter,
    routes: Option<Routes>,
    waiting: Waiting,
    /// The records of a batch's earlier events.
    seen: HashSet<RecordId>,
    has_logged_missing_id: bool,
    answer: Option<Response>,
}

enum Waiting {
    Single(Option<Delivery<Bytes>>),
    Batch(Delivery<Bytes>, vec::IntoIter<Bytes>),
}

impl Events {
    pub(super) fn new(
        reporter: Reporter,
        routes: Option<Routes>,
        request: Delivery<Bytes>,
    ) -> Self {
        // The events of a nested batch are no slices of the body.
        let is_nested = request.scheme().layout().batch.is_none();
        let slice = |body| {
            if is_nested {
                Bytes::copy_from_slice(body)
            } else {
                request.body_owner().slice_ref(body)
            }
        };
        let bodies = request.elements().map(|bodies| Vec::from_iter(bodies.into_iter().map(slice)));
        let waiting = match bodies {
            Some(bodies) => Waiting::Batch(request, bodies.into_iter()),
            None => Waiting::Single(Some(request)),
        };
        let (seen, answer) = (HashSet::new(), None);
        Self { reporter, routes, waiting, seen, has_logged_missing_id: false, answer }
    }

    /// The next events to look up together; `None` when none is left.
    pub(super) async fn next_group(&mut self) -> Option<Vec<Event>> {
        let mut group = Vec::new();
        while group.len() < GROUP
            && let Some(delivery) = self.waiting.next()
        {
            if self.reporter.host.is_interrupted() {
                self.postpone(&delivery);
            } else {
                group.extend(self.prepare(delivery).await);
            }
        }
        Some(group).filter(|group| !group.is_empty())
    }

    /// `None` if the event is settled without a handler.
    async fn prepare(&mut self, mut delivery: Delivery<Bytes>) -> Option<Event> {
        let route = self.routes.as_ref().map(|routes| routes.find(delivery.content()));
        if route == Some(None) {
            self.settle(&delivery, Response::accepted(Outcome::Ignored));
            return None;
        }
        let scope = self.reporter.origin.scope.clone();
        let key = if self.reporter.shared.settings.has_key {
            delivery.set_record(scope.clone(), delivery.key());
            match self.reporter.host.name(Step::Key(delivery.clone())).await {
                Ok(key) => key,
                Err(failure) => {
                    self.fail("the key function failed on", &delivery, failure);
                    return None;
                }
            }
        } else {
            self.own_key(&delivery)
        };
        let recorded = scope.as_deref().zip(key.as_deref()).filter(|_| self.is_recorded());
        let record =
            recorded.map(|(scope, key)| RecordId::for_tenant(scope, delivery.tenant(), key));
        delivery.set_record(scope, key);
        if delivery.is_batch_event() && record.is_some_and(|record| !self.seen.insert(record)) {
            self.settle(&delivery, Response::accepted(Outcome::Duplicate));
            return None;
        }
        Some(Event { delivery, route: route.flatten(), record })
    }

    fn own_key(&mut self, delivery: &Delivery<Bytes>) -> Option<String> {
        let key = delivery.key();
        if self.is_recorded() && !self.has_logged_missing_id && delivery.unreadable_id() {
            self.has_logged_missing_id = true;
            let provider = delivery.provider();
            let what =
                format!("no id was found in a {provider} event, so a duplicate would run again");
            self.reporter.log(Level::Warn, &what, None);
        }
        key
    }

    fn is_recorded(&self) -> bool {
        self.reporter.shared.has_store()
    }

    /// Runs an event's handler, settles the event, and says whether it succeeded.
    pub(super) async fn run(&mut self, Event { delivery, route, .. }: &Event) -> bool {
        if self.reporter.host.is_interrupted() {
            self.postpone(delivery);
            return false;
        }
        match self.reporter.host.run(Step::Handle(delivery.clone(), *route)).await {
            Ok(success) => {
                if success.is_ignored && self.reporter.shared.is_first_ignored_value(*route) {
                    let what = format!(
                        "the handler's return value was not sent. To send it, return a reply \
                         that has it as its body. This is logged once, here for {}",
                        event_name(delivery)
                    );
                    self.reporter.log(Level::Warn, &what, None);
                }
                self.settle(delivery, Response::new(Outcome::Processed, success.reply));
                true
            }
            Err(failure) => {
                let what = if is_retried(delivery) {
                    "could not handle"
                } else {
                    "the provider will not retry, so resend it by hand: could not handle"
                };
                self.fail(what, delivery, failure);
                false
            }
        }
    }

    /// Settles events that the store could not take. Where the provider would not send them again, they
    /// run unrecorded: losing them is worse.
    pub(super) async fn store_failed(&mut self, verb: &str, events: Vec<Event>, error: StoreError) {
        let failure = Failure::Store(error);
        let (retried, unretried): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|event| is_retried(&event.delivery));
        if let Some(first) = unretried.first() {
            let what = format!(
                "the provider never retries, so this runs without a duplicate check: could not {verb}"
            );
            self.reporter.log_failure(&what, &first.delivery, &failure);
        }
        for event in &unretried {
            self.run(event).await;
        }
        let Some(first) = retried.first() else { return };
        self.reporter.log_failure(&format!("could not {verb}"), &first.delivery, &failure);
        let response = self.retry_later(Outcome::Unavailable).because(failure);
        retried.iter().for_each(|event| self.settle(&event.delivery, response.clone()));
        // Each later group would wait out the same timeout.
        while let Some(delivery) = self.waiting.next() {
            self.settle(&delivery, response.clone());
        }
    }

    pub(super) fn fail(&mut self, what: &str, event: &Delivery<Bytes>, failure: Failure) {
        self.reporter.log_failure(what, event, &failure);
        self.settle(event, Response::failed(failure));
    }

    /// Leaves an event for the provider's retry.
    pub(super) fn postpone(&mut self, event: &Delivery<Bytes>) {
        self.settle(event, self.retry_later(Outcome::Unavailable));
    }

    pub(super) fn retry_later(&self, outcome: Outcome) -> Response {
        Response::retry_later(outcome, self.reporter.shared.settings.lease)
    }

    /// Reports what became of an event, and counts it towards the request's answer.
    pub(super) fn settle(&mut self, event: &Delivery<Bytes>, response: Response) {
        let response = response.for_provider(event.scheme());
        self.reporter.report(Some(event), &response);
        if self.answer.as_ref().is_none_or(|earlier| earlier.severity() <= response.severity()) {
            self.answer = Some(response);
        }
    }

    pub(super) fn into_response(self) -> Response {
        // An empty batch has nothing left undone.
        self.answer.unwrap_or_else(|| Response::accepted(Outcome::Processed))
    }
}

pub(super) fn is_retried(event: &Delivery<Bytes>) -> bool {
    event.scheme().retries_event(event.event_type().as_deref())
}

impl Waiting {
    fn next(&mut self) -> Option<Delivery<Bytes>> {
        match self {
            Self::Single(delivery) => delivery.take(),
            Self::Batch(request, bodies) => bodies.next().map(|body| request.element(body)),
        }
    }
}
