//! Pieces of a URL, cut from its text. A URL parser would normalise it, and signed text must stay as it is.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

pub(crate) fn without_fragment(url: &str) -> &str {
    url.split_once('#').map_or(url, |(before, _)| before)
}

pub(crate) fn query(url: &str) -> &str {
    without_fragment(url).split_once('?').map_or("", |(_, query)| query)
}

/// What stands between the host and the query.
pub(crate) fn path(url: &str) -> &str {
    let rest = around_port(without_fragment(url)).map_or(url, |(.., rest)| rest);
    Some(rest.split_once('?').map_or(rest, |(path, _)| path))
        .filter(|it| !it.is_empty())
        .unwrap_or("/")
}

/// The path, with the query if there is one.
#[cfg(feature = "provider-keys")]
pub(crate) fn target(url: &str) -> String {
    match query(url) {
        "" => path(url).to_owned(),
        query => format!("{}?{query}", path(url)),
    }
}

/// Without the user and the port.
#[cfg(feature = "provider-keys")]
pub(crate) fn host(url: &str) -> &str {
    let origin = around_port(url).map_or("", |(origin, ..)| origin);
    origin.rsplit(['/', '@']).next().unwrap_or_default()
}

/// The first value of a name in a query or a form, decoded.
pub(crate) fn field<'a>(form: &'a [u8], name: &str) -> Option<Cow<'a, [u8]>> {
    fields(form).find(|(key, _)| **key == *name.as_bytes()).map(|(_, value)| value)
}

/// The decoded names and values of a query or a form. They stay bytes: read as text with
/// replacement characters, different forms would have one signature.
pub(crate) fn fields(form: &[u8]) -> impl Iterator<Item = (Cow<'_, [u8]>, Cow<'_, [u8]>)> {
    form.split(|byte| *byte == b'&').filter(|field| !field.is_empty()).map(|field| {
        let (name, rest) = field.split_at(memchr::memchr(b'=', field).unwrap_or(field.len()));
        (decode(name), decode(rest.get(1..).unwrap_or_default()))
    })
}

fn decode(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2(b'+', b'%', text).is_none() {
        return text.into();
    }
    let spaced = Vec::from_iter(text.iter().map(|byte| if *byte == b'+' { b' ' } else { *byte }));
    match percent_encoding::percent_decode(&spaced).into() {
        Cow::Owned(decoded) => decoded.into(),
        Cow::Borrowed(_) => spaced.into(),
    }
}

/// A name and a value as a form or a query holds them.
pub(crate) fn write_field(name: &str, value: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    format!("{}={}", percent_encode(name.as_bytes(), ESCAPED), percent_encode(value, ESCAPED))
}

/// The URL with one more parameter.
pub(crate) fn with_parameter(url: &str, name: &str, value: &str) -> String {
    let url = without_fragment(url);
    format!(
        "{url}{}{}",
        if url.contains('?') { '&' } else { '?' },
        write_field(name, value.as_bytes())
    )
}

/// What stands before the port, the port with its colon (empty if there is none), and what follows.
pub(crate) fn around_port(url: &str) -> Option<(&str, &str, &str)> {
    let start = url.find("://")? + 3;
    let end = url[start..].find(['/', '?', '#']).map_or(url.len(), |length| start + length);
    let host = url[..end].trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
    let before = host.unwrap_or(&url[..end]);
    Some((before, &url[before.len()..end], &url[end..]))
}

/// The URL without its port if it has one, and otherwise with its scheme's default port.
pub(crate) fn with_other_port(url: &str) -> Option<String> {
    let (before, port, after) = around_port(url)?;
    let other = match port {
        "" if url.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("https:")) => ":443",
        "" => ":80",
        _ => "",
    };
    Some([before, other, after].concat())
}

/// Decodes the percent escapes of these ASCII characters, and leaves all others.
pub(crate) fn decode_only<'a>(url: &'a str, characters: &str) -> Cow<'a, str> {
    if characters.is_empty() {
        return url.into();
    }
    let mut pieces = url.split('%');
    let mut decoded = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escaped = piece.get(..2).and_then(|digits| hex::decode_to_array(digits).ok());
        let escaped = escaped.map(|[byte]| char::from(byte));
        let (character, rest) = match escaped.filter(|c| c.is_ascii() && characters.contains(*c)) {
            Some(character) => (character, &piece[2..]),
            None => ('%', piece),
        };
        decoded.to_mut().push(character);
        decoded.to_mut().push_str(rest);
    }
    decoded
}
