//! A factory under test, and the commands that arrange it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use modstep::{Command, Game, Pack, Row, Table, Value};

use crate::support::{example_pack, loader};

pub type Tile = (i64, i64);

/// One block, whose roboport is at the origin and whose nest is empty.
static PEACEFUL: LazyLock<Pack> = LazyLock::new(|| {
    let loader = loader().threads(1).setting("factory.machines", 1).setting("factory.wave", 0);
    loader.load(example_pack("factory")).unwrap()
});

pub struct Scene {
    pub game: Game,
}

impl Scene {
    pub fn start(pack: &Pack) -> Self {
        let game = pack.start(7).unwrap();
        assert_eq!(game.setup_report().faults, []);
        Self { game }
    }

    pub fn peaceful() -> Self {
        Self::start(&PEACEFUL)
    }

    /// A peaceful block that has stocked up, and in which no chest asks for anything.
    pub fn calm() -> Self {
        let mut scene = Self::peaceful();
        let requesters = scene.rows("chest").filter(|chest| word(*chest, "mode") == "requester");
        let places: Vec<_> = requesters.map(|chest| point(chest, "position")).collect();
        places.into_iter().for_each(|[x, y]| scene.order(set_mode((x as i64, y as i64), "plain")));
        scene.run(1200);
        scene
    }

    /// Runs a step in which nothing faults, and gives its refusals.
    pub fn step(&mut self, commands: &[Command]) -> Vec<Option<String>> {
        let report = self.game.step(commands).unwrap();
        assert_eq!(report.faults, []);
        report.refusals
    }

    pub fn run(&mut self, steps: u64) {
        (0..steps).for_each(|_| _ = self.step(&[]));
    }

    #[track_caller]
    pub fn order(&mut self, command: Command) {
        assert_eq!(self.step(&[command]), [None]);
    }

    #[track_caller]
    pub fn until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        for _ in 0..5000 {
            if is_reached(self) {
                return;
            }
            self.run(1);
        }
        panic!("it never happened");
    }

    /// Has the robots build these chests.
    pub fn add_chests(&mut self, item: &str, places: &[Tile]) {
        places.iter().for_each(|place| self.order(build("chest", *place).with("item", item)));
        self.until(|scene| scene.table("site").is_empty());
    }

    pub fn table(&self, name: &str) -> Table<'_> {
        self.game.world().table(&format!("factory.{name}")).unwrap()
    }

    pub fn rows<'a>(&'a self, table: &str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.table(table).rows()
    }

    pub fn at(&self, table: &str, (x, y): Tile) -> Option<Row<'_>> {
        self.rows(table).find(|row| point(*row, "position") == [x as f64, y as f64])
    }

    /// How many items are in the chest here.
    pub fn count(&self, place: Tile) -> i64 {
        int(self.at("chest", place).unwrap(), "count")
    }

    /// Checks that of each item, the world holds what was made less what was used and spent.
    #[track_caller]
    pub fn assert_conserved(&self) {
        let (step, mut unexplained) = (self.game.world().step(), BTreeMap::<String, i64>::new());
        let mut note = |item: Option<Row<'_>>, count: i64, sign: i64| {
            assert!(count >= 0, "a count is {count} at step {step}");
            *unexplained.entry(item.map(Row::id).unwrap_or_default()).or_default() += count * sign;
        };
        for record in self.rows("recipe_record") {
            let (recipe, crafts) = (record.follow("recipe").unwrap(), int(record, "crafts"));
            if let Some(product) = recipe.follow("product") {
                note(Some(product), crafts * int(recipe, "count"), -1);
            }
            self.ingredients(recipe).for_each(|(item, count)| note(Some(item), crafts * count, 1));
        }
        for machine in self.rows("assembler") {
            let recipe = machine.follow("recipe");
            let mut items =
                recipe.into_iter().flat_map(|recipe| self.ingredients(recipe)).map(|(item, _)| item);
            note(items.next(), int(machine, "first"), 1);
            note(items.next(), int(machine, "second"), 1);
            note(recipe.and_then(|recipe| recipe.follow("product")), int(machine, "output"), 1);
        }
        for inserter in self.rows("inserter") {
            note(inserter.follow("chest").and_then(|chest| chest.follow("item")), int(inserter, "hand"), 1);
        }
        for (table, column) in [("chest", "count"), ("logistic_robot", "cargo"), ("item_record", "spent")] {
            self.rows(table).for_each(|row| note(row.follow("item"), int(row, column), 1));
        }
        let materials = self.rows("construction_robot").filter_map(|robot| robot.follow("material"));
        materials.for_each(|item| note(Some(item), 1, 1));
        assert!(unexplained.values().all(|count| *count == 0), "at step {step}: {unexplained:?}");
    }

    fn ingredients<'a>(&'a self, recipe: Row<'_>) -> impl Iterator<Item = (Row<'a>, i64)> + use<'a> {
        list(recipe, "ingredients").into_iter().map(|stack| {
            let [item, count] = fields(stack);
            (self.table("item").row(&item).unwrap(), count.parse().unwrap())
        })
    }
}

pub fn int(row: Row<'_>, column: &str) -> i64 {
    row.int(column).unwrap()
}

/// An enum's variant.
pub fn word(row: Row<'_>, column: &str) -> String {
    text(row.get(column).unwrap())
}

pub fn point(row: Row<'_>, column: &str) -> [f64; 2] {
    fields(row.get(column).unwrap()).map(|number| number.parse().unwrap())
}

pub fn distance([x, y]: [f64; 2], [other_x, other_y]: [f64; 2]) -> f64 {
    (x - other_x).hypot(y - other_y)
}

pub fn list(row: Row<'_>, column: &str) -> Vec<Value> {
    let Some(Value::List(values)) = row.get(column) else { panic!("`{column}` is no list") };
    values
}

/// The two fields of a record.
pub fn fields(record: Value) -> [String; 2] {
    let Value::Record(fields) = record else { panic!("{record} is no record") };
    <[_; 2]>::try_from(fields).unwrap().map(|(_, value)| text(value))
}

fn text(value: Value) -> String {
    let (Value::Text(text) | Value::Number(text)) = value else { panic!("{value} is no text") };
    text
}

pub fn tile((x, y): Tile) -> Value {
    Value::Record(vec![("x".into(), x.into()), ("y".into(), y.into())])
}

pub fn build(blueprint: &str, at: Tile) -> Command {
    Command::new(0, "factory.build").with("blueprint", blueprint).with("at", tile(at))
}

pub fn remove(at: Tile) -> Command {
    Command::new(0, "factory.remove").with("at", tile(at))
}

pub fn set_recipe(at: Tile, recipe: &str) -> Command {
    Command::new(0, "factory.set_recipe").with("at", tile(at)).with("recipe", recipe)
}

pub fn set_mode(at: Tile, mode: &str) -> Command {
    Command::new(0, "factory.set_mode").with("at", tile(at)).with("mode", mode)
}

pub fn carry(from: Tile, to: Tile, count: i64) -> Command {
    Command::new(0, "factory.carry").with("from", tile(from)).with("to", tile(to)).with("count", count)
}
