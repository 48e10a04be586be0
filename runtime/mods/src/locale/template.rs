//! The placeholders in a text: a part of ICU's MessageFormat. What is not a placeholder stays as it is.

use crate::text::quote;

/// How deeply `plural` and `select` may be nested. It also keeps the time to parse a text linear.
const DEPTH_MAX: usize = 8;
const DECIMALS_MAX: usize = 9;
const PLURAL_CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

/// A text, cut into its parts.
#[derive(Clone, Debug, Default)]
pub struct Template(pub Vec<Part>);

/// A piece of a [`Template`].
#[derive(Clone, Debug)]
pub enum Part {
    /// Words.
    Literal(String),
    /// `#` in a plural form, which stands for the number.
    Count,
    /// Something in braces.
    Placeholder(Placeholder),
}

/// The place of an argument in a text.
#[derive(Clone, Debug)]
pub struct Placeholder {
    /// The argument's name, and perhaps after dots the names of fields.
    pub name: String,
    /// How it is shown.
    pub format: Format,
    /// The placeholder as it is written, which is shown if there is no such argument.
    pub source: String,
}

/// How an argument is shown.
#[derive(Clone, Debug)]
pub enum Format {
    /// The same in every language.
    Plain,
    /// As the player writes numbers.
    Number(NumberStyle),
    /// One of these texts, by the number's value or its plural category.
    Plural(Branches),
    /// The same for a rank.
    Ordinal(Branches),
    /// One of these texts, by the argument's name.
    Select(Branches),
    /// The text whose key is this prefix and the argument's name.
    Name(Option<String>),
    /// Items joined by "and".
    AndList,
    /// Items joined by "or".
    OrList,
}

/// Texts by their labels. One is labelled `other`.
pub type Branches = Vec<(String, Template)>;

/// How a number is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberStyle {
    /// It is padded with zeros to this many decimals.
    pub decimals_min: u8,
    /// It is rounded to this many.
    pub decimals_max: u8,
    /// Whether 0.25 reads as 25%.
    pub is_percent: bool,
    /// Whether a number above zero has a sign.
    pub shows_plus: bool,
}

impl Default for NumberStyle {
    fn default() -> Self {
        Self { decimals_min: 0, decimals_max: 2, is_percent: false, shows_plus: false }
    }
}

/// Why a brace does not begin a placeholder. It has no message if it does not look like one at all.
type Mistake = Option<String>;

impl Template {
    /// Reads a text, and gives `report` each mistake in what looks like a placeholder.
    pub fn parse(text: &str, mut report: impl FnMut(String)) -> Self {
        let mut template = Self::default();
        let mut rest = text;
        while let Some(start) = rest.find('{') {
            template.push_literal(&rest[..start]);
            let mut parser = Parser { rest: &rest[start..], depth: 0, is_in_plural: false };
            match parser.placeholder() {
                Ok(placeholder) => {
                    template.0.push(Part::Placeholder(placeholder));
                    rest = parser.rest;
                }
                Err(mistake) => {
                    if let Some(message) = mistake {
                        report(message);
                    }
                    template.push_literal("{");
                    rest = &rest[start + 1..];
                }
            }
        }
        template.push_literal(rest);
        template
    }

    /// The names of its placeholders, including those within others.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for part in &self.0 {
            let Part::Placeholder(Placeholder { name, format, .. }) = part else { continue };
            names.push(name.as_str());
            if let Format::Plural(branches) | Format::Ordinal(branches) | Format::Select(branches) = format {
                names.extend(branches.iter().flat_map(|(_, branch)| branch.names()));
            }
        }
        names
    }

    fn push_literal(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Part::Literal(text.to_owned())),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    is_in_plural: bool,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, character: char) -> bool {
        let after = self.rest.strip_prefix(character);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_until(&mut self, ends: &[char]) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take_until(&['{', '}', ','])
    }

    fn placeholder(&mut self) -> Result<Placeholder, Mistake> {
        let start = self.rest;
        self.eat('{');
        let mut name = self.word();
        let mut format = Format::Plain;
        if self.eat(',') {
            name = name.trim();
            format = self.format()?;
        }
        if name.is_empty() {
            return Err(None);
        }
        if !self.eat('}') {
            return Err(Some(format!("{} is not closed; add `}}`", quote(&format!("{{{name}")))));
        }
        let source = start[..start.len() - self.rest.len()].to_owned();
        Ok(Placeholder { name: name.to_owned(), format, source })
    }

    fn format(&mut self) -> Result<Format, Mistake> {
        let kind = self.word().trim();
        self.eat(',');
        Ok(match kind {
            "number" => Format::Number(number_style(self.word().trim())?),
            "plural" => Format::Plural(self.branches(true)?),
            "selectordinal" => Format::Ordinal(self.branches(true)?),
            "select" => Format::Select(self.branches(false)?),
            "name" => Format::Name(Some(self.word().trim()).filter(|key| !key.is_empty()).map(String::from)),
            "list" => match self.word().trim() {
                "" | "and" => Format::AndList,
                "or" => Format::OrList,
                other => return Err(Some(format!("{} is no kind of list; use `and` or `or`", quote(other)))),
            },
            _ => {
                let fix = "use `number`, `plural`, `selectordinal`, `select`, `list` or `name`";
                return Err(Some(format!("{} is not a format; {fix}", quote(kind))));
            }
        })
    }

    fn branches(&mut self, is_plural: bool) -> Result<Branches, Mistake> {
        if self.depth == DEPTH_MAX {
            return Err(Some(format!("forms are nested more than {DEPTH_MAX} deep; split the text")));
        }
        let was_in_plural = self.is_in_plural;
        self.is_in_plural |= is_plural;
        self.depth += 1;
        let mut branches = Branches::new();
        loop {
            let label = self.word().trim();
            if label.is_empty() {
                break;
            }
            let is_exact = label.strip_prefix('=').is_some_and(|number| number.parse::<i64>().is_ok());
            if is_plural && !is_exact && !PLURAL_CATEGORIES.contains(&label) {
                let fix = "use `zero`, `one`, `two`, `few`, `many`, `other`, or a number such as `=0`";
                return Err(Some(format!("{} is not a plural form; {fix}", quote(label))));
            }
            branches.push((label.to_owned(), self.branch(label)?));
        }
        self.depth -= 1;
        self.is_in_plural = was_in_plural;
        if branches.iter().all(|(label, _)| label != "other") {
            return Err(Some("the form `other` is missing; add `other {…}`".into()));
        }
        Ok(branches)
    }

    fn branch(&mut self, label: &str) -> Result<Template, Mistake> {
        let unclosed = || Some(format!("the form {} needs its text between `{{` and `}}`", quote(label)));
        if !self.eat('{') {
            return Err(unclosed());
        }
        let mut template = Template::default();
        loop {
            template.push_literal(self.take_until(if self.is_in_plural {
                &['{', '}', '#']
            } else {
                &['{', '}']
            }));
            if self.rest.is_empty() {
                return Err(unclosed());
            } else if self.eat('}') {
                return Ok(template);
            } else if self.eat('#') {
                template.0.push(Part::Count);
            } else {
                template.0.push(Part::Placeholder(self.placeholder().map_err(|why| why.or_else(unclosed))?));
            }
        }
    }
}

fn number_style(text: &str) -> Result<NumberStyle, Mistake> {
    let mut style = NumberStyle::default();
    let mut decimals = None;
    for word in text.trim_start_matches("::").split_whitespace() {
        match (word, word.strip_prefix('.')) {
            ("integer", _) => decimals = Some((0, 0)),
            ("percent", _) => style.is_percent = true,
            ("+?" | "sign-except-zero", _) => style.shows_plus = true,
            (_, Some(digits))
                if digits.len() <= DECIMALS_MAX
                    && digits.trim_start_matches('0').trim_start_matches('#').is_empty() =>
            {
                decimals = Some((digits.matches('0').count() as u8, digits.len() as u8));
            }
            _ => {
                let fix = "use `integer`, `percent`, `+?`, or decimals such as `.00` or `.0#`";
                return Err(Some(format!("{} is not a style of number; {fix}", quote(word))));
            }
        }
    }
    let usual = if style.is_percent { (0, 0) } else { (style.decimals_min, style.decimals_max) };
    (style.decimals_min, style.decimals_max) = decimals.unwrap_or(usual);
    Ok(style)
}
