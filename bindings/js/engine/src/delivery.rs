//! A `Delivery` lives in JavaScript, with its request. These functions read its parts on first use.

use truehook::{Delivery, Scheme, Unverified, Verifier};
use truehook_bridge::{DeliveryFields, Header, visible_headers};

use crate::handles::{self, Handle};
use crate::headers::Packed;
use crate::wire::{Bytes, Call, Error, Outcome, done};

wire! { Deserialize:
    /// A request that was verified earlier. Its body is the call's.
    pub(crate) struct Verified {
        verifier: Handle,
        headers: String,
        /// Whether the body is one event of that request's batch.
        is_batch_event: bool,
    }
}

wire! { Serialize:
    /// A delivery, without the body and the headers that the facade has.
    pub(crate) struct Event {
        fields: DeliveryFields,
        secret_index: usize,
        covers: Vec<&'static str>,
        is_batch_event: bool,
        /// For an inbox's event, whose request is long gone.
        headers: Option<String>,
    }

    /// The bodies of a batch's events, end to end, so that JavaScript needs only one buffer.
    pub(crate) struct Batch {
        bodies: Bytes,
        lengths: Vec<usize>,
    }

    pub(crate) struct FormField {
        name: String,
        value: Bytes,
    }
}

impl Event {
    pub(crate) fn of(delivery: &Delivery<impl AsRef<[u8]>>) -> Self {
        Self {
            fields: DeliveryFields::of(delivery),
            secret_index: delivery.secret_index(),
            covers: covers(delivery.scheme()),
            is_batch_event: delivery.is_batch_event(),
            headers: None,
        }
    }

    #[cfg(feature = "native")]
    pub(crate) fn with_headers(delivery: &Delivery<impl AsRef<[u8]>>) -> Self {
        let parts = delivery.headers().flat_map(|(name, value)| [name, b"\0", value, b"\0"]);
        let packed = String::from_utf8_lossy(&Vec::from_iter(parts).concat()).into_owned();
        Self { headers: Some(packed), ..Self::of(delivery) }
    }
}

pub(crate) fn covers(scheme: &Scheme) -> Vec<&'static str> {
    scheme.covers().names().collect()
}

fn read<'a>(verifier: Handle, body: &'a [u8], headers: &str) -> Unverified<&'a [u8]> {
    let verifier = handles::get::<Verifier>(verifier);
    verifier.scheme().read(body, Packed(headers).fill(verifier.picker()))
}

/// The two fields that most handlers read, with a NUL between them, and empty where absent. `None`
/// if that could be misread, and then the facade asks for all the fields.
#[inline]
pub fn id_and_type(verifier: u32, body: &[u8], headers: &str) -> Option<String> {
    let request = read(verifier, body, headers);
    let parts = [request.id(), request.event_type()];
    if parts.iter().flatten().any(|part| part.is_empty() || part.contains('\0')) {
        return None;
    }
    let [id, event_type] = parts.map(Option::unwrap_or_default);
    Some([&id, "\0", &event_type].concat())
}

pub(crate) fn fields(request: Verified, call: &Call<'_>) -> Outcome<DeliveryFields> {
    let whole = read(request.verifier, call.body, &request.headers);
    let event = if request.is_batch_event { whole.into_batch_event() } else { whole };
    done(DeliveryFields::read(&event, None))
}

/// `None` if the request is no batch.
pub(crate) fn events(request: Verified, call: &Call<'_>) -> Outcome<Option<Batch>> {
    let batch = read(request.verifier, call.body, &request.headers);
    done(batch.elements().map(|bodies| Batch {
        bodies: bodies.concat().into(),
        lengths: bodies.iter().map(|body| body.len()).collect(),
    }))
}

pub(crate) fn headers(request: Verified, _: &Call<'_>) -> Outcome<Vec<Header>> {
    let verifier = handles::get::<Verifier>(request.verifier);
    done(visible_headers(verifier.scheme(), &Packed(&request.headers)))
}

/// `None` if the body itself is the event's JSON.
pub(crate) fn payload(verifier: Handle, call: &Call<'_>) -> Outcome<Option<Bytes>> {
    let payload = handles::get::<Verifier>(verifier).scheme().payload(call.body);
    done((payload != call.body).then(|| payload.into_owned().into()))
}

pub(crate) fn message(request: Verified, call: &Call<'_>) -> Outcome<Option<Bytes>> {
    let request = read(request.verifier, call.body, &request.headers);
    done(request.message().map(|message| message.into_owned().into()))
}

pub(crate) fn form(request: Verified, call: &Call<'_>) -> Outcome<Vec<FormField>> {
    let verifier = handles::get::<Verifier>(request.verifier);
    let request = verifier.scheme().read(call.body, verifier.pick(&Packed(&request.headers)));
    let fields = request.form().map_err(Error::wrong_type)?.into_iter();
    done(fields.map(|(name, value)| FormField { name, value: value.into() }).collect())
}
