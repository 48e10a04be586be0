//! What a generated system can do for each of its rows or tiles: the code of each operation, and its legal operands.
//!
//! The code is the body of a function of the six operands `$a` to `$f`. `modules.rs` has its helpers and its memory map.

use std::sync::LazyLock;

use super::random::Random;
use super::tables::{Column, Role, System, Table, Type};

pub type Operands = [i64; 6];

pub struct Operation {
    pub name: &'static str,
    pub code: &'static str,
    /// How often it is chosen, compared with the others.
    weight: usize,
    /// Gives `None` if the system has no legal use for it.
    operands: fn(&mut Context<'_>) -> Option<Operands>,
}

/// One operation of a script.
#[derive(Clone, Copy, Debug)]
pub struct Action {
    pub operation: usize,
    /// It happens for one in so many rows and steps.
    pub period: i64,
    pub repeats: i64,
    pub operands: Operands,
}

/// What one system does.
#[derive(Clone, Debug)]
pub struct Script {
    pub takes_rows: bool,
    /// The cells that a serial system gives back for each row.
    pub returned_cells: i64,
    pub actions: Vec<Action>,
}

/// The targets of an effect. Any other number is itself the target.
pub mod targets {
    pub const ROW: i64 = 10;
    pub const SPAWNED: i64 = 11;
    pub const TILE: i64 = 12;
    pub const FOUND: i64 = 13;
}

/// The id of the first row that a table has ever had.
pub const FIRST_ROW: i64 = 1 << 32;

struct Context<'a> {
    random: &'a mut Random,
    tables: &'a [Table],
    system: &'a System,
    /// The tables of the last spawn and the last search.
    spawned: Option<String>,
    found: Option<String>,
}

const EMIT: &str =
    "(call $emit (local.get $a) (local.get $b) (local.get $c) (local.get $d) (local.get $e) (local.get $f))";

pub const OPERATIONS: &[Operation] = &[
    Operation {
        name: "rewrite",
        code: "(call $rewrite (i32.wrap_i64 (local.get $a)) (local.get $b))",
        weight: 0,
        operands: |_| None,
    },
    Operation {
        name: "write",
        code: "(call $rows.write (i32.wrap_i64 (local.get $a)) (call $cells (local.get $b) (local.get $c)) (global.get $rows))
            (drop (call $cells (local.get $b) (i64.const 0)))",
        weight: 0,
        operands: |_| None,
    },
    Operation {
        name: "return",
        code: "(i64.store offset=24576 (i32.wrap_i64 (i64.shl (local.get $a) (i64.const 3))) (call $value (local.get $b)))",
        weight: 0,
        operands: |_| None,
    },
    Operation {
        name: "read",
        code: "(call $rows.read (i32.wrap_i64 (local.get $a)) (i32.const 8))",
        weight: 3,
        operands: |cx| {
            let readable = cx.system.parameters.iter().zip(1..).filter(|(parameter, _)| parameter.kind != "add");
            let (_, position) = cx.random.pick_from(readable).filter(|_| !cx.system.is_serial)?;
            Some(padded([position]))
        },
    },
    Operation {
        name: "get",
        code: "(call $tables.get (local.get $a) (call $targets (local.get $b)) (global.get $count) (i32.const 8))",
        weight: 3,
        operands: |cx| {
            let (table, source) = cx.source()?;
            Some(padded([source, cx.targets(table)]))
        },
    },
    Operation {
        name: "scan",
        code: "(call $tables.scan (local.get $a) (i32.wrap_i64 (local.get $b)) (i32.wrap_i64 (local.get $c)) (i32.const 8))",
        weight: 3,
        operands: |cx| Some(padded([cx.source()?.1, cx.random.pick(&[0, 0, 50]), cx.random.pick(&[1, 20, 500])])),
    },
    Operation {
        name: "find",
        code: "(call $tables.find (local.get $a) (local.get $b) (local.get $c) (i32.wrap_i64 (local.get $d)) (i32.const 8))
            (call $keep_found)",
        weight: 4,
        operands: |cx| {
            let (table, column) = cx.column(|_, column| column.is_indexed)?;
            cx.found = Some(table.full_name());
            Some(padded([column.id, 0, cx.random.pick(&[0, 3, i64::MAX]), cx.random.pick(&[1, 10, 900])]))
        },
    },
    Operation {
        name: "within",
        code: "(call $tables.within (local.get $a) (local.get $b) (local.get $c) (local.get $d) (local.get $e) (i32.const 8))
            (call $keep_found)",
        weight: 3,
        operands: |cx| {
            let (table, _) = cx.column(|table, column| column.has("position") || (table.name == "cow" && column.ty == Type::Point))?;
            cx.found = Some(table.full_name());
            let [near, far] = [cx.random.pick(&[0, 1, i64::MIN]), cx.random.pick(&[0, 9 << 32, i64::MAX])];
            Some(padded([table.id, near, near, far, far]))
        },
    },
    Operation {
        name: "sum",
        code: "(call $tables.sum (local.get $a) (i64.ne (local.get $b) (i64.const 0)) (local.get $b) (i32.const 8))",
        weight: 2,
        operands: |cx| {
            let (table, column) = cx.column(|_, column| column.ty.is_number())?;
            let references = table.columns.iter().filter(|column| matches!(column.ty, Type::Ref(_)));
            let by = cx.random.pick_from(references).map_or(0, |column| column.id);
            Some(padded([cx.random.pick(&[table.id, column.id]), by]))
        },
    },
    Operation {
        name: "named",
        code: "(drop (call $tables.named (local.get $a) (call $text (local.get $b)) (i32.wrap_i64 (local.get $c))))",
        weight: 1,
        operands: |cx| Some(padded([cx.table(|_| true)?.id, 0, cx.random.pick(&[3, 4])])),
    },
    Operation {
        name: "name of prototype",
        code: "(call $prototypes.name (local.get $a) (call $value (local.get $b)) (i32.const 8))",
        weight: 1,
        operands: |cx| {
            let table = cx.table(|table| table.kind == "prototype")?;
            Some(padded([table.id, cx.random.pick(&[0, 1 << 32, (1 << 32) + 1])]))
        },
    },
    Operation {
        name: "add prototype",
        code: "(drop (call $prototypes.add (local.get $a) (call $value (local.get $b)) (i32.const 4096)
            (i32.wrap_i64 (local.get $c)) (call $text (local.get $d)) (i32.wrap_i64 (local.get $e))))",
        weight: 1,
        // Only data systems may, so in a step it is always a fault.
        operands: |cx| {
            let table = cx.table(|table| table.kind == "prototype").filter(|_| cx.random.goes_wild())?;
            Some(padded([table.id, 0, table.width(), 0, 4]))
        },
    },
    Operation {
        name: "spawn",
        code: "(i64.store (i32.const 24) (call $effects.spawn (local.get $a) (call $cells (local.get $c) (local.get $d))
            (i32.wrap_i64 (local.get $b)))) (drop (call $cells (local.get $c) (i64.const 0)))",
        weight: 10,
        operands: |cx| {
            let table = cx.changed_table(|table| table.may_spawn && table.kind == "entity")?;
            let [offset, value, heap_cells] = cx.cell_of(&table.columns);
            cx.spawned = Some(table.full_name());
            Some(padded([table.id, table.width() + heap_cells, offset, value]))
        },
    },
    Operation {
        name: "change",
        code: EMIT,
        weight: 6,
        operands: |cx| {
            let may_change = cx.may_change();
            let (table, column) = cx.column(|table, column| may_change && column.is_writable && table.holds_state())?;
            let effect = if column.ty.is_number() { cx.random.below(3) as i64 } else { 0 };
            let [offset, value, heap_cells] = cx.cell_of(std::slice::from_ref(column));
            Some([effect, column.id, cx.targets(table), column.ty.width() + heap_cells, offset, value])
        },
    },
    Operation {
        name: "read-area",
        code: "(call $grids.read-area (local.get $a) (local.get $b) (local.get $c) (i32.wrap_i64 (local.get $d))
            (i32.wrap_i64 (local.get $e)) (i32.const 8))",
        weight: 6,
        operands: |cx| {
            let (_, column) = cx.column(|table, _| table.is_grid())?;
            let [left, top] = [(); 2].map(|()| cx.random.pick(&[-3, 0, 30, 1 << 30]));
            Some(padded([column.id, left, top, cx.random.pick(&[0, 1, 5]), cx.random.pick(&[1, 5])]))
        },
    },
    Operation {
        name: "change-area",
        code: "(call $grids.change-area (i32.wrap_i64 (local.get $a)) (local.get $b) (call $value (local.get $c)) (local.get $c)
            (i32.wrap_i64 (local.get $d)) (i32.wrap_i64 (local.get $d)) (call $cells (i64.const 0) (local.get $f))
            (i32.wrap_i64 (local.get $e))) (drop (call $cells (i64.const 0) (i64.const 0)))",
        weight: 24,
        operands: |cx| {
            let may_change = cx.may_change();
            let (table, column) = cx.column(|table, column| may_change && column.is_writable && table.is_grid())?;
            let corner = cx.random.pick(&[-2, 0, 30, 31, ROLL]);
            let side = cx.random.pick(&[1, 1, 3]);
            if cx.random.one_in(6) {
                return Some(padded([4, table.id, corner, side]));
            }
            let effect = if column.ty.is_number() { cx.random.below(3) as i64 } else { 0 };
            let [_, value, _] = cx.cell_of(std::slice::from_ref(column));
            Some([effect, column.id, corner, side, column.ty.width() * cx.random.pick(&[1, side * side]), value])
        },
    },
    Operation {
        name: "find-by-key",
        code: "(i64.store (i32.const 40) (local.get $b))
            (call $keys.find-by-key (local.get $a) (i32.const 40) (i32.wrap_i64 (local.get $f)) (call $cells (i64.const 0) (local.get $d))
            (i32.wrap_i64 (local.get $c)) (i32.wrap_i64 (local.get $e)) (i32.const 8))
            (drop (call $cells (i64.const 0) (i64.const 0)))",
        weight: 6,
        operands: |cx| {
            let (table, column) = cx.column(|_, column| column.is_key)?;
            let [_, value, _] = cx.cell_of(std::slice::from_ref(column));
            let source = cx.random.pick(&[table.id, column.id]);
            Some([source, column.id, column.ty.width(), cx.random.pick(&[0, value]), cx.random.pick(&[1, 20]), 1])
        },
    },
    Operation {
        name: "despawn",
        code: EMIT,
        weight: 2,
        operands: |cx| cx.changed_table(|table| table.may_despawn).map(|table| padded([3, table.id, cx.targets(table)])),
    },
    Operation {
        name: "wake",
        code: EMIT,
        weight: 2,
        operands: |cx| cx.changed_table(Table::holds_state).map(|table| padded([4, table.id, cx.targets(table)])),
    },
    Operation {
        name: "sleep",
        code: EMIT,
        weight: 3,
        operands: |cx| {
            let table = cx.changed_table(|table| table.may_sleep)?;
            Some([5, table.id, cx.targets(table), 1, 0, cx.random.pick(&[0, 2, 5, 5_000])])
        },
    },
    Operation {
        name: "draw",
        code: EMIT,
        weight: 20,
        operands: |cx| {
            let table = cx.table(|_| true).filter(|_| cx.system.role == Role::View)?;
            Some([6, table.id, cx.targets(table), 9, cx.random.below(9) as i64, cx.random.below(3) as i64])
        },
    },
    Operation {
        name: "send",
        code: EMIT,
        weight: 8,
        operands: |cx| {
            let is_ai = cx.system.role == Role::Ai;
            let table = cx.changed_table(|table| table.may_spawn && table.is_message() && (is_ai || table.kind != "command"))?;
            let target = if table.kind != "event" && is_ai { targets::TILE } else { 0 };
            let [offset, value, heap_cells] = cx.cell_of(&table.columns);
            Some([7, table.id, target, table.width() + heap_cells, offset, value])
        },
    },
    Operation {
        name: "refuse",
        code: "(call $effects.refuse (call $text (local.get $a)) (i32.wrap_i64 (local.get $b)))",
        weight: 3,
        operands: |cx| matches!(cx.system.role, Role::Handler | Role::Veto).then_some(padded([0, 4])),
    },
    Operation {
        name: "roll",
        code: "(i64.store (i32.const 48) (i64.and (call $game.dice-key) (i64.const 1023)))",
        weight: 2,
        operands: |_| Some(padded([])),
    },
    Operation {
        name: "has-mod",
        code: "(drop (call $game.has-mod (call $text (local.get $a)) (i32.wrap_i64 (local.get $b))))",
        weight: 1,
        operands: |_| Some(padded([0, 4])),
    },
    Operation {
        name: "call",
        code: "(call $game.call (local.get $a) (call $cells (i64.const 0) (local.get $b)) (i32.wrap_i64 (local.get $c)) (i32.const 8))
            (drop (call $cells (i64.const 0) (i64.const 0)))",
        weight: 2,
        operands: |cx| Some(padded([9001, 2 + i64::from(cx.random.goes_wild() || cx.random.one_in(8)), 1])),
    },
    Operation {
        name: "call-function",
        code: "(call $calls.call-function (local.get $a) (i32.const 4096) (i32.wrap_i64 (local.get $b)) (i32.const 8))",
        weight: 5,
        operands: |cx| {
            let may_write = cx.system.is_serial && cx.may_change();
            Some(padded([if may_write { cx.random.pick(&[9100, 9101, 9102]) } else { 9100 }]))
        },
    },
    Operation {
        name: "run-command",
        code: "(call $calls.run-command (local.get $a) (i32.const 4096) (i32.wrap_i64 (local.get $b)) (i32.const 8))",
        weight: 40,
        operands: |cx| {
            let table = cx.table(|table| table.has("run")).filter(|_| cx.system.role == Role::Handler)?;
            Some(padded([table.id, table.width()]))
        },
    },
    Operation {
        name: "modify",
        code: "(call $stats.modify (local.get $a) (call $value (local.get $b)) (i32.wrap_i64 (local.get $c)) (local.get $d)
            (local.get $e) (i32.const 3072) (i32.wrap_i64 (local.get $f)))",
        weight: 15,
        operands: |cx| {
            let may_change = cx.may_change();
            let (table, column) = cx.column(|_, column| may_change && column.is_stat)?;
            let [kind, name_length] = [cx.random.below(4) as i64, 1 + cx.random.below(4) as i64];
            Some([column.id, cx.target(table), kind, cx.random.edge(), cx.random.pick(&[0, 2, 4]), name_length])
        },
    },
    Operation {
        name: "breakdown",
        code: "(call $stats.breakdown (local.get $a) (call $value (local.get $b)) (i32.const 8))",
        weight: 4,
        operands: |cx| cx.column(|_, column| column.is_stat).map(|(table, column)| padded([column.id, cx.target(table)])),
    },
    Operation {
        name: "log",
        code: "(call $game.log (i32.wrap_i64 (local.get $a)) (call $text (local.get $b)) (i32.wrap_i64 (local.get $c)))",
        weight: 2,
        operands: |cx| Some(padded([cx.random.below(5) as i64, 0, cx.random.pick(&[0, 4, 8])])),
    },
    Operation {
        name: "ui",
        code: "(drop (call $ui.viewer)) (call $ui.input (i32.const 8))
            (call $ui.output (call $cells (i64.const 0) (local.get $a)) (i32.wrap_i64 (local.get $b)))
            (if (i64.ne (local.get $c) (i64.const 0)) (then (call $ui.local (local.get $c) (i32.const 8))))
            (drop (call $cells (i64.const 0) (i64.const 0)))",
        weight: 4,
        operands: |cx| (cx.system.role == Role::View || cx.random.goes_wild()).then_some(padded([96, 2])),
    },
    Operation {
        name: "grow",
        code: "(drop (memory.grow (i32.wrap_i64 (local.get $a))))",
        weight: 1,
        operands: |cx| Some(padded([cx.random.pick(&[0, 1, 100])])),
    },
    Operation {
        name: "skip",
        code: "(if (i64.eqz (local.get $a)) (then (drop (call $rows.next-tile))) (else (call $first_row)))",
        weight: 3,
        operands: |cx| cx.random.goes_wild().then(|| padded([cx.random.below(2) as i64])),
    },
    Operation {
        name: "divide",
        code: "(i64.store (i32.const 48) (i64.div_s (local.get $a) (local.get $b)))",
        weight: 6,
        operands: |cx| cx.random.goes_wild().then(|| padded([i64::MIN, cx.random.pick(&[0, -1])])),
    },
    Operation {
        name: "hang",
        code: "(if (i64.eqz (local.get $a)) (then (loop (br 0))) (else (call $recurse)))",
        weight: 6,
        operands: |cx| cx.random.goes_wild().then(|| padded([cx.random.below(2) as i64])),
    },
];

/// The position of each operation, as many times as its weight says.
static WEIGHTED: LazyLock<Vec<usize>> =
    LazyLock::new(|| (0..OPERATIONS.len()).flat_map(|at| vec![at; OPERATIONS[at].weight]).collect());

fn padded<const GIVEN: usize>(given: [i64; GIVEN]) -> Operands {
    std::array::from_fn(|at| given.get(at).copied().unwrap_or(0))
}

impl Action {
    /// An action that happens once for every row or tile.
    pub fn new<const GIVEN: usize>(name: &str, operands: [i64; GIVEN]) -> Self {
        let operation = OPERATIONS.iter().position(|operation| operation.name == name).expect("an operation");
        Self { operation, period: 1, repeats: 1, operands: padded(operands) }
    }

    pub fn times(self, repeats: i64) -> Self {
        Self { repeats, ..self }
    }

    pub fn every(self, period: i64) -> Self {
        Self { period, ..self }
    }
}

impl Script {
    pub fn of(system: &System, actions: Vec<Action>) -> Self {
        let returned_cells = system.parameters.iter().map(|parameter| parameter.returned_cells()).sum();
        Self { takes_rows: system.is_serial, returned_cells, actions }
    }

    pub fn generate(random: &mut Random, tables: &[Table], system: &System) -> Self {
        let mut cx = Context { random, tables, system, spawned: None, found: None };
        let (mut actions, returned_cells) = cx.writes();
        if system.role == Role::Setup && system.table.is_none() {
            let rows = cx.random.pick(&[3, 30, 150, 150, 1_100]);
            actions.push(Action::new("spawn", [tables[0].id, tables[0].width()]).times(rows));
            let cows = tables
                .iter()
                .find(|table| table.name == "cow" && table.may_spawn)
                .filter(|_| cx.random.one_in(8));
            actions.extend(cows.map(|cows| {
                Action::new("spawn", [cows.id, cows.width()]).times(cx.random.pick(&[200, 950]))
            }));
        }
        let wanted = actions.len()
            + if system.role == Role::Setup { cx.random.below(2) } else { 1 + cx.random.below(4) };
        while actions.len() < wanted {
            let operation = cx.random.pick(&WEIGHTED);
            let Some(operands) = (OPERATIONS[operation].operands)(&mut cx) else { continue };
            let is_for_each_row = system.is_serial && system.table.as_ref().is_some_and(Table::holds_state);
            let period = cx.random.pick(if is_for_each_row { &[1, 7, 50, 200] } else { &[1, 1, 2, 3] });
            let repeats = cx.random.pick(&[1, 1, 1, 1, 1, 3, 40, 200]);
            actions.push(Action { operation, period, repeats, operands });
        }
        for action in &mut actions {
            if cx.random.goes_wild() {
                let near = action.operands[cx.random.below(6)].wrapping_add(cx.random.below(5) as i64 - 2);
                action.operands[cx.random.below(6)] =
                    if cx.random.one_in(2) { near } else { cx.random.edge() };
            }
        }
        let mut script = Self { returned_cells, ..Self::of(system, actions) };
        script.takes_rows ^= cx.random.goes_wild() && cx.random.one_in(4);
        script.returned_cells += i64::from(cx.random.goes_wild() && cx.random.one_in(4));
        script
    }
}

impl<'a> Context<'a> {
    /// The actions that give the system's `write` and `add` parameters their values, and the cells that a serial
    /// system then returns for a row.
    fn writes(&mut self) -> (Vec<Action>, i64) {
        let mut actions = Vec::new();
        let mut start = 0;
        for (parameter, position) in self.system.parameters.iter().zip(1..) {
            let Some(column) = parameter.column.as_ref().filter(|_| parameter.returned_cells() > 0) else {
                continue;
            };
            let [offset, value, heap_cells] = self.cell_of(std::slice::from_ref(column));
            actions.push(match parameter.kind {
                _ if self.system.is_serial => Action::new("return", [start + offset, value]),
                _ if heap_cells > 0 && self.random.one_in(2) => Action::new("write", [position]),
                "add" => Action::new("write", [position, 0, value]),
                _ => Action::new(
                    "rewrite",
                    [position, if column.ty.is_number() || column.ty == Type::Point { value } else { 0 }],
                ),
            });
            start += parameter.returned_cells() + heap_cells;
        }
        (actions, start)
    }

    fn may_change(&mut self) -> bool {
        !matches!(self.system.role, Role::View | Role::Veto | Role::Function) || self.random.goes_wild()
    }

    fn table(&mut self, fits: impl Fn(&Table) -> bool) -> Option<&'a Table> {
        let takes_any = self.random.goes_wild();
        self.random.pick_from(self.tables.iter().filter(|table| takes_any || fits(table)))
    }

    fn changed_table(&mut self, fits: impl Fn(&Table) -> bool) -> Option<&'a Table> {
        self.table(fits).filter(|_| self.may_change())
    }

    fn column(&mut self, fits: impl Fn(&Table, &Column) -> bool) -> Option<(&'a Table, &'a Column)> {
        let takes_any = self.random.goes_wild();
        let columns =
            self.tables.iter().flat_map(|table| table.columns.iter().map(move |column| (table, column)));
        self.random.pick_from(columns.filter(|(table, column)| takes_any || fits(table, column)))
    }

    /// A table, and the id of it or of one of its columns.
    fn source(&mut self) -> Option<(&'a Table, i64)> {
        let (table, column) = self.column(|_, _| true)?;
        Some((table, self.random.pick(&[table.id, column.id])))
    }

    /// The kinds of target that are entities of this table.
    fn targets_in(&self, table: &str) -> Vec<i64> {
        let subject =
            self.system.table.as_ref().filter(|subject| !subject.is_message()).map(Table::full_name);
        let kinds = [
            (&subject, targets::ROW),
            (&subject, targets::TILE),
            (&self.spawned, targets::SPAWNED),
            (&self.found, targets::FOUND),
        ];
        kinds.into_iter().filter(|(of, _)| of.as_deref() == Some(table)).map(|(_, kind)| kind).collect()
    }

    fn targets(&mut self, table: &Table) -> i64 {
        let first = if table.kind == "singleton" || table.name == "cow" { FIRST_ROW } else { 0 };
        self.random.pick_from(self.targets_in(&table.full_name()).into_iter()).unwrap_or(first)
    }

    /// One entity of this table.
    fn target(&mut self, table: &Table) -> i64 {
        let kind = self.targets(table);
        if [targets::ROW, targets::SPAWNED].contains(&kind) { kind } else { FIRST_ROW }
    }

    /// The offset of one cell among the values of these columns, and a legal value for it if the others are zero.
    /// The third number says how many cells that value makes them longer.
    fn cell_of(&mut self, columns: &[Column]) -> [i64; 3] {
        let Some(position) = self.random.pick_from(0..columns.len()) else { return [0; 3] };
        let value = match &columns[position].ty {
            Type::Int | Type::Fx | Type::Point if self.random.one_in(4) => self.random.edge(),
            Type::Int | Type::Fx | Type::Point => self.random.pick(&[1, 3, -1, ROLL, 5 << 32]),
            Type::Bool | Type::Option | Type::Array => 1,
            Type::Vec | Type::String => self.random.pick(&[2, 40]),
            Type::Enum | Type::Text | Type::List | Type::Union => 2,
            Type::Ref(table) => {
                let single = self
                    .targets_in(table)
                    .into_iter()
                    .filter(|kind| [targets::ROW, targets::SPAWNED].contains(kind));
                self.random.pick_from(single).unwrap_or(0)
            }
        };
        [
            columns[..position].iter().map(|column| column.ty.width()).sum(),
            value,
            columns[position].ty.heap_cells(value),
        ]
    }
}

/// As a value, the last roll of the dice. [`targets::ROW`] and [`targets::SPAWNED`] are values too.
const ROLL: i64 = 14;
