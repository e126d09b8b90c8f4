//! The options in a store's URL. No error quotes a value, or anything that could be part of a password.

use std::fmt::Display;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use crate::ConfigError;

/// Short enough for a 503 to beat the five seconds that the least patient senders wait.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

/// A store's URL, from which each option is taken by the code that understands it.
pub(super) struct StoreUrl<'a> {
    base: &'a str,
    query: &'a str,
    /// Those not yet taken, each as `name=value`.
    options: Vec<&'a str>,
}

impl<'a> StoreUrl<'a> {
    pub(super) fn new(url: &'a str) -> Self {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let options = query.split('&').filter(|option| !option.is_empty()).collect();
        Self { base, query, options }
    }

    /// The URL without its options.
    pub(super) fn base(&self) -> &'a str {
        self.base
    }

    /// Removes an option, and gives its last value.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let value = |option: &'a str| option.strip_prefix(name)?.strip_prefix('=');
        let found = self.options.iter().rev().find_map(|option| value(option))?;
        self.options.retain(|option| value(option).is_none());
        Some(percent_decode_str(found).decode_utf8_lossy().into_owned())
    }

    pub(super) fn take_timeout(&mut self) -> Result<Duration, ConfigError> {
        let Some(text) = self.take("timeout") else { return Ok(DEFAULT_TIMEOUT) };
        let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
        seconds
            .map(Duration::from_secs_f64)
            .ok_or_else(|| wrong_url("`timeout` is a number of seconds, up to 3600"))
    }

    /// Removes options that configure another client of the same URL.
    pub(super) fn ignore(&mut self, names: &[&str]) {
        for name in names {
            self.take(name);
        }
    }

    /// Fails if an option has not been taken.
    pub(super) fn finish(&self) -> Result<(), ConfigError> {
        let Some(option) = self.options.first() else { return Ok(()) };
        // An unescaped `?` or `&` in a password turns the rest of it into options.
        let follows_password = (self.query.split('&').take_while(|earlier| earlier != option))
            .any(|earlier| earlier.contains("password="));
        let may_be_password = follows_password || self.query.contains('@');
        let is_name = |name: &&str| {
            name.len() <= 40
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.".contains(&b))
        };
        match option.split_once('=').map(|(name, _)| name).filter(is_name) {
            Some(name) if !may_be_password => {
                Err(wrong_url(format!("`{name}` is not an option of this store")))
            }
            _ => Err(wrong_url(
                "an option is unknown, or the password has a `?` or `&` that is not percent-encoded",
            )),
        }
    }
}

#[cfg(any(feature = "redis", feature = "postgres"))]
impl StoreUrl<'_> {
    /// `app_limit` names the option that limits the application's own pool. It lowers the default.
    pub(super) fn take_pool_size(&mut self, app_limit: &str) -> Result<usize, ConfigError> {
        const DEFAULT: usize = 8;
        let mut size = |name| {
            let parse = |text: String| {
                let size = text.parse().ok().filter(|size: &usize| *size > 0);
                size.ok_or_else(|| wrong_url(format!("`{name}` is a whole number, 1 or more")))
            };
            self.take(name).map(parse).transpose()
        };
        let default = size(app_limit)?.map_or(DEFAULT, |limit| limit.min(DEFAULT));
        Ok(size("pool_size")?.unwrap_or(default))
    }
}

/// `problem` must not quote the URL: a password with an unescaped `@`, `/` or `?` can end up in any part.
pub(super) fn wrong_url(problem: impl Display) -> ConfigError {
    ConfigError::new(format!("in the store's URL: {problem}")).with_setting("url")
}
