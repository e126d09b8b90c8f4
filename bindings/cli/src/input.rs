//! Arguments and files that several commands share.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use truehook::limits::MAX_BODY;
use truehook::{Scheme, Secret, Signer, VerificationError, Verifier};

use crate::{Result, output};

const SECRET_VARIABLE: &str = "TRUEHOOK_SECRET";

/// The limit on a secret or scheme file, in bytes.
const MAX_SETTINGS_FILE: usize = 1 << 20;

/// How requests are signed, and with what.
#[derive(clap::Args)]
pub(crate) struct SigningArgs {
    /// A built-in provider; `truehook providers` lists them
    #[arg(short, long, value_name = "NAME", required_unless_present = "scheme")]
    provider: Option<String>,
    /// A JSON file that describes a custom scheme, in place of --provider
    #[arg(long, value_name = "FILE", conflicts_with = "provider")]
    scheme: Option<PathBuf>,
    #[command(flatten)]
    secrets: SecretArgs,
}

impl SigningArgs {
    pub(crate) fn verifier(&self) -> Result<Verifier> {
        Ok(Verifier::new(self.scheme()?, self.secrets.load()?)?)
    }

    pub(crate) fn signer(&self) -> Result<Signer> {
        Ok(Signer::new(self.scheme()?, self.secrets.load()?)?)
    }

    fn scheme(&self) -> Result<Scheme> {
        match &self.scheme {
            Some(path) => read_scheme(path),
            None => Ok(Scheme::provider(self.provider.as_deref().unwrap_or_default())?),
        }
    }
}

/// There is no `--secret`: other users of a machine can read a command's arguments.
#[derive(clap::Args)]
pub(crate) struct SecretArgs {
    /// A file that holds the secret, in place of the variable TRUEHOOK_SECRET; repeat it while rotating
    #[arg(long, value_name = "FILE")]
    secret_file: Vec<PathBuf>,
}

impl SecretArgs {
    pub(crate) fn has_files(&self) -> bool {
        !self.secret_file.is_empty()
    }

    pub(crate) fn load(&self) -> Result<Vec<Secret>> {
        if !self.has_files() {
            let secret = std::env::var_os(SECRET_VARIABLE).ok_or_else(|| {
                format!("no secret: set {SECRET_VARIABLE}, or pass --secret-file")
            })?;
            return Ok(vec![Secret::new(secret.into_encoded_bytes())]);
        }
        self.secret_file.iter().map(|path| read_secret(path)).collect()
    }
}

/// No message holds the path, which is the secret itself if the option was misunderstood.
fn read_secret(path: &Path) -> Result<Secret> {
    let text =
        read_settings(path).map_err(|error| format!("cannot read the secret file: {error}"))?;
    if text.trim().is_empty() {
        return Err("the secret file is empty".into());
    }
    if text.lines().any(is_assignment) {
        return Err(format!(
            "the secret file has a NAME=value line, as a .env file does: save the value alone, \
             or set {SECRET_VARIABLE} if the whole line is the secret"
        )
        .into());
    }
    Ok(Secret::new(text))
}

/// A secret can hold `=` too, so the name must be one that people give a secret's variable.
fn is_assignment(line: &str) -> bool {
    let Some((name, value)) = line.split_once('=') else { return false };
    let has_value = !value.trim().trim_matches('=').is_empty();
    let is_capitals = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let name = name.trim_end().to_ascii_uppercase();
    let names_a_secret = ["SECRET", "KEY", "TOKEN"].iter().any(|word| name.ends_with(word));
    is_capitals || (names_a_secret && has_value)
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct BodyArgs {
    /// The body's exact text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<OsString>,
    /// A file that holds the body's exact bytes, or - for standard input
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
}

impl BodyArgs {
    /// The body, if one was given. It is cut one byte past `limit`.
    pub(crate) fn load(&self, limit: usize) -> Result<Option<Vec<u8>>> {
        match &self.body_file {
            Some(path) => read(path, limit).map(Some),
            None => Ok(self.body.clone().map(OsString::into_encoded_bytes)),
        }
    }

    /// The body to sign, if one was given.
    pub(crate) fn load_whole(&self) -> Result<Option<Vec<u8>>> {
        self.warning().inspect(|warning| output::aside(&format!("note: {warning}")));
        match self.load(MAX_BODY)? {
            Some(body) if body.len() > MAX_BODY => {
                Err(VerificationError::body_too_large(MAX_BODY).into())
            }
            body => Ok(body),
        }
    }

    pub(crate) fn warning(&self) -> Option<&'static str> {
        let names_a_file = self.body.as_ref().is_some_and(|text| Path::new(text).is_file());
        names_a_file
            .then_some("--body takes the body's text, but names a file here: use --body-file")
    }
}

/// Reads a `--header` argument.
pub(crate) fn header(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once(':').ok_or("expected 'Name: value'")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// Reads a `--now` argument.
pub(crate) fn unix_seconds(text: &str) -> std::result::Result<i64, String> {
    let seconds = text.parse().map_err(|_| "expected Unix seconds")?;
    truehook::clock::unix_seconds("it", seconds).map_err(|error| error.to_string())
}

/// Reads a file, or standard input for `-`, and stops one byte past `limit`.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    named(path, read_up_to(path, limit))
}

pub(crate) fn read_scheme(path: &Path) -> Result<Scheme> {
    Ok(Scheme::from_json(&read_text(path)?)?)
}

/// Reads a small UTF-8 file.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    named(path, read_settings(path))
}

fn named<T>(path: &Path, read: io::Result<T>) -> Result<T> {
    Ok(read.map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

fn read_settings(path: &Path) -> io::Result<String> {
    let bytes = read_up_to(path, MAX_SETTINGS_FILE)?;
    if bytes.len() > MAX_SETTINGS_FILE {
        return Err(io::Error::other(format!("it is over the limit of {MAX_SETTINGS_FILE} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text: save it as UTF-8"))
}

fn read_up_to(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    static STDIN_IS_READ: AtomicBool = AtomicBool::new(false);
    if path == "-" && STDIN_IS_READ.swap(true, Ordering::Relaxed) {
        return Err(io::Error::other("standard input can stand for only one file"));
    }
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
