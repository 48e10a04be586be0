//! The two mods that behave. Each row's work is small and works for any values, but their quotas are tight and their
//! tables are open, so the others can make them run out of everything.

use super::operations::targets::{FOUND, ROW, TILE};
use super::operations::{Action, FIRST_ROW, Script};
use super::tables::{Column, Parameter, Role, System, Table, Type};

pub const NAMES: [&str; 2] = ["base", "guest"];

pub type Parts = (Vec<Table>, Vec<(System, Script)>);

fn scripted(system: System, actions: Vec<Action>) -> (System, Script) {
    let script = Script::of(&system, actions);
    (system, script)
}

/// It loads first. Its cows grow, breed and moo, and the players and its AI feed them.
pub fn base() -> Parts {
    let column = |id, name, ty, keys: &[&str]| Column::new(id, name, ty, "base", keys);
    let table = |id, name, kind, keys: &[&str], columns| Table::new(id, name, "base", kind, keys, columns);
    let cow_ref = || Type::Ref("base.cow".into());
    let weight = column(2, "weight", Type::Int, &["watch"]);
    let age = column(3, "age", Type::Int, &["index"]);
    let place = column(4, "place", Type::Point, &["position = 8"]);
    let cow = table(
        1,
        "cow",
        "entity",
        &["sleeps"],
        vec![weight.clone(), age, place, column(5, "friend", cow_ref(), &[])],
    );
    let barn = table(10, "barn", "singleton", &[], vec![column(11, "noise", Type::Int, &[])]);
    let moo = table(20, "moo", "event", &[], vec![column(21, "cow", cow_ref(), &["target"])]);
    let feed = table(30, "feed", "command", &[], vec![column(31, "amount", Type::Int, &[])]);
    let news = table(40, "news", "notice", &[], Vec::new());
    let seats = Table::seats(50);

    let spawn = Action::new("spawn", [1, 5]);
    let mut grow = System::new("grow", Role::Update, Some(&cow), false);
    grow.parameters.push(Parameter::new("write", &weight));
    grow.keys.push("unit = 64".into());
    let systems = vec![
        scripted(System::new("setup", Role::Setup, None, true), vec![spawn.times(120)]),
        scripted(
            grow,
            vec![Action::new("rewrite", [1, 1]), spawn.times(3), Action::new("sleep", [5, 1, ROW, 1, 0, 3])],
        ),
        scripted(
            System::new("breed", Role::Update, Some(&cow), true),
            vec![spawn.every(40), Action::new("send", [7, 20, 0, 1, 0, ROW]).every(9)],
        ),
        scripted(
            System::new("hear", Role::Update, Some(&moo), true),
            vec![Action::new("change", [1, 11, FIRST_ROW, 1, 0, 1])],
        ),
        scripted(
            System::new("census", Role::Update, None, true),
            vec![Action::new("find", [3, i64::MIN, i64::MAX, -1]), Action::new("wake", [4, 1, FOUND])],
        ),
        scripted(
            System::new("eat", Role::Handler, Some(&feed), true),
            vec![spawn.times(4), Action::new("send", [7, 40, ROW])],
        ),
        scripted(
            System::new("farm", Role::Ai, Some(&seats), true),
            vec![Action::new("send", [7, 30, ROW, 1]).every(4)],
        ),
        scripted(System::new("read", Role::Function, None, true), vec![Action::new("sum", [1])]),
        scripted(
            System::new("write", Role::WritingFunction, None, true),
            vec![Action::new("wake", [4, 1, FIRST_ROW])],
        ),
        scripted(System::new("calve", Role::WritingFunction, None, true), vec![spawn]),
    ];
    (vec![cow, barn, moo, feed, news, seats], systems)
}

/// It loads last. It adds a column to the cows, hears of each new one, and searches them.
pub fn guest(cow: &Table) -> Parts {
    let tag = Column::new(2, "tag", Type::Point, "guest", &["added"]);
    let cow = Table { columns: vec![tag.clone()], ..cow.listed(1) };
    let entity = Column::new(11, "entity", Type::Ref("base.cow".into()), "guest", &[]);
    let born = Table::new(10, "born", "guest", "event", &["spawned = \"base.cow\""], vec![entity]);
    let mark = Table::new(20, "mark", "guest", "entity", &[], Vec::new());
    let mut retag = System::new("retag", Role::Update, Some(&cow), false);
    retag.parameters.push(Parameter::new("write", &tag));
    let everywhere = [1, i64::MIN, i64::MIN, i64::MAX, i64::MAX];
    let systems = vec![
        scripted(retag, vec![Action::new("rewrite", [1, 1]), Action::new("wake", [4, 1, TILE])]),
        scripted(System::new("greet", Role::Update, Some(&born), true), vec![Action::new("spawn", [20])]),
        scripted(
            System::new("survey", Role::Update, None, true),
            vec![
                Action::new("within", everywhere),
                Action::new("change", [0, 2, FOUND, 2]),
                Action::new("sum", [1]),
            ],
        ),
    ];
    (vec![cow, born, mark], systems)
}
