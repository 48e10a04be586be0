//! What the data stage knows of the tables: which field a path means, its type, and its default.

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_core::Value;
use modstep_world::Type;

use super::path::{Path, Step};
use super::prototype::{Field, Prototype};
use crate::Problem;
use crate::text::{printable, quote, suggest};

/// The columns of each prototype table, by `mod.table`, unless the mods' code is not at hand. Data for a table that it
/// lacks is taken as it is written.
#[derive(Clone, Debug, Default)]
pub struct DataSchema(pub Option<BTreeMap<String, Vec<DataColumn>>>);

/// One column of a prototype table.
#[derive(Clone, Debug)]
pub struct DataColumn {
    /// The names that a file may use for it, the shortest first.
    pub spellings: Vec<String>,
    /// Its type.
    pub ty: Type,
    /// The value of a prototype that leaves it out; `None` if it must be given.
    pub default: Option<Value>,
}

/// A path, once it is known which table it is for.
pub(super) struct Place<'a> {
    /// The field, as the path spells it.
    pub field: String,
    pub column: Option<&'a DataColumn>,
    /// The steps within the field.
    pub steps: Vec<Step>,
    /// The same as text, if there are any.
    pub inner: Option<Arc<str>>,
    /// The type of the values that it leads to.
    pub leaf: Option<&'a Type>,
}

impl DataSchema {
    fn columns(&self, table: &str) -> Option<&[DataColumn]> {
        Some(self.0.as_ref()?.get(table)?)
    }

    /// The column that a file means by this name.
    pub(super) fn column(&self, table: &str, name: &str) -> Option<&DataColumn> {
        self.columns(table)?.iter().find(|column| column.spellings.iter().any(|spelling| spelling == name))
    }

    /// Finds the field of a path, and checks the rest of it against that field's type.
    ///
    /// Unless `is_strict`, a plain name that is no column passes, and is reported only if it is still there at the end.
    pub(super) fn place(&self, table: &str, path: &Path, is_strict: bool) -> Result<Place<'_>, Problem> {
        let names = path
            .steps
            .iter()
            .map_while(|step| if let Step::Field(name) = step { Some(&**name) } else { None });
        let names: Vec<&str> = names.collect();
        // The name of a column that another mod added has a dot in it too.
        let found = (1..=names.len().min(2)).rev().find_map(|length| {
            let field = names[..length].join(".");
            Some((length, self.column(table, &field)?, field))
        });
        let (length, column, field) = match (found, self.columns(table)) {
            (Some((length, column, field)), _) => (length, Some(column), field),
            (None, None) => (1, None, names[0].to_owned()),
            (None, Some(_)) if !is_strict && names.len() == path.steps.len() => {
                (names.len(), None, path.text.clone())
            }
            (None, Some(columns)) => {
                let known = columns.iter().map(|column| column.spellings[0].as_str());
                let problem = Problem::invalid(format!("`{table}` has no field {}", quote(&names.join("."))));
                return Err(problem.at(&path.origin).with_fix(suggest(names[0], known)));
            }
        };
        let mut steps = path.steps[length..].to_vec();
        let leaf = column.map(|column| follow(&column.ty, &field, &mut steps)).transpose();
        let leaf = leaf.map_err(|problem| problem.at(&path.origin))?;
        let inner: String = steps.iter().map(Step::to_string).collect();
        Ok(Place { field, column, inner: (!steps.is_empty()).then(|| printable(&inner).into()), steps, leaf })
    }
}

/// The type that the steps lead to. It also marks the steps that name a variant.
fn follow<'a>(mut ty: &'a Type, field: &str, steps: &mut [Step]) -> Result<&'a Type, Problem> {
    let mut passed = field.to_owned();
    for step in steps {
        if let (Step::Field(name), Type::Union(_)) = (&*step, held(ty)) {
            *step = Step::Variant(name.clone());
        }
        let refuse = |what: &str, fix: String| {
            Err(Problem::invalid(format!("{} {what}", quote(&passed))).with_fix(fix))
        };
        ty = match (&*step, item_type(ty)) {
            (Step::Field(name), Some(_)) => {
                return refuse(
                    "is a list",
                    format!("say which items, as in \"{passed}[*].{name}\", in quotes"),
                );
            }
            (Step::Field(name) | Step::Variant(name), None) => field_type(ty, name, &passed)?,
            (Step::Index(index), None) if held(ty).tuple_fields().is_some() => {
                field_type(ty, &index.to_string(), &passed)?
            }
            (_, None) => return refuse("is not a list", "remove the brackets".into()),
            (Step::Matching { field, .. }, Some(item)) if !field.is_empty() => {
                field_type(item, field, &format!("{passed}[*]"))?;
                item
            }
            (_, Some(item)) => item,
        };
        passed += &step.to_string();
    }
    Ok(ty)
}

/// What an `Option` holds. Files write that without anything around it.
pub(super) fn held(ty: &Type) -> &Type {
    if let Type::Option(of) = ty { of } else { ty }
}

pub(super) fn item_type(ty: &Type) -> Option<&Type> {
    match ty {
        Type::List { of, .. } | Type::Array { of, .. } | Type::Vec(of) => Some(of),
        Type::Option(of) => item_type(of),
        _ => None,
    }
}

fn field_type<'a>(ty: &'a Type, name: &str, passed: &str) -> Result<&'a Type, Problem> {
    let fields: Vec<(&str, &Type)> = match held(ty) {
        // A variant is written as a table with one field, which has its name.
        Type::Union(union) => {
            let variants = union.names().iter().zip(union.types());
            variants.filter_map(|(name, ty)| Some((&**name, ty.as_ref()?))).collect()
        }
        Type::Record(fields) => fields.iter().map(|field| (&*field.name, &field.ty)).collect(),
        _ => Vec::new(),
    };
    let found = fields.iter().find(|(known, _)| *known == name).map(|(_, ty)| *ty);
    found.ok_or_else(|| {
        let fix = suggest(name, fields.iter().map(|(known, _)| *known));
        Problem::invalid(format!("{} has no field {}", quote(passed), quote(name))).with_fix(fix)
    })
}

impl Place<'_> {
    /// The name under which a prototype has this field, or would get it.
    pub fn key_in(&self, prototype: &Prototype) -> &str {
        let spellings = self.column.iter().flat_map(|column| &column.spellings);
        let mut candidates = std::iter::once(&self.field).chain(spellings);
        candidates.find(|key| prototype.fields.contains_key(*key)).unwrap_or(&self.field)
    }

    pub fn field_in<'p>(&self, prototype: &'p Prototype) -> Option<&'p Field> {
        prototype.fields.get(self.key_in(prototype))
    }

    /// The whole field's value in a prototype that leaves it out.
    pub fn default(&self) -> &Value {
        self.column.and_then(|column| column.default.as_ref()).unwrap_or(&Value::None)
    }

    pub fn is_in_same_field(&self, other: &Self) -> bool {
        self.field == other.field || self.column.is_some_and(|column| column.spellings.contains(&other.field))
    }

    /// The path for a message.
    pub fn label(&self) -> String {
        quote(&format!("{}{}", self.field, self.inner.as_deref().unwrap_or_default()))
    }
}
