//! Matches a struct that was written with the SDK to a table of the world, by names and types.

use std::any::{TypeId, type_name};

use modstep_mods::{Identity, Problem, ProblemKind, Problems};
use modstep_sdk as sdk;
use modstep_sim::{Description, Program};
use modstep_world::{ColumnSchema, PAGE_ROWS, TableId, TableKind, TableSchema, Type, suggestion};

use crate::append_list::AppendList;

/// A struct without `from` does not name its own mod. This stands for that name until it is known.
const OWN_MOD: &str = "?";

/// Where the fields of one struct are stored.
pub(crate) struct Binding {
    pub table: TableId,
    /// The table's column for each field.
    pub columns: Vec<usize>,
}

/// What typed reading keeps for one pack.
#[derive(Default)]
pub(crate) struct Bindings {
    by_struct: AppendList<(TypeId, Result<Binding, Problems>)>,
    default_pages: AppendList<Box<[i64]>>,
}

impl Bindings {
    /// The check runs only on the first call for each struct.
    pub fn get<T: sdk::any::Table>(
        &self,
        program: &Program,
        mod_set: &Identity,
    ) -> Result<&Binding, Problems> {
        let id = TypeId::of::<T>();
        let bind = || {
            let text = sdk::__private::Description::of(|description| description.include::<T>());
            (
                id,
                Binder::new(program, mod_set, type_name::<T>(), &text)
                    .and_then(|binder| binder.bind(T::ID, T::LAYOUT.len())),
            )
        };
        let (_, binding) = self.by_struct.find_or_append(|(known, _)| *known == id, bind);
        binding.as_ref().map_err(Problems::clone)
    }

    /// A page in which every row holds `default`. The world does not allocate such pages.
    pub fn default_page(&self, default: &[i64]) -> &[i64] {
        let is_wanted = |page: &[i64]| page.len() == default.len() * PAGE_ROWS && page.starts_with(default);
        self.default_pages.find_or_append(|page| is_wanted(page), || default.repeat(PAGE_ROWS).into())
    }
}

struct Binder<'a> {
    program: &'a Program,
    mod_set: &'a Identity,
    struct_name: &'static str,
    /// The struct's id and table, and then those of the structs that it refers to.
    listed: Vec<(u64, TableSchema)>,
}

impl<'a> Binder<'a> {
    fn new(
        program: &'a Program,
        mod_set: &'a Identity,
        struct_name: &'static str,
        text: &str,
    ) -> Result<Self, Problems> {
        let description = Description::parse(text, OWN_MOD).map_err(|cause| {
            Problem::new(format!("the struct `{struct_name}` is not a valid table: {cause}"))
                .with_kind(ProblemKind::InvalidInput)
        })?;
        let listed = description.table_ids().zip(description.schemas(OWN_MOD)).collect();
        Ok(Self { program, mod_set, struct_name, listed })
    }

    fn bind(&self, id: u64, field_count: usize) -> Result<Binding, Problems> {
        let own =
            self.listed.first().filter(|(first, schema)| *first == id && schema.columns.len() == field_count);
        let Some((_, wanted)) = own else {
            let cause = "it is marked `old`, or has a field that is, and only migrations see those";
            return Err(self
                .problem(ProblemKind::InvalidInput, cause)
                .with_fix("declare another struct without them")
                .into());
        };
        let (table, actual) = self.find_table(wanted)?;
        let mut problems = Problems::new();
        let mut columns = Vec::new();
        for field in &wanted.columns {
            match self.find_column(id, field, actual) {
                Ok(column) => columns.push(column),
                Err(problem) => problems.push(problem),
            }
        }
        problems.or_ok(Binding { table, columns })
    }

    fn find_table(&self, wanted: &TableSchema) -> Result<(TableId, &'a TableSchema), Problem> {
        let name = self.full_name(&wanted.name)?;
        let Some((position, actual)) =
            self.program.schemas().enumerate().find(|(_, schema)| schema.name == name)
        else {
            let hint = suggestion(&name, self.program.schemas().map(|schema| schema.name.as_str()));
            return Err(self
                .problem(ProblemKind::NotFound, &format!("there is no table `{name}`"))
                .with_fix(hint));
        };
        if actual.kind != wanted.kind {
            let cause = format!(
                "`{name}` is a `#[{}]`, not a `#[{}]`",
                attribute(actual.kind),
                attribute(wanted.kind)
            );
            let fix = format!("mark the struct `#[{}]`", attribute(actual.kind));
            return Err(self.problem(ProblemKind::InvalidInput, &cause).with_fix(fix));
        }
        Ok((TableId(position), actual))
    }

    fn find_column(
        &self,
        struct_id: u64,
        field: &ColumnSchema,
        table: &TableSchema,
    ) -> Result<usize, Problem> {
        let owner = if field.owner == OWN_MOD {
            self.mod_that_exports(struct_id, &table.name)?
        } else {
            &field.owner
        };
        let Some(column) = table.column(owner, &field.name) else {
            let cause = format!("`{}` has no column `{}` from `{owner}`", table.name, field.name);
            let fix = match table.columns.iter().find(|column| column.name == field.name) {
                Some(other) => format!("mark the field `#[from(\"{}\")]`", other.owner),
                None => suggestion(&field.name, table.columns.iter().map(|column| column.name.as_str())),
            };
            return Err(self.problem(ProblemKind::NotFound, &cause).with_fix(fix));
        };
        let actual = &table.columns[column].ty;
        let wanted = self.with_full_names(&field.ty)?;
        if wanted != *actual {
            let cause = format!(
                "its field `{}` is {wanted}, but that column of `{}` is {actual}",
                field.name, table.name
            );
            return Err(self
                .problem(ProblemKind::InvalidInput, &cause)
                .with_fix(format!("declare it as {actual}")));
        }
        Ok(column)
    }

    /// The type with the real name of each table that it refers to.
    fn with_full_names(&self, ty: &Type) -> Result<Type, Problem> {
        let mut ty = ty.clone();
        let mut failure = None;
        ty.visit_mut(&mut |part| {
            if let Type::Ref(name) = part {
                match self.full_name(name) {
                    Ok(full_name) => *name = full_name,
                    Err(problem) => failure = Some(problem),
                }
            }
        });
        failure.map_or(Ok(ty), Err)
    }

    /// Replaces [`OWN_MOD`] in a table's name.
    fn full_name(&self, name: &str) -> Result<String, Problem> {
        let Some((OWN_MOD, short_name)) = name.split_once('.') else { return Ok(name.into()) };
        let Some((id, _)) = self.listed.iter().find(|(_, schema)| schema.name == name) else {
            let cause = format!("it refers to `{short_name}`, which is marked `old`");
            return Err(self.problem(ProblemKind::InvalidInput, &cause));
        };
        Ok(format!("{}.{short_name}", self.mod_that_exports(*id, short_name)?))
    }

    /// The mod that was built with the struct of this id, which is a hash of the struct's Rust path.
    fn mod_that_exports(&self, id: u64, table: &str) -> Result<&'a str, Problem> {
        let exporters =
            self.program.mods().filter(|one| one.description.table_ids().any(|listed| listed == id));
        let mut names: Vec<&str> = exporters.map(|one| one.name.as_str()).collect();
        // A mod chooses its own ids. It must not be able to disturb the game's reading of a built-in mod.
        let is_native = |name: &&str| self.mod_set.mods.iter().any(|one| one.native && one.name == *name);
        if names.iter().any(is_native) {
            names.retain(is_native);
        }
        let (kind, cause) = match names[..] {
            [name] => return Ok(name),
            [] => (ProblemKind::NotFound, format!("no mod of this pack exports the struct for `{table}`")),
            _ => (
                ProblemKind::InvalidInput,
                format!("`{}` all export the struct for `{table}`", names.join("`, `")),
            ),
        };
        let fix = "name the mod, with `from = \"MOD\"` on the struct, or `#[from(\"MOD\")]` on a field that it adds";
        Err(self.problem(kind, &cause).with_fix(fix))
    }

    fn problem(&self, kind: ProblemKind, cause: &str) -> Problem {
        Problem::new(format!("the struct `{}` does not fit this game: {cause}", self.struct_name))
            .with_kind(kind)
    }
}

/// The SDK's attribute for a kind of table.
fn attribute(kind: TableKind) -> &'static str {
    if kind == TableKind::Entity { "table" } else { kind.word() }
}
