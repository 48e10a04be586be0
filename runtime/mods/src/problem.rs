//! What is wrong with some input, where, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::{Origin, ProblemKind, command_name, printable};

/// More problems than this are counted and not kept, so that a hostile file cannot flood a terminal.
const KEPT_MAX: usize = 1_000;
/// How much of a long line is shown on each side of the place, and of the place itself.
const CONTEXT_BYTES: usize = 120;

/// One thing that is wrong, with its place and its fix where they are known.
#[derive(Clone, Debug)]
pub struct Problem {
    kind: ProblemKind,
    message: String,
    place: Option<Place>,
    fix: Option<String>,
}

#[derive(Clone, Debug)]
enum Place {
    File(PathBuf),
    Span(Origin),
}

impl Problem {
    /// A problem of the kind [`ProblemKind::Other`], with no place and no fix yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Other, message: message.into(), place: None, fix: None }
    }

    pub(crate) fn of_kind(kind: ProblemKind, message: impl Into<String>) -> Self {
        Self::new(message).with_kind(kind)
    }

    /// A mistake in an argument, or in a file that people write.
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::of_kind(ProblemKind::InvalidInput, message)
    }

    /// Something that needs a later release of modstep, and so of the game.
    pub(crate) fn needs_update(message: impl Into<String>) -> Self {
        Self::of_kind(ProblemKind::NewerFormat, message)
            .with_fix("update the game")
            .with_command_fix(|command| format!("update {command}"))
    }

    /// Says what kind of problem it is.
    #[must_use]
    pub fn with_kind(mut self, kind: ProblemKind) -> Self {
        self.kind = kind;
        self
    }

    /// Names the file that it is in, unless its place is already known.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.place.get_or_insert_with(|| Place::File(file.as_ref().to_owned()));
        self
    }

    /// Points at the text that causes it.
    #[doc(hidden)]
    #[must_use]
    pub fn at(mut self, origin: &Origin) -> Self {
        // A manifest that comes from a repository's index has a file name but no text.
        let has_text = !origin.text().is_empty();
        self.place =
            Some(if has_text { Place::Span(origin.clone()) } else { Place::File(origin.file().into()) });
        self
    }

    /// Says what to do about it.
    #[must_use]
    pub fn with_fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    /// Replaces the fix with one that suggests a command line, but only if this process is a command.
    ///
    /// `fix` is given the name from [`set_command_name`](crate::set_command_name). Call
    /// [`with_fix`](Self::with_fix) first, with words that suit someone who has no command.
    #[must_use]
    pub fn with_command_fix(self, fix: impl FnOnce(&str) -> String) -> Self {
        match command_name() {
            Some(command) => self.with_fix(fix(command)),
            None => self,
        }
    }

    /// What kind of problem it is.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file that it is in.
    pub fn file(&self) -> Option<&Path> {
        self.place.as_ref().map(|place| match place {
            Place::File(file) => file,
            Place::Span(origin) => origin.file(),
        })
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.origin().map(Origin::line)
    }

    /// The character within the line, counted from 1.
    pub fn column(&self) -> Option<usize> {
        self.origin().map(Origin::column)
    }

    /// What to do about it.
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    fn origin(&self) -> Option<&Origin> {
        match &self.place {
            Some(Place::Span(origin)) => Some(origin),
            _ => None,
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let by_line = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n");
        let mut group = Group::with_title(Level::ERROR.primary_title(by_line(&self.message)));
        let file = self.file().map(|file| printable(&file.to_string_lossy()));
        if let (Some(origin), Some(file)) = (self.origin().filter(|origin| origin.may_hold_secret()), &file) {
            let place = annotate_snippets::Origin::path(file.clone());
            group = group.element(place.line(origin.line()).char_column(origin.column()));
        } else if let Some(origin) = self.origin() {
            let [before, within, after] = origin.line_parts();
            let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
            let [within, after] =
                [within, after].map(|part| &part[..part.floor_char_boundary(CONTEXT_BYTES)]);
            let [before, within, after] =
                [before, within, after].map(|part| printable(&part.replace('\t', " ")));
            let place = AnnotationKind::Primary.span(before.len()..before.len() + within.len());
            let line = Snippet::source(format!("{before}{within}{after}")).line_start(origin.line());
            group = group.element(line.path(file).annotation(place));
        } else if let Some(file) = file {
            group = group.element(annotate_snippets::Origin::path(file));
        }
        if let Some(fix) = &self.fix {
            group = group.element(Level::HELP.with_name("fix").message(by_line(fix)));
        }
        renderer.render(&[group])
    }
}

/// Prints on one line, as `file:line: message (fix)`.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(Place::Span(origin)) => write!(f, "{origin}: ")?,
            Some(Place::File(file)) => write!(f, "{}: ", printable(&file.to_string_lossy()))?,
            None => {}
        }
        f.write_str(&printable(&self.message))?;
        self.fix.as_ref().map_or(Ok(()), |fix| write!(f, " ({})", printable(fix)))
    }
}

impl std::error::Error for Problem {}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Problem", 5)?;
        fields.serialize_field("message", &self.message)?;
        fields.serialize_field("file", &self.file().map(Path::to_string_lossy))?;
        fields.serialize_field("line", &self.line())?;
        fields.serialize_field("column", &self.column())?;
        fields.serialize_field("fix", &self.fix)?;
        fields.end()
    }
}

/// Everything that was found wrong, in the order of finding. It keeps the first thousand.
#[derive(Clone, Default)]
pub struct Problems {
    kept: Vec<Problem>,
    left_out: usize,
}

impl Problems {
    /// No problems yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one.
    pub fn push(&mut self, problem: Problem) {
        self.push_with(|| problem);
    }

    /// Adds one that is expensive to make, such as one with a spelling suggestion, only if it will be kept.
    pub(crate) fn push_with(&mut self, make: impl FnOnce() -> Problem) {
        if self.kept.len() < KEPT_MAX {
            self.kept.push(make());
        } else {
            self.left_out += 1;
        }
    }

    /// The value in `result`, or `None` after adding its problems to these.
    ///
    /// It lets a check go on after a failure, so that one report has every problem.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                let others = error.into();
                self.left_out += others.left_out;
                self.extend(others);
                None
            }
        }
    }

    /// `Ok(value)` if there are no problems.
    ///
    /// # Errors
    ///
    /// These problems, if there are any.
    pub fn or_ok<T>(self, value: T) -> Result<T, Self> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    /// The kind of the first problem, or [`ProblemKind::Other`] if there is none.
    ///
    /// If the operation was cancelled, it is [`ProblemKind::Cancelled`], whatever was found before that.
    pub fn kind(&self) -> ProblemKind {
        if self.has(ProblemKind::Cancelled) {
            return ProblemKind::Cancelled;
        }
        self.kept.first().map_or(ProblemKind::Other, Problem::kind)
    }

    /// Whether any of the problems is of this kind.
    pub fn has(&self, kind: ProblemKind) -> bool {
        self.iter().any(|problem| problem.kind == kind)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// How many were found.
    pub fn len(&self) -> usize {
        self.kept.len() + self.left_out
    }

    /// Each that was kept.
    pub fn iter(&self) -> std::slice::Iter<'_, Problem> {
        self.kept.iter()
    }

    /// All of them for a terminal, each with its line of source. There is no final line feed.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut blocks: Vec<_> = self.iter().map(|problem| problem.render(&renderer)).collect();
        if self.left_out > 0 {
            blocks.push(format!("and {} more problems", self.left_out));
        }
        blocks.join("\n\n")
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self { kept: vec![problem], left_out: 0 }
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        for problem in problems {
            self.push(problem);
        }
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(found: I) -> Self {
        let mut problems = Self::new();
        problems.extend(found);
        problems
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.kept.into_iter()
    }
}

impl<'a> IntoIterator for &'a Problems {
    type Item = &'a Problem;
    type IntoIter = std::slice::Iter<'a, Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same as `Display`, because this is what `unwrap` and a `main` that returns it print.
impl fmt::Debug for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Problems {}

impl Serialize for Problems {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}
