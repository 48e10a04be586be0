//! What stays the same throughout a game: its mods, systems and schemas.

use modstep_game::internal::PackInternals;
use modstep_game::{Game, ModInfo};
use modstep_sim::Scope;
use modstep_world::Type;
use serde::Serialize;

#[derive(Serialize)]
pub struct About {
    /// Counts the games that this inspector has shown, so that a page knows when to ask again.
    pub epoch: u64,
    /// Whether the page may command the whole game.
    pub is_local: bool,
    /// Whether it may command one seat of a network game.
    pub is_player: bool,
    pack: String,
    hash: String,
    /// As text, since JavaScript's numbers would round it.
    seed: String,
    steps_per_second: Option<u32>,
    mods: Vec<ModInfo>,
    client_mods: Vec<ModInfo>,
    systems: Vec<System>,
    tables: Vec<Table>,
    /// The settings that a command can change.
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    name: String,
    #[serde(rename = "type")]
    ty: Type,
    is_per_seat: bool,
}

#[derive(Serialize)]
struct System {
    name: String,
    #[serde(rename = "mod")]
    mod_name: String,
}

#[derive(Serialize)]
struct Table {
    name: String,
    kind: &'static str,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    #[serde(rename = "type")]
    ty: Type,
    /// The type as the SDK spells it.
    spelling: String,
}

impl About {
    pub fn of(game: &Game, epoch: u64, is_local: bool, is_player: bool) -> Self {
        let pack = game.pack();
        let tables = pack.program().schemas().map(|schema| {
            let columns = schema.columns.iter().enumerate().map(|(position, column)| Column {
                name: schema.label(position),
                ty: column.ty.clone(),
                spelling: column.ty.to_string(),
            });
            Table { name: schema.name.clone(), kind: schema.kind.word(), columns: columns.collect() }
        });
        let systems =
            game.costs().into_iter().map(|cost| System { name: cost.system, mod_name: cost.mod_name });
        let settings = pack.program().mods().flat_map(|spec| {
            spec.settings.iter().filter(|setting| setting.scope != Scope::Startup).map(|setting| Setting {
                name: format!("{}.{}", spec.name, setting.name),
                ty: setting.ty.clone(),
                is_per_seat: setting.scope == Scope::Seat,
            })
        });
        Self {
            epoch,
            is_local,
            is_player,
            pack: pack.name().to_owned(),
            hash: pack.mod_set_hash(),
            seed: game.world().seed().to_string(),
            steps_per_second: pack.steps_per_second(),
            mods: pack.mods(),
            client_mods: pack.client_mods(),
            systems: systems.collect(),
            tables: tables.collect(),
            settings: settings.collect(),
        }
    }
}
