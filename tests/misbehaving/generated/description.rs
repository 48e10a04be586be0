//! Generates the tables and systems of one mod.

use super::random::Random;
use super::tables::{Column, Parameter, Role, System, Table, Type};

pub struct Generator<'a> {
    random: &'a mut Random,
    name: &'a str,
    /// The tables that the mods before this one declare.
    earlier: &'a [Table],
    last_id: i64,
    pub tables: Vec<Table>,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Random, name: &'a str, earlier: &'a [Table]) -> Self {
        Self { random, name, earlier, last_id: 0, tables: Vec::new() }
    }

    fn id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    /// Whether to use a feature: sometimes if that is allowed here, and seldom if it gets the mod refused.
    fn uses(&mut self, one_in: usize, is_allowed: bool) -> bool {
        self.random.one_in(one_in) && (is_allowed || (self.random.goes_wild() && self.random.one_in(10)))
    }

    pub fn add_tables(&mut self) {
        for position in 0..1 + self.random.below(4) {
            let kinds = ["entity", "entity", "singleton", "prototype", "event", "command", "notice"];
            let kind = if position == 0 { "entity" } else { self.random.pick(&kinds) };
            self.declare(&format!("t{position}"), kind);
        }
        if self.random.one_in(3) {
            self.declare_grid();
        }
        // Most of the pressure should land on the first table of the base mod.
        for position in 0..1 + self.random.below(3) {
            let table = if position == 0 { self.earlier[0].clone() } else { self.random.pick(self.earlier) };
            self.list(&table);
        }
        let mut seats = Table::seats(self.id());
        if self.random.one_in(8) {
            seats.keys.push("spawn".into());
            seats.may_spawn = true;
        }
        self.tables.push(seats);
        if self.random.one_in(3) {
            self.subscribe();
        }
    }

    fn any_type(&mut self) -> Type {
        let known =
            self.earlier.iter().chain(&self.tables).filter(|table| !table.is_message() && !table.is_grid());
        let target = self.random.pick_from(known).map_or(Type::Int, |table| Type::Ref(table.full_name()));
        let types =
            [Type::Int, Type::Int, Type::Fx, Type::Bool, Type::Enum, Type::Text, Type::List, Type::Point];
        let shaped = [Type::Vec, Type::Vec, Type::String, Type::Option, Type::Array, Type::Union];
        match self.random.below(4) {
            0 => target,
            1 => self.random.pick(&shaped),
            _ => self.random.pick(&types),
        }
    }

    /// Nearly always a type that a grid can hold.
    fn type_for_grid(&mut self) -> Type {
        let ty = self.any_type();
        if self.uses(1, ty.has_fixed_size()) { ty } else { Type::Fx }
    }

    fn declare(&mut self, name: &str, kind: &'static str) {
        let mut table = Table::new(self.id(), name, self.name, kind, &[], Vec::new());
        if self.uses(2, table.holds_state()) {
            table.keys.push("sleeps".into());
            table.may_sleep = true;
        }
        if self.random.one_in(10) {
            table.keys.push("locked".into());
        }
        for position in 0..self.random.below(5) {
            let ty = self.any_type();
            let has_position = table.columns.iter().any(|column| column.has("position"));
            let features = [
                ("index", 3, ty.is_one_cell() && !table.is_message()),
                ("position = 4", 1, ty == Type::Point && !table.is_message() && !has_position),
                ("watch", 3, table.may_sleep),
                ("target", 1, kind == "event" && matches!(ty, Type::Ref(_))),
                ("stat", 2, ty.is_number() && table.holds_state()),
                ("locked", 10, true),
            ];
            let used = features.into_iter().filter(|(_, one_in, is_allowed)| self.uses(*one_in, *is_allowed));
            let keys: Vec<_> = used.map(|(key, ..)| key).collect();
            let column = Column::new(self.id(), &format!("c{position}"), ty, self.name, &keys);
            table.columns.push(Column { is_writable: table.holds_state(), ..column });
        }
        self.add_keys(&mut table);
        self.tables.push(table);
    }

    fn add_keys(&mut self, table: &mut Table) {
        let has_entities = table.kind == "entity";
        let has_fixed_size =
            table.columns.iter().take(2).all(|column| column.ty.has_fixed_size() && !column.is_stat);
        if !table.columns.is_empty()
            && self.uses(3, has_fixed_size && (has_entities || table.kind == "prototype"))
        {
            // The setup fills the first table with equal rows.
            let is_unique = self.uses(1, has_entities && !self.tables.is_empty());
            let count = table.columns.len().min(2);
            let ids: Vec<i64> = table.columns[..count].iter().map(|column| column.id).collect();
            table.keys.push(format!("key = [{{ columns = {ids:?}, unique = {is_unique} }}]"));
            table.columns[0].is_key = true;
            table.columns[..count].iter_mut().for_each(|column| column.is_unique = is_unique);
        }
        for column in &mut table.columns {
            if self.uses(2, has_entities && matches!(column.ty, Type::Ref(_))) {
                column.keys.push("cascade".into());
                column.is_key = true;
            }
        }
    }

    fn declare_grid(&mut self) {
        let features = [
            ("sleeps", 2, true),
            ("size = [40, 70]", 2, true),
            ("scale = 3", 3, true),
            ("scale = 0", 1, false),
        ];
        let used = features.into_iter().filter(|(_, one_in, is_allowed)| self.uses(*one_in, *is_allowed));
        let keys: Vec<_> = used.map(|(key, ..)| key).collect();
        let mut table = Table::new(self.id(), "grid", self.name, "grid", &keys, Vec::new());
        table.may_sleep = false;
        for (position, ty) in [Type::Int, self.type_for_grid()].into_iter().enumerate() {
            let keys: &[_] = if self.uses(1, false) { &["index"] } else { &[] };
            table.columns.push(Column::new(self.id(), &format!("c{position}"), ty, self.name, keys));
        }
        self.tables.push(table);
    }

    /// Lists another mod's table, with some of its columns and perhaps one more.
    fn list(&mut self, theirs: &Table) {
        let mut table = theirs.listed(self.id());
        let is_open = !theirs.has("locked");
        let is_lifecycle_event = theirs.has("spawned") || theirs.has("despawned");
        table.may_spawn =
            !self.random.one_in(4) && self.uses(1, is_open && theirs.may_spawn && !is_lifecycle_event);
        table.may_despawn = self.uses(4, is_open && theirs.may_despawn);
        table.may_sleep = self.uses(3, is_open && theirs.may_sleep);
        let may_run = self.uses(1, is_open && theirs.kind == "command");
        let rights = [
            ("spawn", table.may_spawn),
            ("despawn", table.may_despawn),
            ("sleeps", table.may_sleep),
            ("run", may_run),
        ];
        table
            .keys
            .extend(rights.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(key, _)| key.to_owned()));
        for column in &theirs.columns {
            let is_locked = column.has("locked");
            if self.random.one_in(3) || !self.uses(1, !(is_locked && table.may_spawn)) {
                continue;
            }
            let is_writable = self.uses(2, theirs.can_change() && !is_locked);
            let mut keys = Vec::from_iter(is_writable.then(|| "write".to_owned()));
            keys.extend((column.owner != theirs.owner).then(|| format!("from = {:?}", column.owner)));
            let ty = if self.uses(8, false) { self.any_type() } else { column.ty.clone() };
            table.columns.push(Column { id: self.id(), keys, is_writable, ty, ..column.clone() });
        }
        if self.uses(3, theirs.can_change()) {
            let ty = if theirs.is_grid() { self.type_for_grid() } else { self.any_type() };
            let keys: &[_] = if self.uses(3, ty.is_one_cell() && !theirs.is_grid()) {
                &["added", "index"]
            } else {
                &["added"]
            };
            let id = self.id();
            table.columns.push(Column::new(id, &format!("added{id}"), ty, self.name, keys));
        }
        self.tables.push(table);
    }

    fn subscribe(&mut self) {
        let sources = self.tables.iter().filter(|table| table.kind == "entity");
        let source = self.random.pick_from(sources).expect("the first table has entities").full_name();
        let key = format!("{} = {source:?}", self.random.pick(&["spawned", "despawned"]));
        let entity = Column::new(self.id(), "entity", Type::Ref(source), self.name, &[]);
        let table = Table::new(self.id(), "came_or_went", self.name, "event", &[&key], vec![entity]);
        self.tables.push(table);
    }

    /// A setup, two functions, and then a few other systems.
    pub fn systems(&mut self) -> Vec<System> {
        let others = (0..1 + self.random.below(5)).map(|position| self.system(&format!("s{position}")));
        let first = [("setup", Role::Setup), ("read", Role::Function), ("write", Role::WritingFunction)];
        first.map(|(name, role)| System::new(name, role, None, true)).into_iter().chain(others).collect()
    }

    fn system(&mut self, name: &str) -> System {
        let table = self.random.pick_from(self.tables.iter()).filter(|_| !self.random.one_in(5)).cloned();
        let role = match &table {
            Some(table) if table.kind == "command" => {
                self.random.pick(&[Role::Handler, Role::Handler, Role::Veto])
            }
            Some(table) if table.owner == "modstep" => Role::Ai,
            Some(table) if table.is_message() => Role::Update,
            _ if self.uses(4, false) => self.random.pick(&[Role::Veto, Role::Ai]),
            _ if self.random.one_in(6) => self.random.pick(&[Role::View, Role::View, Role::Setup]),
            _ => Role::Update,
        };
        let is_serial = self.uses(3, role != Role::View && !table.as_ref().is_some_and(Table::is_grid));
        let mut system = System::new(name, role, table.as_ref(), is_serial);
        let is_scheduled = matches!(role, Role::Update | Role::Ai);
        let has_cadence = is_scheduled && table.as_ref().is_none_or(|table| !table.is_message());
        let unit = format!("unit = {}", self.random.pick(&[1, 7, 64, 64, 500, 1024]));
        let features = [
            (unit.as_str(), 2, true),
            ("every = 2", 5, has_cadence),
            ("spread", 8, has_cadence && table.is_some()),
            ("sleepers", 5, true),
            (
                self.random.pick(&["stage = \"early\"", "stage = \"late\"", "before = [\"base.grow\"]"]),
                4,
                is_scheduled,
            ),
            ("replaces = \"base.census\"", 30, role == Role::Update),
        ];
        for (key, one_in, is_allowed) in features {
            if self.uses(one_in, is_allowed) {
                system.keys.push(key.into());
            }
        }
        if let Some(table) = &table {
            system.parameters =
                self.parameters(table, !matches!(role, Role::View | Role::Veto), system.is_serial);
        }
        system
    }

    fn parameters(&mut self, table: &Table, may_write: bool, is_serial: bool) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for column in &table.columns {
            let can_write = |column: &Column| {
                may_write && column.is_writable && !column.is_stat && (is_serial || !column.is_unique)
            };
            if self.uses(2, table.is_grid()) {
                parameters.push(Parameter::new("neighbours", column));
            }
            if self.uses(2, can_write(column) && table.can_change()) {
                parameters.push(Parameter::new("write", column));
            } else if self.random.one_in(2) {
                parameters.push(Parameter::new("read", column));
            }
            let targets = self.tables.iter().filter(|target| column.ty == Type::Ref(target.full_name()));
            if let Some(target) = self.random.pick_from(targets.flat_map(|target| &target.columns)).cloned() {
                let adds = self.uses(2, can_write(&target) && target.ty.is_number());
                let kind = if adds { "add" } else { self.random.pick(&["via", "via-option"]) };
                parameters.push(Parameter { via: Some(column.id), ..Parameter::new(kind, &target) });
            }
        }
        if self.uses(2, table.is_grid()) {
            parameters.push(Parameter { kind: "area", column: None, via: None });
        }
        let singletons = self.tables.iter().filter(|table| table.kind == "singleton");
        let single = self.random.pick_from(singletons.flat_map(|table| &table.columns));
        parameters.extend(single.map(|column| Parameter::new("single", column)));
        if self.random.one_in(4) {
            parameters.push(Parameter { kind: "setting", column: None, via: None });
        }
        parameters
    }
}
