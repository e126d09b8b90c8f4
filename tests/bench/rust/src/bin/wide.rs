//! Every feature from Rust. Each language's twin of this does the same work.

use std::cell::Cell;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use truehook::sender::{
    DeliveryStatus, EndpointOptions, LogFilter, PublishOptions, Sender, SenderOptions,
};
use truehook::{HandleOptions, Outcome, Receiver, Secret, Signer, Store, Verifier};
use truehook_bench::{Inputs, best_times};

fn report<T>(name: &str, calls: usize, call: impl Fn(usize) -> T) {
    println!("{name}\t{}", best_times(calls, &[("", &|index| _ = black_box(call(index)))])[0].1);
}

fn main() -> Result<(), Box<dyn Error>> {
    let (inputs, secret) = (Inputs::load(), std::env::var("TRUEHOOK_SECRET")?);
    let started = Instant::now();
    let (verifier, signer) =
        (Verifier::new("beepclock", &secret)?, Signer::new("beepclock", &secret)?);
    println!("load and first verifier\t{}", started.elapsed().as_secs_f64() * 1e6);
    let Ok(url) = std::env::var("BENCH_URL") else { return Ok(()) };

    let (receiver, scopes) =
        (Receiver::new(verifier.clone(), Store::open("memory:")?, "bench")?, Cell::new(0));
    let sender = Sender::new("beepclock", SenderOptions::default())?;
    let endpoint =
        EndpointOptions { secret: Some(Secret::new(&secret)), ..EndpointOptions::default() };
    sender.add_endpoint(&url, &endpoint)?;

    report("construct", 100, |_| Verifier::new("beepclock", &secret));
    for (size, bodies) in &inputs.bodies {
        let sign = |body| {
            signer.sign(body).map(|signed| [inputs.headers.clone(), signed.headers].concat())
        };
        let headers = bodies.iter().map(sign).collect::<Result<Vec<_>, _>>()?;
        let changed: Vec<_> = bodies.iter().map(|body| format!("{body}\n")).collect();
        let verify = |at: usize| verifier.verify(&bodies[at], &headers[at]).expect("it is valid");
        let all = bodies.len();
        report(&format!("verify, {size}"), all, verify);
        report(&format!("refuse, {size}"), all, |at| {
            verifier.verify(&changed[at], &headers[at]).expect_err("it is changed")
        });
        report(&format!("verify and `id`, {size}"), all, |at| verify(at).id().map(|id| id.len()));
        report(&format!("verify and `json`, {size}"), all, |at| {
            verify(at).json::<serde_json::Value>()
        });
        report(&format!("sign, {size}"), all, |at| signer.sign(&bodies[at]));
        report(&format!("diagnose, {size}"), 3, |at| verifier.diagnose(&changed[at], &headers[at]));
        report(&format!("handle, {size}"), all, |at| {
            // A new scope makes every event a new one.
            let scope = scopes.replace(scopes.get() + 1).to_string();
            let options = HandleOptions { scope: Some(&scope), ..HandleOptions::default() };
            let response =
                receiver.handle_with(bodies[at].as_bytes(), &headers[at], options, |_| Ok(()));
            assert_eq!(response.outcome, Outcome::Processed);
        });
        report(&format!("send, {size}"), 3, |at| {
            let body = Some(bodies[at].as_bytes().to_vec().into());
            sender
                .publish_with("a.b", &PublishOptions { body, ..PublishOptions::default() })
                .expect("it is queued");
            sender.run().expect("it runs");
        });
    }
    assert!(
        sender
            .deliveries(&LogFilter { status: Some(DeliveryStatus::Failed), ..LogFilter::default() })
            .is_empty()
    );
    Ok(())
}
