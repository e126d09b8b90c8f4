//! A store in Redis or Valkey, alone, behind sentinels or as a cluster. Their own expiry removes the records.

mod config;
mod connection;
mod node;
mod script;
mod topology;

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use self::config::{Address, Config};
use self::connection::RedisConnection;
use super::StoreError;
use super::database::{BoxFuture, Connection, Database};
use crate::ConfigError;
use crate::per_process::PerProcess;

const NAME: &str = "Redis store";

pub(super) fn open(url: &str) -> Result<impl Database, ConfigError> {
    Ok(Arc::new(Redis { config: Config::parse(url)?, cluster_nodes: PerProcess::new() }))
}

struct Redis {
    config: Config,
    /// A cluster's nodes as last seen, so that it can be found after the URL's node has gone.
    cluster_nodes: PerProcess<Mutex<Vec<Address>>>,
}

impl Redis {
    fn cluster_nodes(&self) -> MutexGuard<'_, Vec<Address>> {
        self.cluster_nodes
            .get_or_init(Mutex::default)
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Database for Arc<Redis> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn connect(&self) -> BoxFuture<'_, Result<Box<dyn Connection>, StoreError>> {
        Box::pin(async {
            let connection = RedisConnection::open(Arc::clone(self)).await.map_err(failure)?;
            Ok(Box::new(connection) as _)
        })
    }

    fn timeout(&self) -> Duration {
        self.config.timeout
    }

    fn pool_size(&self) -> usize {
        self.config.pool_size
    }
}

fn failure(problem: impl Display) -> StoreError {
    StoreError::new(format!("{NAME}: {problem}"))
}
