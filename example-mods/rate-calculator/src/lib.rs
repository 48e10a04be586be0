//! A rate calculator for the factory: drag over assemblers, and see what they make and use at full speed. It is a
//! client mod, so one player can use it while the others don't.

use std::collections::BTreeMap;

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

const STEPS_A_SECOND: i64 = 60;
const HIGHLIGHT: i64 = 0x4c9aff50;

#[prototype(from = "factory")]
struct Item {
    colour: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Stack {
    item: Ref<Item>,
    count: i64,
}

#[prototype(from = "factory")]
struct Recipe {
    ingredients: Vec<Stack>,
    product: Ref<Item>,
    count: i64,
    steps: i64,
}

#[table(from = "factory")]
struct Assembler {
    position: Point,
    recipe: Ref<Recipe>,
}

/// The assemblers that have one recipe.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Group {
    recipe: Ref<Recipe>,
    machines: i64,
}

/// The tool counts the assemblers once, so the window costs the same however many there are.
#[local]
struct Measured {
    area: Option<Area>,
    groups: Vec<Group>,
}

#[local(keep)]
struct Options {
    #[default(60)]
    seconds: i64,
}

#[derive(Default)]
struct Rate {
    made: Fx,
    used: Fx,
}

#[tool(keys = "shift+r")]
fn measure(#[picked] area: Area, #[local] measured: &mut Measured, ui: &mut Ui, cx: &Cx) {
    let mut machines = BTreeMap::new();
    let recipes = cx.get_many(&cx.within(area.min, area.max), Assembler::recipe);
    for recipe in recipes.into_iter().flatten().filter(|recipe| recipe.is_some()) {
        *machines.entry(recipe).or_insert(0) += 1;
    }
    measured.area = Some(area);
    measured.groups = machines.into_iter().map(|(recipe, machines)| Group { recipe, machines }).collect();
    ui.open("rates");
}

#[panel]
fn rates(#[local] measured: &mut Measured, #[local] options: &mut Options, ui: &mut Ui, cx: &Cx) {
    let count: i64 = measured.groups.iter().map(|group| group.machines).sum();
    ui.text(phrase!("rate-calculator.machines", count));
    let periods = [(1, "rate-calculator.second"), (60, "rate-calculator.minute")];
    ui.choice("rate-calculator.period", &mut options.seconds, periods);
    let headings =
        ["rate-calculator.item", "rate-calculator.made", "rate-calculator.used", "rate-calculator.net"];
    ui.table(&headings, |ui| {
        for (item, Rate { made, used }) in add_up(&measured.groups, options.seconds, cx) {
            ui.row(|ui| {
                ui.text(item).icon(phrase!("factory:items/{item}.svg", item));
                ui.number(made);
                ui.number(used);
                let style = if made < used { Style::Bad } else { Style::Good };
                ui.number(phrase!("rate-calculator.signed", rate = made - used)).style(style);
            });
        }
    });
    ui.row(|ui| {
        if ui.button("rate-calculator.again").pressed() {
            ui.open("measure");
        }
        if ui.button("rate-calculator.clear").pressed() {
            *measured = Measured::default();
            ui.close();
        }
    });
}

/// What the groups make and use of each item in so many seconds.
fn add_up(groups: &[Group], seconds: i64, cx: &Cx) -> BTreeMap<Ref<Item>, Rate> {
    let mut rates = BTreeMap::<_, Rate>::new();
    for group in groups {
        let Some(recipe) = cx.row(group.recipe) else { continue };
        let rate = |count| Fx::ratio(count * group.machines * seconds * STEPS_A_SECOND, recipe.steps.max(1));
        for stack in &recipe.ingredients {
            rates.entry(stack.item).or_default().used += rate(stack.count);
        }
        if recipe.product.is_some() {
            rates.entry(recipe.product).or_default().made += rate(recipe.count);
        }
    }
    rates
}

#[system(Assembler, view, unit = 1024)]
fn highlight(position: Point, #[local] measured: &Measured, cx: &mut Cx) {
    if measured.area.is_some_and(|area| area.contains(position)) {
        cx.draw(Shape::rectangle(position, fx!(3.3), fx!(3.3)).colour(HIGHLIGHT).layer(100));
    }
}

export!(measure, rates, highlight);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_adds_up_only_the_assemblers_in_the_area() {
        let mut cx = Cx::detached();
        let ore = cx.insert_named("ore", Item::default());
        let plate = cx.insert_named("plate", Item::default());
        let ingredients = vec![Stack { item: ore, count: 2 }];
        let recipe = cx.insert(Recipe { ingredients, product: plate, count: 1, steps: 30 });
        for x in [0, 5, 50] {
            cx.insert(Assembler { position: Point::from_ints(x, 0), recipe });
        }
        let mut measured = Measured::default();
        let area = Area { min: Point::ZERO, max: Point::from_ints(9, 9) };
        assert_eq!(TestPanel::new(|ui| measure(area, &mut measured, ui, &cx)).opened(), ["rates"]);

        let mut options = Options::default();
        let mut panel = TestPanel::new(|ui| rates(&mut measured, &mut options, ui, &cx));
        let texts = panel.choose("rate-calculator.period", 0).texts().join(" ");
        assert!(texts.contains("ore 0 8 rate-calculator.signed(rate=-8) plate 4 0"), "{texts}");
    }
}
