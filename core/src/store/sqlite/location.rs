//! Which file a URL stands for.
//!
//! The application has its own copy of SQLite, and two copies in one process undo each other's POSIX locks.
//! Even opening and closing the file does. Any path may be the application's database, now or later. So the
//! store for `app.db` is `app.truehook.db`, unless `app.db` is a store already.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rusqlite::{Connection, OpenFlags};

use super::Problem;
use super::schema::APPLICATION_ID;
use crate::ConfigError;
use crate::store::driver::lock;
use crate::store::url::{StoreUrl, wrong_url};

/// Options in SQLAlchemy's and Prisma's URLs that concern only their own connections.
const IGNORED_OPTIONS: &[&str] = &[
    "cache",
    "cached_statements",
    "check_same_thread",
    "connection_limit",
    "detect_types",
    "isolation_level",
    "pool_timeout",
    "socket_timeout",
];

/// Gives the file that the URL names, and the timeout.
pub(super) fn parse(url: &str) -> Result<(PathBuf, Duration), ConfigError> {
    let mut url = StoreUrl::new(url);
    let (timeout, mode, uri) = (url.take_timeout()?, url.take("mode"), url.take("uri"));
    url.ignore(IGNORED_OPTIONS);
    url.finish()?;
    let file = match url.base().split_once(':') {
        Some(("file", file)) => Some(file.strip_prefix("//").unwrap_or(file)),
        Some((_, file)) if uri.is_some() => {
            file.strip_prefix("///file:").or(file.strip_prefix("///"))
        }
        Some((_, file)) => file.strip_prefix("///"),
        None => None,
    };
    let is_on_disk =
        |file: &&str| !matches!(*file, "" | ":memory:") && mode.as_deref() != Some("memory");
    let file = file.filter(is_on_disk).ok_or_else(|| {
        wrong_url(
            "expected sqlite:///relative/path, sqlite:////absolute/path or file:path; a store with \
             no file is memory:",
        )
    })?;
    // Absolute, because a daemon may change directory before it connects.
    let path = path::absolute(&*percent_decode_str(file).decode_utf8_lossy()).map_err(wrong_url)?;
    Ok((path, timeout))
}

pub(super) struct Location {
    pub(super) path: PathBuf,
    /// A store that the application has put its own tables in. A new store starts with its records.
    shared_with_application: Option<PathBuf>,
}

impl Location {
    pub(super) fn find(named: &Path) -> Result<Self, Problem> {
        if named.is_dir() {
            return Err(io::Error::from(ErrorKind::IsADirectory).into());
        }
        let named = &follow_link(named);
        let own = own_file(named);
        let at = |path| Self { path, shared_with_application: None };
        if own.exists() || !inspect(named, Inspected::is_store)?.unwrap_or(false) {
            return Ok(at(own));
        }
        if inspect(named, |file| file.has_other_tables(named))? == Some(true) {
            return Ok(Self { path: own, shared_with_application: Some(named.to_owned()) });
        }
        Ok(at(named.to_owned()))
    }

    /// Makes the file if it is missing, for its owner alone. SQLite gives `-wal` and `-shm` the same mode.
    pub(super) fn create(&self) -> io::Result<()> {
        // Closing the new file would drop the locks of a thread that had opened it meanwhile.
        let _alone = lock(&INSPECTED);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.write(true).create_new(true).open(&self.path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => Ok(()),
        }
    }

    /// Fills a new store with the records that it takes over, if there are any.
    pub(super) fn copy_records(&self, new: &Connection) -> Result<(), Problem> {
        let Some(old) = &self.shared_with_application else { return Ok(()) };
        let copy = |file: &mut Inspected| {
            let mut insert = new.prepare("INSERT INTO truehook_records VALUES (?1, ?2, ?3, ?4)")?;
            let mut select = file.reader(old)?.prepare("SELECT * FROM truehook_records")?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                insert.execute(<(Vec<u8>, Vec<u8>, bool, i64)>::try_from(row)?)?;
            }
            Ok(())
        };
        inspect(old, copy).map(drop)
    }
}

/// A deploy may link each release's folder to one lasting file. The store then belongs beside that file.
fn follow_link(path: &Path) -> PathBuf {
    let Ok(target) = fs::read_link(path) else { return path.to_owned() };
    // The target need not exist yet.
    fs::canonicalize(path).unwrap_or_else(|_| path.with_file_name(target))
}

/// `app.truehook.db` for `app.db`. A name that says `truehook` in this way is used as it is.
fn own_file(named: &Path) -> PathBuf {
    let name = named.file_name().unwrap_or_default().to_string_lossy();
    if name.split('.').any(|part| part == "truehook") {
        return named.to_owned();
    }
    let extension = named.extension().map(|it| format!(".{}", it.display())).unwrap_or_default();
    named.with_extension(format!("truehook{extension}"))
}

/// Files that may be the application's. They are read without locks, and stay open until they are deleted.
static INSPECTED: Mutex<Vec<Inspected>> = Mutex::new(Vec::new());

struct Inspected {
    file: File,
    reader: Option<Connection>,
}

/// `None` if there is no such file.
fn inspect<T>(
    path: &Path,
    read: impl FnOnce(&mut Inspected) -> Result<T, Problem>,
) -> Result<Option<T>, Problem> {
    let Some(wanted) = fs::metadata(path).ok().filter(Metadata::is_file) else { return Ok(None) };
    let mut files = lock(&INSPECTED);
    files.retain(|open| open.file.metadata().map_or(true, |it| must_stay_open(&it)));
    let is_wanted = |open: &Inspected| open.file.metadata().is_ok_and(|it| is_same(&it, &wanted));
    let index = match files.iter().position(is_wanted) {
        Some(index) => index,
        None => {
            files.push(Inspected { file: File::open(path)?, reader: None });
            files.len() - 1
        }
    };
    let value = read(&mut files[index]).map(Some);
    if cfg!(not(unix)) {
        files.clear();
    }
    value
}

#[cfg(unix)]
fn must_stay_open(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 0
}

#[cfg(unix)]
fn is_same(a: &Metadata, b: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Windows ties a lock to its handle, so a file can be closed at once.
#[cfg(not(unix))]
fn must_stay_open(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn is_same(_: &Metadata, _: &Metadata) -> bool {
    false
}

impl Inspected {
    fn is_store(&mut self) -> Result<bool, Problem> {
        /// See "The Database Header" at sqlite.org/fileformat.html.
        const APPLICATION_ID_AT: usize = 68;
        let mut header = Vec::new();
        self.file.rewind()?;
        (&self.file).take(100).read_to_end(&mut header)?;
        let id = header.get(APPLICATION_ID_AT..APPLICATION_ID_AT + 4);
        Ok(header.starts_with(b"SQLite format 3\0") && id == Some(&APPLICATION_ID.to_be_bytes()))
    }

    /// Without locks, a read can meet a half-written page. The file then counts as an ordinary store.
    fn has_other_tables(&mut self, path: &Path) -> Result<bool, Problem> {
        let sql = "SELECT count(*) > 0 FROM sqlite_schema
                   WHERE type = 'table' AND name NOT GLOB 'truehook_*' AND name NOT GLOB 'sqlite_*'";
        Ok(self.reader(path)?.query_row(sql, [], |row| row.get(0)).unwrap_or(false))
    }

    /// A connection that takes no locks, and indexes the write-ahead log in its own memory.
    fn reader(&mut self, path: &Path) -> rusqlite::Result<&Connection> {
        match &mut self.reader {
            Some(reader) => Ok(reader),
            none => {
                let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                let vfs = if cfg!(unix) { "unix-none" } else { "win32-none" };
                let reader = none.insert(Connection::open_with_flags_and_vfs(path, flags, vfs)?);
                reader.set_db_config(
                    rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                    true,
                )?;
                reader.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
                Ok(reader)
            }
        }
    }
}
