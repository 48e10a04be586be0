//! Native mods: three versions of a farm, and mods on top of it.

use modstep::sdk::Export;
use modstep::{NativeMod, Pack};

use crate::support::{Scratch, loader};

/// A pack of these mods, with a data mod that gives the crops.
pub fn pack(mods: &[(&str, &str, Export)], crops: &[&str]) -> Pack {
    let scratch = Scratch::new();
    scratch.write(
        "crops/mod.toml",
        "[mod]\nname = \"crops\"\nversion = \"1.0.0\"\n[dependencies]\nfarm = \"*\"\n",
    );
    let data: String = crops.iter().map(|name| format!("[farm.crop.{name}]\nprice = 1\n")).collect();
    scratch.write("crops/data/crops.toml", data);
    let natives = mods.iter().map(|(name, version, export)| NativeMod::new(*name, *version, *export));
    let pack = scratch.write("pack.toml", "[pack]\nname = \"farm\"\n[mods]\ncrops = { path = \"crops\" }\n");
    natives.fold(loader().threads(1), |loader, native| loader.native(native)).load(pack).unwrap()
}

pub const CROPS: &[&str] = &["oats", "rye"];
pub const ONE: (&str, &str, Export) = ("farm", "1.0.0", one::MOD);
pub const TWO: (&str, &str, Export) = ("farm", "2.0.0", two::MOD);
pub const THREE: (&str, &str, Export) = ("farm", "3.0.0", three::MOD);
pub const NARROW: (&str, &str, Export) = ("farm", "2.0.0", narrow::MOD);
pub const BEES: (&str, &str, Export) = ("bees", "1.0.0", bees::MOD);

pub fn first() -> Pack {
    pack(&[ONE], CROPS)
}

mod one {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Crop {
        price: Fx,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub enum Soil {
        Clay,
        Sand,
    }

    #[table(sleeps)]
    pub struct Field {
        #[index]
        crop: Ref<Crop>,
        acres: i64,
        soil: Soil,
        name: Text<12>,
        rotation: List<Ref<Crop>, 3>,
    }

    #[table]
    pub struct Barn {
        sacks: i64,
    }

    #[event]
    pub struct Harvest {
        crop: Ref<Crop>,
    }

    #[command]
    pub struct Rename {
        field: Ref<Field>,
        name: Text<12>,
    }

    #[system(setup)]
    fn clear(cx: &mut Cx) {
        let [oats, rye] = ["oats", "rye"].map(|name| cx.named::<Crop>(name).unwrap());
        for (crop, acres, soil, name) in
            [(oats, 1, Soil::Clay, "low"), (rye, 2, Soil::Sand, "große Au"), (rye, 5, Soil::Sand, "top")]
        {
            cx.spawn(Field {
                crop,
                acres,
                soil,
                name: Text::from(name),
                rotation: [rye, oats].into_iter().collect(),
            });
        }
        cx.spawn(Barn { sacks: 7 });
    }

    #[system(Field)]
    fn ripen(crop: Ref<Crop>, acres: i64, name: Text<12>, cx: &mut Cx) {
        assert!(&*name != "cursed");
        cx.send(Harvest { crop });
        cx.sleep_for(acres);
    }

    #[system(Harvest, serial)]
    fn store(cx: &mut Cx) {
        let barn = cx.scan::<Barn>().next().unwrap().0;
        cx.add(barn, Barn::sacks, 1);
    }

    #[system(Rename)]
    fn relabel(field: Ref<Field>, name: Text<12>, cx: &mut Cx) {
        cx.set(field, Field::name, name);
    }

    export!(Barn, clear, ripen, store, relabel);
}

/// Measures fields in `Fx`, and has no barns.
mod two {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Crop {
        price: Fx,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub enum Soil {
        Loam,
        Sand,
        Clay,
    }

    #[table(sleeps)]
    pub struct Field {
        crop: Ref<Crop>,
        acres: Fx,
        soil: Soil,
        name: Text<20>,
        rotation: List<Ref<Crop>, 4>,
        #[default(9)]
        sacks: i64,
        #[old]
        #[name("acres")]
        whole_acres: i64,
    }

    #[table(old)]
    pub struct Barn {
        sacks: i64,
    }

    #[event]
    pub struct Harvest {
        crop: Ref<Crop>,
    }

    #[system(Field, migration = "2.0.0")]
    fn survey(whole_acres: i64, acres: &mut Fx, sacks: &mut i64, cx: &Cx) {
        *acres = fx!(1.5) * whole_acres;
        *sacks += cx.sum(Barn::sacks);
    }

    export!(Barn, Harvest, survey);
}

/// Has the migrations of `two` and its own, listed out of order.
mod three {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Crop {
        price: Fx,
    }

    #[table]
    pub struct Field {
        hectares: Fx,
        #[old]
        acres: Fx,
        #[old]
        #[name("acres")]
        whole_acres: i64,
    }

    #[system(Field, migration = "3.0.0")]
    fn go_metric(acres: Fx, hectares: &mut Fx) {
        assert!(acres < fx!(100), "no field is so large");
        *hectares += acres / 2;
    }

    #[system(Field, migration = "2.0.0")]
    fn survey(whole_acres: i64, acres: &mut Fx) {
        *acres = fx!(1.5) * whole_acres;
    }

    export!(Crop, go_metric, survey);
}

/// Has less room for everything, and no migration.
mod narrow {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Crop {
        price: Fx,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub enum Soil {
        Loam,
        Clay,
    }

    #[table]
    pub struct Field {
        crop: Ref<Crop>,
        acres: Fx,
        soil: Soil,
        name: Text<4>,
        rotation: List<Ref<Crop>, 1>,
    }

    export!(Field);
}

/// Has a table of its own, and adds a column and a row to the farm's.
mod bees {
    use modstep::sdk::prelude::*;

    #[table(from = "farm", spawn)]
    pub struct Field {
        acres: i64,
        #[added]
        #[default(4)]
        flowers: i64,
    }

    #[table]
    pub struct Hive {
        fields: i64,
    }

    #[system(setup)]
    fn settle(cx: &mut Cx) {
        cx.spawn(Hive { fields: cx.count::<Field>() });
        cx.spawn(Field { acres: 100, flowers: 50 });
    }

    export!(Field, Hive, settle);
}
