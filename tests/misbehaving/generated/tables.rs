//! Tables and systems as the generator knows them, and their text in a description.

use std::fmt::{self, Display};

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Fx,
    Bool,
    Enum,
    /// The full name of a table.
    Ref(String),
    Text,
    List,
    Point,
    /// A `Vec` of references to the base mod's cows.
    Vec,
    String,
    Option,
    Array,
    /// An enum whose variants hold nothing, a number and a `String`.
    Union,
}

#[derive(Clone)]
pub struct Column {
    pub id: i64,
    pub name: String,
    pub ty: Type,
    /// The mod that declared or added it.
    pub owner: String,
    /// Its keys that are true, such as `index`, and any others as `key = value`.
    pub keys: Vec<String>,
    pub is_writable: bool,
    pub is_indexed: bool,
    pub is_stat: bool,
    /// Whether a key begins with it.
    pub is_key: bool,
    pub is_unique: bool,
}

/// A table as one mod lists it.
#[derive(Clone)]
pub struct Table {
    pub id: i64,
    pub name: String,
    pub owner: String,
    pub kind: &'static str,
    pub keys: Vec<String>,
    pub columns: Vec<Column>,
    pub may_spawn: bool,
    pub may_despawn: bool,
    pub may_sleep: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Setup,
    Update,
    Ai,
    Handler,
    Veto,
    View,
    Function,
    WritingFunction,
}

#[derive(Clone)]
pub struct Parameter {
    pub kind: &'static str,
    pub column: Option<Column>,
    pub via: Option<i64>,
}

pub struct System {
    pub name: String,
    pub role: Role,
    pub table: Option<Table>,
    pub is_serial: bool,
    pub keys: Vec<String>,
    /// Those after the first, which is the row's id wherever there is a table.
    pub parameters: Vec<Parameter>,
}

impl Type {
    pub fn width(&self) -> i64 {
        match self {
            Self::Text | Self::Point | Self::Option | Self::Array | Self::Union => 2,
            Self::List => 4,
            _ => 1,
        }
    }

    pub fn is_one_cell(&self) -> bool {
        self.width() == 1 && self.has_fixed_size()
    }

    pub fn has_fixed_size(&self) -> bool {
        !matches!(self, Self::Vec | Self::String | Self::Union)
    }

    /// How many cells more than its width a value takes, if its first cell is this and all the others are zero.
    pub fn heap_cells(&self, first: i64) -> i64 {
        match self {
            Self::Vec => first,
            Self::String => (first + 7) / 8,
            _ => 0,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Fx)
    }
}

impl Column {
    pub fn new(id: i64, name: &str, ty: Type, owner: &str, keys: &[&str]) -> Self {
        let is_indexed = keys.contains(&"index");
        let is_stat = keys.contains(&"stat");
        let keys = keys.iter().map(|key| key.to_string()).collect();
        Self {
            id,
            name: name.into(),
            ty,
            owner: owner.into(),
            keys,
            is_writable: true,
            is_indexed,
            is_stat,
            is_key: false,
            is_unique: false,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|own| own.starts_with(key))
    }
}

impl Table {
    /// A table that `owner` declares.
    pub fn new(
        id: i64,
        name: &str,
        owner: &str,
        kind: &'static str,
        keys: &[&str],
        columns: Vec<Column>,
    ) -> Self {
        Self {
            id,
            name: name.into(),
            owner: owner.into(),
            kind,
            keys: keys.iter().map(|key| key.to_string()).collect(),
            columns,
            may_spawn: !matches!(kind, "singleton" | "prototype" | "grid"),
            may_despawn: kind == "entity",
            may_sleep: keys.contains(&"sleeps"),
        }
    }

    /// The same table as another mod lists it: for reading only, and without any columns yet.
    pub fn listed(&self, id: i64) -> Self {
        let keys = vec![format!("from = {:?}", self.owner)];
        Self {
            id,
            keys,
            columns: Vec::new(),
            may_spawn: false,
            may_despawn: false,
            may_sleep: false,
            ..self.clone()
        }
    }

    pub fn seats(id: i64) -> Self {
        Self::new(0, "seat", "modstep", "entity", &[], Vec::new()).listed(id)
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.owner, self.name)
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|own| own.starts_with(key))
    }

    pub fn width(&self) -> i64 {
        self.columns.iter().map(|column| column.ty.width()).sum()
    }

    pub fn holds_state(&self) -> bool {
        matches!(self.kind, "entity" | "singleton")
    }

    pub fn is_grid(&self) -> bool {
        self.kind == "grid"
    }

    /// Whether its columns can change.
    pub fn can_change(&self) -> bool {
        self.holds_state() || self.is_grid()
    }

    pub fn is_message(&self) -> bool {
        matches!(self.kind, "event" | "command" | "notice")
    }
}

impl Parameter {
    pub fn new(kind: &'static str, column: &Column) -> Self {
        Self { kind, column: Some(column.clone()), via: None }
    }

    /// The cells that a row gives back for it.
    pub fn returned_cells(&self) -> i64 {
        self.column
            .iter()
            .filter(|_| matches!(self.kind, "write" | "add"))
            .map(|column| column.ty.width())
            .sum()
    }
}

impl System {
    pub fn new(name: &str, role: Role, table: Option<&Table>, is_serial: bool) -> Self {
        let is_serial = is_serial || table.is_none() || matches!(role, Role::Handler | Role::Veto);
        Self {
            name: name.into(),
            role,
            table: table.cloned(),
            is_serial,
            keys: Vec::new(),
            parameters: Vec::new(),
        }
    }
}

fn keys(keys: &[String]) -> String {
    keys.iter()
        .map(|key| if key.contains('=') { format!(", {key}") } else { format!(", {key} = true") })
        .collect()
}

fn list(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("{item}, ")).collect()
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => r#""int""#,
            Self::Fx => r#""fx""#,
            Self::Bool => r#""bool""#,
            Self::Enum => r#"{ enum = ["red", "green", "blue"] }"#,
            Self::Ref(table) => return write!(f, "{{ ref = {table:?} }}"),
            Self::Vec => r#"{ vec = { ref = "base.cow" } }"#,
            Self::String => r#""string""#,
            Self::Option => r#"{ option = "fx" }"#,
            Self::Array => r#"{ array = { of = "bool", length = 2 } }"#,
            Self::Union => {
                r#"{ union = [{ name = "red" }, { name = "green", type = "int" }, { name = "blue", type = "string" }] }"#
            }
            Self::Text => "{ text = 8 }",
            Self::List => r#"{ list = { of = "int", max = 3 } }"#,
            Self::Point => r#"{ record = [{ name = "x", type = "fx" }, { name = "y", type = "fx" }] }"#,
        })
    }
}

impl Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{ id = {}, name = {:?}, type = {}{} }}", self.id, self.name, self.ty, keys(&self.keys))
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, name, kind, .. } = self;
        write!(
            f,
            "\n{{ id = {id}, name = {name:?}, kind = {kind:?}{}, column = [{}] }}",
            keys(&self.keys),
            list(&self.columns)
        )
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == "area" {
            return f.write_str(r#"{ kind = "area" }"#);
        }
        let column = self
            .column
            .as_ref()
            .map_or(r#"name = "level", type = "int""#.into(), |column| format!("column = {}", column.id));
        let via = self.via.map(|via| format!(", via = {via}")).unwrap_or_default();
        write!(f, "{{ kind = {:?}, {column}{via} }}", self.kind)
    }
}

impl Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role {
            Role::Setup => "setup",
            Role::Update | Role::Handler => "update",
            Role::Ai => "ai",
            Role::Veto => "veto",
            Role::View => "view",
            Role::Function | Role::WritingFunction => "function",
        };
        write!(f, "\n{{ name = {:?}, role = {role:?}{}", self.name, keys(&self.keys))?;
        if self.role == Role::WritingFunction {
            f.write_str(", writes = true")?;
        }
        if let Some(table) = &self.table {
            let parameters = list(&self.parameters);
            write!(
                f,
                r#", table = {}, serial = {}, parameters = [{{ kind = "id" }}, {parameters}]"#,
                table.id, self.is_serial
            )?;
        }
        f.write_str(" }")
    }
}

/// The functions of the generated mod before this one, which make a chain deeper than calls may nest, and the base's.
fn imported_functions(mod_name: &str) -> Vec<String> {
    let Some(number) = mod_name.strip_prefix("mod").and_then(|number| number.parse::<u32>().ok()) else {
        return Vec::new();
    };
    let previous = number.checked_sub(1).map_or("base".into(), |number| format!("mod{number}"));
    let functions = [(9100, previous.as_str(), "read"), (9101, &previous, "write"), (9102, "base", "calve")];
    let text = |(id, from, name)| {
        format!("{{ id = {id}, from = {from:?}, name = {name:?}, writes = {}, optional = true }}", id > 9100)
    };
    functions.map(text).into()
}

/// A whole description. Every mod has the service that gives its scripts, and one that refuses odd numbers.
pub fn description(mod_name: &str, tables: &[Table], systems: &[System]) -> String {
    let script = r#"takes = ["int"], gives = [{ list = { of = "int", max = 255 } }]"#;
    format!(
        r#"version = 1
        service = [{{ id = 9000, name = "scripts.{mod_name}", {script} }},
                   {{ id = 9001, name = "maths.halve", takes = ["int"], gives = ["int"] }}]
        function = [{}]
        table = [{}]
        system = [{}]"#,
        list(&imported_functions(mod_name)),
        list(tables),
        list(systems)
    )
}
