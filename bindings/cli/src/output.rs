//! Printing, such that text from a request or an argument cannot command the terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use serde_json::Value;

/// Prints one line, with its control and invisible characters written as escapes.
pub(crate) fn line(text: impl Display) -> io::Result<()> {
    bytes(printable_line(&text.to_string()).as_bytes())
}

/// Prints one line of JSON. serde escapes only ASCII's control characters, but terminals obey others.
pub(crate) fn json(value: Value) -> io::Result<()> {
    let mut shown = String::new();
    for character in value.to_string().chars() {
        match is_visible(character) {
            true => shown.push(character),
            false => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    _ = write!(shown, "\\u{unit:04x}");
                }
            }
        }
    }
    bytes((shown + "\n").as_bytes())
}

/// Prints the bytes as they are. A reader that has gone, as `head` does, is no error.
pub(crate) fn bytes(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// As [`line`], on standard error. There is nowhere left to report a failure to print.
pub(crate) fn aside(text: &str) {
    _ = io::stderr().write_all(printable_line(text).as_bytes());
}

fn printable_line(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match is_visible(character) {
            true => shown.push(character),
            false => shown.extend(character.escape_debug()),
        }
    }
    shown + "\n"
}

fn is_visible(character: char) -> bool {
    character.is_ascii_graphic() || character.escape_debug().len() == 1
}
