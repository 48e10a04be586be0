//! A built mod's tables as Rust, for a mod that depends on it.

use std::collections::BTreeSet;
use std::fmt::Write;

use modstep_sim::{Description, RUNTIME};
use modstep_world::{TableKind, TableSchema, Type};

/// The names that the SDK's prelude and Rust's have taken.
const TAKEN: [&str; 18] = [
    "Box", "Column", "Cx", "Date", "Dice", "Fx", "Groups", "List", "Option", "Point", "Ref", "Result",
    "Seat", "Self", "Shape", "Text", "Value", "Vec",
];
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn for gen \
    if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof unsafe \
    unsized use virtual where while yield";

struct Writer<'a> {
    owner: &'a str,
    taken: BTreeSet<String>,
    /// Each table, enum and record, and its name in Rust.
    tables: Vec<(String, String)>,
    values: Vec<(Type, String)>,
    value_text: String,
}

/// Every table that `owner` declares, every column that it adds to another's, and the tables that those
/// refer to.
pub fn declarations(owner: &str, description: &Description) -> String {
    let mut tables: Vec<TableSchema> = Vec::new();
    for mut listed in description.schemas(owner) {
        listed.columns.retain(|column| column.owner == owner);
        match tables.iter_mut().find(|table| table.name == listed.name) {
            Some(table) => {
                listed.columns.retain(|column| table.column(owner, &column.name).is_none());
                table.columns.append(&mut listed.columns);
            }
            None => tables.push(listed),
        }
    }
    let taken = TAKEN.map(String::from).into();
    let mut writer =
        Writer { owner, taken, tables: Vec::new(), values: Vec::new(), value_text: String::new() };
    for table in &tables {
        let name = writer.claim(short_name(&table.name), table.owner());
        writer.tables.push((table.name.clone(), name));
    }
    let structs: String = tables.iter().map(|table| writer.table(table)).collect();
    format!(
        "//! The tables of `{owner}`. Delete the fields that you do not use, and mark those that you change `#[write]`.\n\n\
        #![allow(dead_code)]\n\nuse modstep_sdk::prelude::*;\n{structs}{}",
        writer.value_text
    )
}

impl Writer<'_> {
    /// A type's name that nothing else has: `name`, or else with `context` before it and a number after.
    fn claim(&mut self, name: &str, context: &str) -> String {
        let longer = camel_case(&format!("{context}_{name}"));
        let numbered = (2..).map(|number| format!("{longer}{number}"));
        let mut candidates = [camel_case(name), longer.clone()].into_iter().chain(numbered);
        candidates.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or_default()
    }

    fn table_name(&self, table: &str) -> String {
        self.tables
            .iter()
            .find(|(name, _)| name == table)
            .map_or_else(|| camel_case(short_name(table)), |(_, name)| name.clone())
    }

    fn table(&mut self, table: &TableSchema) -> String {
        let (name, short) = (self.table_name(&table.name), short_name(&table.name));
        let attribute = if table.kind == TableKind::Entity { "table" } else { table.kind.word() };
        let renamed = if name == camel_case(short) && is_plain(short) {
            String::new()
        } else {
            format!(", name = \"{short}\"")
        };
        let mut text =
            format!("\n#[{attribute}(from = \"{}\"{renamed})]\npub struct {name} {{\n", table.owner());
        for column in &table.columns {
            if table.owner() != self.owner {
                _ = writeln!(text, "    #[from(\"{}\")]", self.owner);
            }
            let field = identifier(&column.name);
            if field.trim_start_matches("r#") != column.name {
                _ = writeln!(text, "    #[name(\"{}\")]", column.name);
            }
            _ = writeln!(text, "    pub {field}: {},", self.ty(&column.ty, &column.name, short));
        }
        text.replace(
            &format!("{name} {{\n"),
            &format!("{name} {{{}", if table.columns.is_empty() { "" } else { "\n" }),
        ) + "}\n"
    }

    /// `name` and `context` are those of the field that has the type, and of what that is in.
    fn ty(&mut self, ty: &Type, name: &str, context: &str) -> String {
        match ty {
            Type::Fx | Type::Int | Type::Bool | Type::Text(_) => ty.to_string(),
            Type::Ref(table)
                if *table == format!("{RUNTIME}.seat")
                    && self.tables.iter().all(|(known, _)| known != table) =>
            {
                "Ref<Seat>".into()
            }
            Type::Ref(table) => format!("Ref<{}>", self.table_name(table)),
            Type::List { of, max } => {
                format!("List<{}, {max}>", self.ty(of, &format!("{name}_entry"), context))
            }
            Type::Record(fields) if ty.is_point() && fields[0].name == "x" && fields[1].name == "y" => {
                "Point".into()
            }
            Type::Enum(_) | Type::Record(_) => match self.values.iter().find(|(known, _)| known == ty) {
                Some((_, name)) => name.clone(),
                None => self.value(ty, name, context),
            },
        }
    }

    fn value(&mut self, ty: &Type, field: &str, context: &str) -> String {
        let name = self.claim(field, context);
        self.values.push((ty.clone(), name.clone()));
        let (keyword, lines): (_, Vec<String>) = match ty {
            Type::Record(fields) => {
                let lines = fields.iter().map(|inner| {
                    format!("pub {}: {}", identifier(&inner.name), self.ty(&inner.ty, &inner.name, field))
                });
                ("struct", lines.collect())
            }
            Type::Enum(variants) => ("enum", variants.iter().map(|variant| camel_case(variant)).collect()),
            _ => return name,
        };
        let body: String = lines.iter().map(|line| format!("    {line},\n")).collect();
        _ = write!(
            self.value_text,
            "\n#[derive(Clone, Copy, Debug, PartialEq, Value)]\npub {keyword} {name} {{\n{body}}}\n"
        );
        name
    }
}

fn short_name(table: &str) -> &str {
    table.split_once('.').map_or(table, |(_, name)| name)
}

/// Whether the SDK gets this name back from its camel case.
fn is_plain(name: &str) -> bool {
    name.split('_').all(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn camel_case(name: &str) -> String {
    let words = name.split(['_', '-']).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if name.starts_with(char::is_alphabetic) { name } else { format!("N{name}") }
}

/// A name that Rust accepts for a field or a module.
pub fn identifier(name: &str) -> String {
    match name.replace('-', "_") {
        name if KEYWORDS.split_whitespace().any(|keyword| keyword == name) => format!("r#{name}"),
        name if matches!(&*name, "self" | "super" | "crate" | "lib" | "tests" | "_") => name + "_",
        name if name.starts_with(char::is_numeric) => format!("_{name}"),
        name => name,
    }
}
