//! Filling in a text's placeholders.

use std::fmt::Write;

use icu_decimal::input::Decimal;
use modstep_core::Value;
use modstep_mods::{Branches, Format, NumberStyle, Part, Placeholder, Template};

use super::language::{Language, digits};
use super::{Argument, Texts};
use crate::Row;

/// Lists and names multiply a text's length. It ends with `…` after this many parts or bytes.
const PARTS_MAX: usize = 10_000;
const BYTES_MAX: usize = 256 << 10;

/// Writes one text.
pub(super) struct Writer<'a> {
    texts: &'a Texts,
    out: &'a mut String,
    /// The length of `out` before this text.
    start: usize,
    parts: usize,
    is_cut: bool,
}

/// What the placeholders of one template refer to.
#[derive(Clone, Copy)]
struct Scope<'a> {
    key: &'a str,
    arguments: &'a [(&'a str, Argument<'a>)],
    /// The language that the template is written in.
    language: &'a Language,
    /// The number of the nearest plural around it.
    count: Option<&'a Decimal>,
}

impl<'a> Writer<'a> {
    pub fn new(texts: &'a Texts, out: &'a mut String) -> Self {
        Self { texts, start: out.len(), out, parts: 0, is_cut: false }
    }

    /// A key without a text is followed by all the arguments.
    pub fn key(&mut self, key: &str, arguments: &[(&str, Argument<'_>)]) {
        if self.text(key, arguments) {
            return;
        }
        self.out.push_str(key);
        for (name, value) in arguments {
            self.out.extend([" ", name, "="]);
            self.plain(value);
        }
    }

    /// A value by itself, in the player's language.
    pub fn value(&mut self, value: &Argument<'_>) {
        let scope = Scope { key: "", arguments: &[], language: &self.texts.own, count: None };
        match value {
            Argument::List(items) => self.list(items, false, "", scope),
            _ => self.number(value, NumberStyle::default()),
        }
    }

    pub fn number(&mut self, value: &Argument<'_>, style: NumberStyle) {
        match digits(value, style) {
            Some(number) => self.texts.own.write_number(self.out, &number, style.is_percent),
            None => self.plain(value),
        }
    }

    /// Says whether there is such a text.
    fn text(&mut self, key: &str, arguments: &[(&str, Argument<'_>)]) -> bool {
        let texts = self.texts;
        let Some(text) = texts.by_key.get(key) else { return false };
        let language = if text.is_english { &texts.english } else { &texts.own };
        self.template(&text.template, Scope { key, arguments, language, count: None });
        true
    }

    fn has_room(&mut self) -> bool {
        self.parts += 1;
        self.is_cut |= self.parts > PARTS_MAX || self.out.len() - self.start > BYTES_MAX;
        if self.is_cut && !self.out.ends_with('…') {
            self.out.push('…');
        }
        !self.is_cut
    }

    fn template(&mut self, template: &Template, scope: Scope<'_>) {
        for part in &template.0 {
            if !self.has_room() {
                return;
            }
            match (part, scope.count) {
                (Part::Literal(words), _) => self.out.push_str(words),
                (Part::Count, Some(count)) => self.texts.own.write_number(self.out, count, false),
                (Part::Count, None) => self.out.push('#'),
                (Part::Placeholder(placeholder), _) => self.placeholder(placeholder, scope),
            }
        }
    }

    fn placeholder(&mut self, Placeholder { name, format, source }: &Placeholder, scope: Scope<'_>) {
        let Some(value) = Argument::find(scope.arguments, name) else { return self.out.push_str(source) };
        match (format, value) {
            (Format::Number(style), _) => self.number(value, *style),
            (Format::Plural(branches), _) => self.plural(value, branches, false, scope),
            (Format::Ordinal(branches), _) => self.plural(value, branches, true, scope),
            (Format::Select(branches), _) => self.branch(branches, &[&value.word()], scope),
            (Format::Name(prefix), _) => self.name(value, prefix.as_deref(), name, scope),
            (Format::AndList, Argument::List(items)) => self.list(items, false, name, scope),
            (Format::OrList, Argument::List(items)) => self.list(items, true, name, scope),
            _ => self.plain(value),
        }
    }

    fn plural(&mut self, value: &Argument<'_>, branches: &Branches, is_ordinal: bool, scope: Scope<'_>) {
        let Some(count) = digits(value, NumberStyle::default()) else {
            return self.branch(branches, &[], Scope { count: None, ..scope });
        };
        let has_exact_forms = branches.iter().any(|(label, _)| label.starts_with('='));
        let exact = if has_exact_forms { format!("={count}") } else { String::new() };
        let labels = [exact.as_str(), scope.language.category(&count, is_ordinal)];
        self.branch(branches, &labels, Scope { count: Some(&count), ..scope });
    }

    /// Writes the branch of the first label that has one, or else `other`.
    fn branch(&mut self, branches: &Branches, labels: &[&str], scope: Scope<'_>) {
        let labelled = |wanted: &&str| branches.iter().find(|(label, _)| label == wanted);
        if let Some((_, template)) = labels.iter().chain(&["other"]).find_map(labelled) {
            self.template(template, scope);
        }
    }

    /// The text of `PREFIX.WORD`, where the prefix is `MOD.ARGUMENT` unless another is given. A variant's fields
    /// are that text's arguments.
    fn name(&mut self, value: &Argument<'_>, prefix: Option<&str>, placeholder: &str, scope: Scope<'_>) {
        let key = match prefix {
            Some(prefix) => format!("{prefix}.{}", value.word()),
            None => {
                let owner = scope.key.split('.').next().unwrap_or_default();
                let argument = placeholder.rsplit('.').next().unwrap_or_default();
                format!("{owner}.{argument}.{}", value.word())
            }
        };
        let fields = if let Argument::Variant(_, fields) = value { &fields[..] } else { &[] };
        if !self.text(&key, fields) {
            self.plain(value);
        }
    }

    fn list(&mut self, items: &[Argument<'_>], is_choice: bool, placeholder: &str, scope: Scope<'_>) {
        // The items are written in place first, so that they count towards the limits.
        let mut starts = Vec::new();
        for item in items {
            if !self.has_room() {
                break;
            }
            starts.push(self.out.len());
            match item {
                Argument::Variant(..) => self.name(item, None, placeholder, scope),
                Argument::Record(fields) => self.record(item, fields, placeholder, scope),
                _ => self.value(item),
            }
        }
        let mut words: Vec<_> = starts.into_iter().rev().map(|start| self.out.split_off(start)).collect();
        words.reverse();
        scope.language.write_list(self.out, &words, is_choice);
    }

    /// A record in a list reads as the text of `MOD.ARGUMENT.item`, with its fields as arguments.
    fn record(
        &mut self,
        item: &Argument<'_>,
        fields: &[(&str, Argument<'_>)],
        placeholder: &str,
        scope: Scope<'_>,
    ) {
        let owner = scope.key.split('.').next().unwrap_or_default();
        let argument = placeholder.rsplit('.').next().unwrap_or_default();
        if !self.text(&format!("{owner}.{argument}.item"), fields) {
            self.plain(item);
        }
    }

    /// A value as `{name}` shows it.
    fn plain(&mut self, value: &Argument<'_>) {
        match value {
            Argument::Int(number) => _ = write!(self.out, "{number}"),
            Argument::Fx(number) => {
                self.out.push_str(format!("{number:.2}").trim_end_matches('0').trim_end_matches('.'));
            }
            Argument::Text(text) => self.out.push_str(text),
            Argument::Key(key) => self.out.push_str(self.texts.source(key).unwrap_or(key)),
            Argument::Row(row) => self.out.push_str(&self.texts.name(*row)),
            _ => self.out.push_str(&match value.to_value() {
                Value::Text(word) => word,
                other => other.to_string(),
            }),
        }
    }
}

impl Texts {
    /// A prototype's translated name, an entity's `name`, or else the row's id.
    pub(super) fn name(&self, row: Row<'_>) -> String {
        let id = row.id();
        match self.source(&[row.table().name(), ".", &id].concat()) {
            Some(text) => text.to_owned(),
            None => match has_textual_name(row).then(|| row.get("name")).flatten() {
                Some(Value::Text(name)) => name,
                _ => id,
            },
        }
    }
}

/// Any other `name` could be a long list, which would be decoded only to be dropped, and no limit would count that work.
fn has_textual_name(row: Row<'_>) -> bool {
    use modstep_world::Type::{Enum, Option, Ref, String, Text};
    let is_textual = |ty: &_| matches!(ty, Text(_) | String | Enum(_) | Ref(_));
    row.table()
        .find("name")
        .is_some_and(|(_, ty)| if let Option(of) = ty { is_textual(of) } else { is_textual(ty) })
}
