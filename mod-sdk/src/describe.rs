//! Writes the text that docs/formats/description.md specifies.

use std::fmt::Write;

/// Something that `export!` can list.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be exported",
    note = "`export!` lists tables of every kind, and functions marked `#[system]`, `#[function]` or `#[service]`"
)]
pub trait Item {
    const IS_SYSTEM: bool = false;

    fn describe(description: &mut Description);

    fn run() {}
}

/// The type that `#[system]` declares beside a function.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[system]`")]
pub trait System {
    const NAME: &'static str;
}

type Describe = fn(&mut Description);

/// A description that is being written.
#[doc(hidden)]
pub struct Description {
    text: String,
    /// Every table that has been mentioned, so that `export!` need not list those.
    tables: Vec<(u64, Describe)>,
    /// The features that an older host lacks, which it then refuses by name.
    features: Vec<&'static str>,
}

impl Description {
    pub fn of(items: fn(&mut Self)) -> String {
        let mut description = Self { text: String::new(), tables: Vec::new(), features: Vec::new() };
        items(&mut description);
        let mut done = 0;
        while let Some(&(_, describe)) = description.tables.get(done) {
            describe(&mut description);
            done += 1;
        }
        let body = std::mem::take(&mut description.text);
        description.write_header();
        description.text + &body
    }

    fn write_header(&mut self) {
        self.text("version = 1\n");
        if self.features.is_empty() {
            return;
        }
        self.text("requires = [");
        for feature in std::mem::take(&mut self.features) {
            self.quoted(feature);
            self.text(",");
        }
        self.text("]\n");
    }

    /// Lists a feature in `requires`.
    #[inline(never)]
    pub fn require(&mut self, feature: &'static str) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    #[inline(never)]
    pub fn text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes a name in quotes. The macros refuse any name that would need an escape.
    #[inline(never)]
    pub fn quoted(&mut self, name: &str) {
        self.text("\"");
        self.text(name);
        self.text("\"");
    }

    #[inline(never)]
    pub fn number(&mut self, number: i64) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{number}");
    }

    #[inline(never)]
    pub(crate) fn numbers(&mut self, numbers: &[i64]) {
        self.text("[");
        for &number in numbers {
            self.number(number);
            self.text(",");
        }
        self.text("]");
    }

    #[inline(never)]
    pub(crate) fn include_table(&mut self, id: u64, describe: Describe) {
        if self.tables.iter().all(|&(known, _)| known != id) {
            self.tables.push((id, describe));
        }
    }
}
