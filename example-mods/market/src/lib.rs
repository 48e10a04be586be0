//! One user of the library `appraiser`. It imports cheap ore, and quotes what an order would cost.

use modstep_sdk::prelude::*;

#[prototype(from = "factory")]
struct Item {}

#[function(from = "appraiser")]
fn price(item: Ref<Item>) -> Fx;

#[function(from = "appraiser")]
fn fix_price(item: Ref<Item>, value: Fx, cx: &mut Cx);

#[system(setup)]
fn import_ore(cx: &mut Cx) {
    fix_price(cx.named("iron_ore").unwrap_or_default(), fx!(10), cx);
}

#[command]
struct AskPrice {
    item: Ref<Item>,
    count: i64,
}

#[notice]
struct Quote {
    item: Ref<Item>,
    total: Fx,
}

#[system(AskPrice)]
fn quote(id: Ref<Seat>, item: Ref<Item>, count: i64, cx: &mut Cx) {
    cx.notify(id, Quote { item, total: price(item) * count });
}

export!(price, fix_price, import_ore, quote, Quote);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_for_the_whole_order() {
        let mut cx = Cx::detached();
        let seat = cx.insert(Seat::default());
        let item = cx.insert(Item {});
        price::stub(|_| fx!(2.5));
        quote(seat, item, 4, &mut cx);
        assert_eq!(cx.notified::<Quote>(), [Quote { item, total: fx!(10) }]);
    }
}
