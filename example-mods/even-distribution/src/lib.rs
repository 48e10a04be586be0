//! Even distribution for the factory: drag over chests, choose an item, and share it out among them.
//!
//! The selection is one player's own, and never leaves that computer. Only the command does, so its handler trusts nothing.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

const CHESTS_MAX: usize = 200;
const HIGHLIGHT: i64 = 0xffd24a70;

#[prototype(from = "factory")]
struct Item {
    colour: i64,
}

#[table(from = "factory")]
struct Chest {
    position: Point,
    item: Ref<Item>,
    #[write]
    count: i64,
}

#[command]
struct Spread {
    chests: Vec<Ref<Chest>>,
}

/// The first chests get what is left over.
#[system(Spread)]
fn spread(chests: &[Ref<Chest>], cx: &mut Cx) -> Result<(), &'static str> {
    if chests.len() > CHESTS_MAX {
        return Err("even-distribution.refusal.too_many");
    }
    // A chest that was listed twice would have its items counted twice.
    let mut chests = chests.to_vec();
    chests.sort_unstable();
    chests.dedup();
    let rows = cx.rows(&chests).into_iter().map(|row| row.filter(|chest| chest.item.is_some()));
    let rows: Vec<Chest> = rows.collect::<Option<_>>().ok_or("even-distribution.refusal.gone")?;
    let [first, _, ..] = rows[..] else { return Err("even-distribution.refusal.too_few") };
    if rows.iter().any(|chest| chest.item != first.item) {
        return Err("even-distribution.refusal.other_item");
    }
    let total: i64 = rows.iter().map(|chest| chest.count).sum();
    let share = total / rows.len() as i64;
    let left_over = total % rows.len() as i64;
    if rows.iter().all(|chest| (share..=share + 1).contains(&chest.count)) {
        return Err("even-distribution.refusal.even");
    }
    for (position, chest) in (0..).zip(chests) {
        cx.set(chest, Chest::count, share + i64::from(position < left_over));
    }
    Ok(())
}

#[local]
struct Selected {
    area: Option<Area>,
    item: Ref<Item>,
}

#[tool(keys = "shift+d")]
fn select_chests(#[picked] area: Area, #[local] selected: &mut Selected, ui: &mut Ui) {
    selected.area = Some(area);
    ui.open("distribution");
}

#[panel]
fn distribution(#[local] selected: &mut Selected, ui: &mut Ui, cx: &Cx) {
    let ids = selected.area.map(|area| cx.within::<Chest>(area.min, area.max)).unwrap_or_default();
    let chests: Vec<_> = ids.iter().copied().zip(cx.rows(&ids).into_iter().flatten()).collect();
    let mut items: Vec<_> = chests.iter().map(|(_, chest)| chest.item).collect();
    items.sort_unstable();
    items.dedup();
    if !items.contains(&selected.item) {
        selected.item = items.first().copied().unwrap_or_default();
    }
    if items.is_empty() {
        ui.text("even-distribution.no_chests");
    } else {
        ui.choice("even-distribution.item", &mut selected.item, items.into_iter().map(|item| (item, item)));
    }
    let chosen = || chests.iter().filter(|(_, chest)| chest.item == selected.item);
    let count: i64 = chosen().map(|(_, chest)| chest.count).sum();
    ui.text(phrase!("even-distribution.summary", chests = chosen().count() as i64, count))
        .icon(phrase!("factory:items/{item}.svg", item = selected.item));
    // One more than the limit is enough for the button to show the handler's refusal.
    let command = Spread { chests: chosen().map(|(id, _)| *id).take(CHESTS_MAX + 1).collect() };
    ui.row(|ui| {
        if ui.button("even-distribution.spread").sends(command).pressed() {
            selected.area = None;
            ui.close();
        }
        if ui.button("even-distribution.again").pressed() {
            ui.open("select_chests");
        }
    });
}

#[system(Chest, view, unit = 1024)]
fn highlight(position: Point, item: Ref<Item>, #[local] selected: &Selected, cx: &mut Cx) {
    if item == selected.item && selected.area.is_some_and(|area| area.contains(position)) {
        cx.draw(Shape::rectangle(position, fx!(1.4), fx!(1.4)).colour(HIGHLIGHT).layer(100));
    }
}

export!(spread, select_chests, distribution, highlight);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_item_is_shared_out_and_none_is_made_or_lost() {
        let mut cx = Cx::detached();
        let [ore, gear] = [(); 2].map(|()| cx.insert(Item::default()));
        let chests = [(gear, 10), (ore, 5), (gear, 0), (gear, 1)]
            .map(|(item, count)| cx.insert(Chest { item, count, ..Chest::default() }));
        let mut selected = Selected { area: Some(Area::ZERO), ..Selected::default() };
        let mut panel = TestPanel::new(|ui| distribution(&mut selected, ui, &cx));
        let mut sent =
            panel.choose("even-distribution.item", 1).press("even-distribution.spread").sent::<Spread>();
        assert_eq!(sent, [Spread { chests: vec![chests[0], chests[2], chests[3]] }]);

        sent[0].chests.push(chests[0]);
        assert_eq!(spread(&sent[0].chests, &mut cx), Ok(()));
        assert_eq!(cx.get_many(&chests, Chest::count), [4, 5, 4, 3].map(Some));
        assert_eq!(spread(&sent[0].chests, &mut cx), Err("even-distribution.refusal.even"));
        assert_eq!(spread(&chests, &mut cx), Err("even-distribution.refusal.other_item"));
    }
}
