//! A policy file's bytes: read within the limit, and written back as they were encoded.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// `None` if there is no such file.
pub(super) fn read(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        _ => {}
    }
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::other(format!("it is over {limit} bytes (limits.policy_bytes)")));
    }
    Ok(Some(bytes))
}

/// `text` with the byte order mark and the encoding of `original`.
pub(super) fn encode(text: &str, original: &[u8]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unzip();
    let mut bytes = original[..mark.unwrap_or(0)].to_vec();
    match encoding {
        Some(encoding) if encoding == UTF_16LE => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        Some(encoding) if encoding == UTF_16BE => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => bytes.extend(text.as_bytes()),
    }
    bytes
}
