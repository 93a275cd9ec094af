//! The JSON rows of a file, one at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use hookline::Limits;
use serde_json::Value;

/// A file that is open only while it is read. Thousands are read side by side, which is more than may be open at once.
struct Reopened {
    path: PathBuf,
    position: u64,
}

impl Read for Reopened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|length| self.position += *length as u64)
    }
}

pub(super) enum Row {
    /// The value, and why part of it was left out, if any was.
    Json(Value, Option<String>),
    /// It is cut off, too long or not JSON.
    Unreadable,
}

pub(super) struct Rows {
    input: BufReader<Box<dyn Read>>,
    limits: Limits,
    pub(super) bytes_read: u64,
    /// The number of the latest row's first line.
    pub(super) line: u64,
}

impl Rows {
    /// `-` is standard input.
    pub(super) fn open(path: &Path, limits: Limits) -> io::Result<Self> {
        let input: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ if path.is_file() => Box::new(Reopened { path: path.into(), position: 0 }),
            _ => Box::new(File::open(path)?),
        };
        Ok(Self { input: BufReader::with_capacity(16 << 10, input), limits, bytes_read: 0, line: 0 })
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Row>> {
        let (mut text, most) = (Vec::new(), self.limits.event_bytes as u64);
        while text.trim_ascii().is_empty() {
            text.clear();
            let length = self.input.by_ref().take(most).read_until(b'\n', &mut text)? as u64;
            (self.bytes_read, self.line) = (self.bytes_read + length, self.line + 1);
            if length == 0 {
                return Ok(None);
            }
            if length == most && !text.ends_with(b"\n") {
                self.bytes_read += self.input.skip_until(b'\n')? as u64;
                return Ok(Some(Row::Unreadable));
            }
        }
        let mut limits = self.limits;
        // The file is one document, laid out over many lines.
        if self.line == 1 && text.trim_ascii() == b"{" {
            self.bytes_read += self.input.read_to_end(&mut text)? as u64;
            limits.event_bytes = usize::MAX;
        }
        let read = hookline::internal::json::read(&text, &limits);
        Ok(Some(read.map_or(Row::Unreadable, |(value, left_out)| Row::Json(value, left_out))))
    }
}
