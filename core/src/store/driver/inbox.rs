//! The scheduler's part for inboxes: events to save, each queue's workers, and people's queries.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use web_time::Instant;

use super::calls::{Calls, Reply, Slot};
use super::scheduler::{MAX_WAITING, OVERLAP_AFTER};
use super::workers::Workers;
use super::{Context, Limits, earliest};
use crate::store::inbox::queue::Settings;
use crate::store::inbox::storage::{InboxRequest, InboxResponse, NewRow};
use crate::store::inbox::wrong_answer;
use crate::store::{RecordId, StoreError};

/// With this many bytes waiting to be saved, more events are refused at once.
const MAX_WAITING_BYTES: usize = 256 << 20;

/// A batch takes no more events once it holds this many bytes.
const MAX_BATCH_BYTES: usize = 4 << 20;

type QueryReply = Box<dyn FnOnce(Result<InboxResponse, StoreError>) + Send>;

pub(crate) struct Inbox {
    limits: Limits,
    unsaved: VecDeque<Unsaved>,
    unsaved_bytes: usize,
    savers: Calls<bool>,
    saving: BTreeMap<u64, Saving>,
    queues: VecDeque<Workers>,
    /// They run one at a time, so that they cannot fill the pool.
    queries: VecDeque<(InboxRequest, QueryReply)>,
    querying: Option<(u64, QueryReply)>,
}

struct Unsaved {
    row: NewRow,
    slot: Slot,
    deadline: Instant,
    must_know: bool,
}

/// A batch in flight.
struct Saving {
    sent: Instant,
    slots: Vec<(RecordId, Slot)>,
    /// If so, no other batch goes out beside it: that one could land first, and change an entity's order.
    has_entities: bool,
}

impl Inbox {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            unsaved: VecDeque::new(),
            unsaved_bytes: 0,
            savers: Calls::default(),
            saving: BTreeMap::new(),
            queues: VecDeque::new(),
            queries: VecDeque::new(),
            querying: None,
        }
    }

    pub(crate) fn save(
        &mut self,
        rows: Vec<NewRow>,
        must_know: bool,
        reply: Reply<bool>,
        cx: &mut Context<'_>,
    ) {
        let is_full = self.unsaved.len() >= MAX_WAITING || self.unsaved_bytes >= MAX_WAITING_BYTES;
        let Some(reply) = self.limits.admit(rows.len(), is_full, reply, cx) else { return };
        let slots = self.savers.open(rows.len(), cx.deadline, reply);
        for (row, slot) in rows.into_iter().zip(slots) {
            self.unsaved_bytes += size(&row);
            self.unsaved.push_back(Unsaved { row, slot, deadline: cx.deadline, must_know });
        }
    }

    pub(crate) fn queue(&mut self, settings: &Arc<Settings>, cx: &Context<'_>) -> &mut Workers {
        let known = self.queues.iter().position(|queue| queue.serves(settings));
        let index = known.unwrap_or_else(|| {
            self.queues.retain(Workers::is_in_use);
            self.queues.push_back(Workers::new(settings, self.limits, cx.now));
            self.queues.len() - 1
        });
        &mut self.queues[index]
    }

    pub(crate) fn query(&mut self, request: InboxRequest, reply: QueryReply) {
        self.queries.push_back((request, reply));
    }

    /// Has the waiting workers look for events.
    pub(super) fn wake(&mut self, now: Instant) {
        self.queues.iter_mut().for_each(|queue| queue.wake(now));
    }

    /// Whether workers would want to hear of events that other processes save.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn has_workers(&self) -> bool {
        self.queues.iter().any(Workers::are_started)
    }

    pub(super) fn writes_in_flight(&self) -> usize {
        self.saving.len() + self.queues.iter().filter(|queue| queue.batch().is_some()).count()
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn has_write(&self, now: Instant) -> bool {
        self.has_save(now) || self.queues.iter().any(|queue| queue.is_ready(now))
    }

    pub(super) fn has_query(&self) -> bool {
        self.querying.is_none() && !self.queries.is_empty()
    }

    fn has_save(&self, now: Instant) -> bool {
        !self.unsaved.is_empty()
            && !self.saving.values().any(|batch| batch.has_entities)
            && self.saves_held_until().is_none_or(|until| until <= now)
    }

    fn saves_held_until(&self) -> Option<Instant> {
        let is_held = self.limits.is_remote && !self.unsaved.is_empty();
        self.saving
            .last_key_value()
            .filter(|_| is_held)
            .map(|(_, batch)| batch.sent + OVERLAP_AFTER)
    }

    pub(super) fn next_save(&mut self, batch: u64, now: Instant) -> Option<InboxRequest> {
        if !self.has_save(now) {
            return None;
        }
        let (mut rows, mut slots, mut ids, mut bytes) = (Vec::new(), Vec::new(), HashSet::new(), 0);
        while rows.len() < self.limits.batch
            && bytes < MAX_BATCH_BYTES
            && let Some(Unsaved { row, slot, must_know, .. }) = self.unsaved.pop_front()
        {
            if must_know {
                self.savers.keep(slot);
            }
            bytes += size(&row);
            slots.push((row.id, slot));
            rows.extend(ids.insert(row.id).then_some(row));
        }
        self.unsaved_bytes -= bytes;
        let has_entities = rows.iter().any(|row| row.entity.is_some());
        self.saving.insert(batch, Saving { sent: now, slots, has_entities });
        Some(InboxRequest::Save(rows))
    }

    pub(super) fn next_work(&mut self, batch: u64, cx: &mut Context<'_>) -> Option<InboxRequest> {
        let index = self.queues.iter().position(|queue| queue.is_ready(cx.now))?;
        // It goes to the back, so that queues take turns.
        self.queues.rotate_left(index + 1);
        self.queues.back_mut().map(|queue| InboxRequest::Work(queue.next(batch, cx)))
    }

    pub(super) fn next_query(&mut self, batch: u64) -> Option<InboxRequest> {
        let (request, reply) = self.has_query().then(|| self.queries.pop_front()).flatten()?;
        self.querying = Some((batch, reply));
        Some(request)
    }

    pub(super) fn answer(
        &mut self,
        batch: u64,
        response: Result<InboxResponse, StoreError>,
        cx: &mut Context<'_>,
    ) {
        if let Some(Saving { slots, .. }) = self.saving.remove(&batch) {
            let mut new = response.and_then(|response| match response {
                InboxResponse::Saved(ids) => Ok(HashSet::<RecordId>::from_iter(ids)),
                _ => Err(wrong_answer()),
            });
            for (id, slot) in slots {
                let is_new = new.as_mut().map(|new| new.remove(&id)).map_err(|error| error.clone());
                self.savers.fill(slot, is_new, cx.effects);
            }
            self.wake(cx.now);
        } else if let Some((_, reply)) = self.querying.take_if(|(serial, _)| *serial == batch) {
            if matches!(response, Ok(InboxResponse::Changed(_))) {
                self.wake(cx.now);
            }
            cx.effects.reply(move || reply(response));
        } else if let Some(queue) = self.queues.iter_mut().find(|it| it.batch() == Some(batch)) {
            let worked = response.and_then(|response| match response {
                InboxResponse::Worked(worked) => Ok(worked),
                _ => Err(wrong_answer()),
            });
            queue.answer(worked, cx);
        }
    }

    pub(super) fn tick(&mut self, timed_out: &StoreError, cx: &mut Context<'_>) {
        while let Some(late) = self.unsaved.pop_front_if(|oldest| oldest.deadline <= cx.now) {
            self.unsaved_bytes -= size(&late.row);
            self.savers.fill(late.slot, Err(timed_out.clone()), cx.effects);
        }
        self.savers.expire(cx.now, timed_out, cx.effects);
        self.queues.iter_mut().for_each(|queue| queue.tick(timed_out, cx));
        self.queues.retain(Workers::is_in_use);
    }

    pub(super) fn next_wake(&self, now: Instant) -> Option<Instant> {
        let oldest = self.unsaved.front().map(|unsaved| unsaved.deadline);
        let own =
            [oldest, self.savers.deadline(), self.saves_held_until().filter(|until| *until > now)];
        earliest(self.queues.iter().map(|queue| queue.next_wake(now)).chain(own))
    }

    pub(super) fn queues(&mut self) -> impl Iterator<Item = &mut Workers> {
        self.queues.iter_mut()
    }
}

fn size(row: &NewRow) -> usize {
    row.content.envelope.len() + row.content.body.len()
}
