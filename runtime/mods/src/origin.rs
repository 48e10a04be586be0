//! Places in text files.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::printable;

/// A span of a text file, with the file's text, so that a message can show the line.
#[derive(Clone)]
pub struct Origin {
    source: Arc<Source>,
    span: Range<usize>,
}

struct Source {
    file: PathBuf,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Origin {
    /// All of `text`, which was read from `file`.
    pub fn new(file: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let source = Source { file: file.into(), text: text.into(), line_starts: OnceLock::new() };
        Self { span: 0..source.text.len(), source: Arc::new(source) }
    }

    /// Another span of the same file, in bytes from its start. It is clipped to the text.
    pub fn span(&self, bytes: Range<usize>) -> Self {
        let start = self.text().floor_char_boundary(bytes.start);
        let end = self.text().floor_char_boundary(bytes.end).max(start);
        Self { source: Arc::clone(&self.source), span: start..end }
    }

    /// The file. Within an archive, it is the archive's path followed by the entry's.
    pub fn file(&self) -> &Path {
        &self.source.file
    }

    /// The text of the whole file.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        self.line_starts().partition_point(|&start| start <= self.span.start)
    }

    /// The character within that line, counted from 1.
    pub fn column(&self) -> usize {
        self.line_parts()[0].chars().count() + 1
    }

    /// The span's first line in three parts: before, within and after the span.
    pub(crate) fn line_parts(&self) -> [&str; 3] {
        let text = self.text();
        let starts = self.line_starts();
        let line = self.line();
        let line_end = starts.get(line).map_or(text.len(), |next| next - 1);
        let span_end = self.span.end.min(line_end);
        [starts[line - 1]..self.span.start, self.span.start..span_end, span_end..line_end]
            .map(|part| &text[part])
    }

    /// Whether its line has a web address that may hold a password or a query, and so must not be shown.
    pub(crate) fn may_hold_secret(&self) -> bool {
        let line = self.line_parts().concat();
        line.split_once("://").is_some_and(|(_, rest)| rest.contains(['@', '?']))
    }

    fn line_starts(&self) -> &[usize] {
        let after_line_feeds = || self.text().match_indices('\n').map(|(offset, _)| offset + 1);
        self.source.line_starts.get_or_init(|| [0].into_iter().chain(after_line_feeds()).collect())
    }
}

/// Prints as `file:line`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.file().to_string_lossy()), self.line())
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
