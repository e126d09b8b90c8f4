//! Signing, and keys for tests.

use truehook::{Headers, KeyPair, SignOptions, Signer, VerifyOptions};

use crate::error::Result;
use crate::head::Head;
use crate::settings::{self, FfiHeader, FfiScheme, FfiSecret};

#[derive(uniffi::Object)]
struct FfiSigner(Signer);

#[uniffi::export]
impl FfiSigner {
    #[uniffi::constructor]
    fn new(scheme: &FfiScheme, secrets: Vec<FfiSecret>) -> Result<Self> {
        Ok(Self(Signer::new(&scheme.0, settings::secrets(secrets))?))
    }

    /// The head's headers are sent as well.
    fn sign(
        &self,
        head: &[u8],
        body: &[u8],
        id: Option<String>,
        event_type: Option<String>,
    ) -> Result<FfiSigned> {
        let (head, mut headers) = (Head::read(head)?, Vec::new());
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        head.for_each(|name, value| headers.push((text(name), text(value))));
        let VerifyOptions { url, method, now } = head.verify_options();
        let (id, event_type) = (id.as_deref(), event_type.as_deref());
        let options =
            SignOptions { id, event_type, attempt: None, url, method, now, headers: &headers };
        let signed = self.0.sign_with(body, options)?;
        Ok(FfiSigned {
            changed_body: Some(signed.body).filter(|signed| signed != body),
            headers: settings::to_host(signed.headers),
            url: signed.url,
        })
    }
}

#[derive(uniffi::Record)]
struct FfiSigned {
    /// The host has the usual one, and uniffi's copies cost several times the hash.
    changed_body: Option<Vec<u8>>,
    headers: Vec<FfiHeader>,
    url: Option<String>,
}

#[derive(uniffi::Record)]
struct FfiKeyPair {
    signing: String,
    verifying: String,
}

#[uniffi::export]
fn ffi_generate_keys(scheme: &FfiScheme, public_key: bool) -> Result<FfiKeyPair> {
    let KeyPair { signing, verifying } = truehook::generate_keys(&scheme.0, public_key)?;
    Ok(FfiKeyPair { signing, verifying })
}
