//! What the addon and the WebAssembly engine share: the bridge behind a few functions.
//!
//! The steps of a request have functions of their own. Everything else is a [`call`], with JSON for its
//! arguments and its answer, so that a new operation needs no change to either engine.

/// Declares types that cross the boundary. `$serde` is the direction.
macro_rules! wire {
    ($serde:ident: $($item:item)*) => {$(
        #[derive(serde::$serde)]
        #[serde(rename_all = "camelCase")]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        $item
    )*};
}

/// Declares a table of operations: a function that runs one by name, and one that lists their types.
macro_rules! operations {
    ($run:ident, $declare:ident: $($(#[$only:meta])? $name:ident => $function:path,)*) => {
        fn $run(name: &str, arguments: &str, call: &Call<'_>) -> Option<Started> {
            match name {
                $($(#[$only])? stringify!($name) => Some(wire::start($function, arguments, call)),)*
                _ => None,
            }
        }

        #[cfg(feature = "typescript")]
        fn $declare(declarations: &mut typescript::Declarations) {
            $(declarations.operation(stringify!($name), $function);)*
        }
    };
}

#[cfg(feature = "native")]
mod contract;
mod delivery;
mod endpoint;
mod event_loop;
mod handles;
mod headers;
mod hosted;
#[cfg(feature = "native")]
mod inbox;
#[cfg(feature = "native")]
mod sender;
mod session;
mod signer;
mod sql;
mod store;
#[cfg(feature = "typescript")]
pub mod typescript;
mod verifier;
mod wire;

pub use crate::delivery::id_and_type;
pub use crate::endpoint::{begin, screen};
pub use crate::event_loop::{advance, connect, event_body, ready};
pub use crate::verifier::verify;
use crate::wire::{Call, Started};

operations! { run_verifying, declare_verifying:
    free => handles::free,
    providers => verifier::providers,
    describeScheme => verifier::describe_scheme,
    newVerifier => verifier::new,
    checkTenant => verifier::check_tenant,
    readFields => delivery::fields,
    readEvents => delivery::events,
    readHeaders => delivery::headers,
    readPayload => delivery::payload,
    readMessage => delivery::message,
    readForm => delivery::form,
}

operations! { run_others, declare_others:
    verifyFetching => verifier::verify_fetching,
    diagnose => verifier::diagnose,
    recognise => verifier::recognise,
    newSigner => signer::new,
    sign => signer::sign,
    generateKeys => signer::generate_keys,
    sql => sql::statement,
    takeLogs => event_loop::take_logs,
    newRoutes => endpoint::new_routes,
    addRoute => endpoint::add_route,
    newReceiver => endpoint::new_receiver,
    unread => endpoint::unread,
    openStore => store::open,
    closeStore => store::close,
    apply => store::apply,
    forget => store::forget,
    once => store::once,
    claim => store::claim,
    useClaim => store::use_claim,
    newHostedStore => hosted::new,
    exchange => hosted::exchange,
    #[cfg(feature = "native")] closeAll => store::close_all,
    #[cfg(feature = "native")] newInbox => inbox::new,
    #[cfg(feature = "native")] setWorking => inbox::set_working,
    #[cfg(feature = "native")] worker => inbox::worker,
    #[cfg(feature = "native")] drain => inbox::drain,
    #[cfg(feature = "native")] events => inbox::events,
    #[cfg(feature = "native")] replay => inbox::replay,
    #[cfg(feature = "native")] contractSteps => contract::steps,
    #[cfg(feature = "native")] judgeStep => contract::judge,
    #[cfg(feature = "native")] newSender => sender::new,
    #[cfg(feature = "native")] sender => sender::call,
    #[cfg(feature = "native")] newInterruption => sender::new_interruption,
    #[cfg(feature = "native")] interrupt => sender::interrupt,
    #[cfg(feature = "native")] driveSender => sender::drive,
}

const KNOWN: &str = "the facade calls only the operations of its engine";

/// Starts an operation. `body` is the HTTP body that it is about, if any.
///
/// One that has to wait, or has several steps, stays in the event loop under the number `task`, for
/// [`advance`]. `None` says to wait.
pub fn call(
    event_loop: u32,
    task: u32,
    name: &str,
    arguments: &str,
    body: &[u8],
) -> Option<String> {
    let call = &Call { event_loop, body };
    let started =
        run_verifying(name, arguments, call).or_else(|| run_others(name, arguments, call));
    event_loop::adopt(event_loop, task, started.expect(KNOWN))
}

/// [`call`] for verifying alone, so that a WebAssembly module can leave the rest out.
pub fn call_verifying(name: &str, arguments: &str, body: &[u8]) -> String {
    match run_verifying(name, arguments, &Call { event_loop: 0, body }) {
        Some(Started::Done(answer)) => answer,
        _ => panic!("{KNOWN}"),
    }
}
