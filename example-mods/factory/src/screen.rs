//! What a player sees and does: the build menu, its tools, and the panels of assemblers and chests.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

use crate::assembler::{Assembler, BUFFER};
use crate::chest::{CAPACITY, Chest, Mode};
use crate::commands::{Build, Carry, Remove, SetMode, SetRecipe, Tile};
use crate::data::{Blueprint, Item, Kind, Recipe};
use crate::map::Facing;

const FACINGS: [(Facing, &str); 4] = [
    (Facing::East, "factory.facing.east"),
    (Facing::South, "factory.facing.south"),
    (Facing::West, "factory.facing.west"),
    (Facing::North, "factory.facing.north"),
];
const MODES: [(Mode, &str); 3] = [
    (Mode::Plain, "factory.mode.plain"),
    (Mode::Provider, "factory.mode.provider"),
    (Mode::Requester, "factory.mode.requester"),
];
/// Assemblers show their product once the drawn area, which has a margin beyond the screen, is no wider than this.
const BADGE_WIDTH_MAX: Fx = fx!(200);

/// What the tool `place` builds.
#[local]
pub struct Plan {
    blueprint: Ref<Blueprint>,
    facing: Facing,
    item: Ref<Item>,
}

/// What the tool `carry_to` moves.
#[local]
pub struct Load {
    from: Point,
    #[default(1)]
    count: i64,
}

/// A mod that adds an item adds its icon as `assets/factory/items/ITEM.svg`.
fn icon(item: Ref<Item>) -> Phrase {
    phrase!("items/{item}.svg", item)
}

#[panel(open, keys = "b")]
pub fn build_menu(#[local] plan: &mut Plan, ui: &mut Ui, cx: &Cx) {
    let blueprints: Vec<_> = cx.scan::<Blueprint>().collect();
    for line in blueprints.chunks(3) {
        ui.row(|ui| {
            for &(blueprint, Blueprint { material, .. }) in line {
                let style = if blueprint == plan.blueprint { Style::Good } else { Style::Normal };
                let button = ui.button(blueprint).icon(icon(material)).style(style);
                if button.tooltip(phrase!("factory.screen.takes", material)).pressed() {
                    plan.blueprint = blueprint;
                    ui.open("place");
                }
            }
        });
    }
    match cx.get(plan.blueprint, Blueprint::kind) {
        Some(Kind::Inserter) => _ = ui.choice("factory.screen.facing", &mut plan.facing, FACINGS),
        Some(Kind::Chest) => {
            ui.choice("factory.screen.item", &mut plan.item, cx.scan::<Item>().map(|(item, _)| (item, item)));
        }
        _ => {}
    }
    if ui.button("factory.screen.demolish").pressed() {
        ui.open("demolish");
    }
}

#[tool(repeat)]
pub fn place(#[picked] at: Point, #[local] plan: &Plan, ui: &mut Ui) {
    ui.send(Build { blueprint: plan.blueprint, at: Tile::under(at), facing: plan.facing, item: plan.item });
}

#[tool(repeat, keys = "x")]
pub fn demolish(#[picked] at: Point, ui: &mut Ui) {
    ui.send(Remove { at: Tile::under(at) });
}

#[hotkey(keys = "r")]
pub fn rotate(#[local] plan: &mut Plan) {
    plan.facing = FACINGS[(plan.facing as usize + 1) % FACINGS.len()].0;
}

#[panel(Assembler)]
pub fn assembler(id: Ref<Assembler>, ui: &mut Ui, cx: &Cx) {
    let Some(machine) = cx.row(id) else { return };
    let at = Tile::under(machine.position);
    let recipes =
        cx.scan_column(Recipe::product).map(|(recipe, product)| (recipe, recipe_name(recipe, product)));
    let options = [(Ref::NONE, Phrase::of("factory.screen.no_recipe"))].into_iter().chain(recipes);
    let mut chosen = machine.recipe;
    ui.choice("factory.screen.recipe", &mut chosen, options).tooltip("factory.screen.recipe_help");
    if chosen != machine.recipe {
        ui.send(SetRecipe { at, recipe: chosen });
    }
    if let Some(recipe) = cx.row(machine.recipe) {
        describe_work(&machine, &recipe, ui, cx);
    }
    ui.button("factory.screen.remove").sends(Remove { at });
}

fn recipe_name(recipe: Ref<Recipe>, product: Ref<Item>) -> Phrase {
    if product.is_some() { Phrase::of(product) } else { phrase!("factory.screen.research", recipe) }
}

fn describe_work(machine: &Assembler, recipe: &Recipe, ui: &mut Ui, cx: &Cx) {
    match machine.done_at {
        0 if machine.output >= BUFFER => ui.progress("factory.screen.backed_up", Fx::ZERO).style(Style::Bad),
        0 => ui.progress("factory.screen.starved", Fx::ZERO).style(Style::Bad),
        step => ui.progress("factory.screen.working", Fx::ONE - Fx::ratio(step - cx.step(), recipe.steps)),
    };
    ui.table(&["", "factory.screen.each_craft", "factory.screen.held"], |ui| {
        let mut held = [machine.first, machine.second].into_iter();
        for stack in &recipe.ingredients {
            stack_row(stack.item, -stack.count, held.next(), ui);
        }
        if recipe.product.is_some() {
            stack_row(recipe.product, recipe.count, Some(machine.output), ui);
        }
    });
}

/// An ingredient after the second waits in its inserter's hand, so the assembler holds none.
fn stack_row(item: Ref<Item>, change: i64, held: Option<i64>, ui: &mut Ui) {
    ui.row(|ui| {
        ui.text(item).icon(icon(item));
        ui.number(phrase!("factory.screen.change", change));
        ui.number(held.map_or(Phrase::of(""), Phrase::of));
    });
}

#[panel(Chest)]
pub fn chest(
    position: Point,
    item: Ref<Item>,
    count: i64,
    mode: Mode,
    #[local] load: &mut Load,
    ui: &mut Ui,
) {
    let at = Tile::under(position);
    ui.progress(phrase!("factory.screen.stock", item, count, most = CAPACITY), Fx::ratio(count, CAPACITY))
        .icon(icon(item));
    let mut chosen = mode;
    ui.choice("factory.screen.mode", &mut chosen, MODES);
    if chosen != mode {
        ui.send(SetMode { at, mode: chosen });
    }
    ui.slider("factory.screen.load", &mut load.count, 1..=CAPACITY, 1);
    ui.row(|ui| {
        if ui
            .button(phrase!("factory.screen.carry", count = load.count))
            .enabled(count >= load.count)
            .pressed()
        {
            load.from = position;
            ui.open("carry_to");
        }
        ui.button("factory.screen.remove").sends(Remove { at });
    });
}

#[tool(Chest)]
pub fn carry_to(position: Point, #[local] load: &Load, ui: &mut Ui) {
    ui.send(Carry { from: Tile::under(load.from), to: Tile::under(position), count: load.count });
}

#[system(Assembler, view, unit = 1024)]
pub fn draw_badge(position: Point, #[via(recipe)] product: Ref<Item>, cx: &mut Cx) {
    let visible = cx.visible_area();
    if product.is_some() && visible.max.x - visible.min.x <= BADGE_WIDTH_MAX {
        let corner = position - Point::new(fx!(0.95), fx!(0.95));
        cx.draw_image(Shape::rectangle(corner, fx!(0.8), fx!(0.8)).layer(15), icon(product));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_menu_chooses_what_a_click_builds() {
        let mut cx = Cx::detached();
        let blueprint =
            cx.insert_named("inserter", Blueprint { kind: Kind::Inserter, ..Blueprint::default() });
        let mut plan = Plan::default();
        let mut menu = TestPanel::new(|ui| build_menu(&mut plan, ui, &cx));
        menu.press("inserter").choose("factory.screen.facing", 3);
        assert_eq!(menu.opened(), ["place"]);
        rotate(&mut plan);
        let sent = TestPanel::new(|ui| place(Point::new(fx!(1.6), fx!(-0.4)), &plan, ui)).sent::<Build>();
        let at = Tile::under(Point::from_ints(2, 0));
        assert_eq!(sent, [Build { blueprint, at, facing: Facing::East, item: Ref::NONE }]);
    }
}
