//! Tables as entities.

use std::collections::BTreeMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use modstep::sdk::{Ref, any};
use modstep::{Fx, Game, Problems};

use crate::StepProgress;

/// One row of a mirrored table. Its entity lives as long as the row does, and you may add components to it.
///
/// It counts as changed only when `previous` or `current` has.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Mirrored<T: Send + Sync + 'static> {
    /// The row's reference, as commands and other rows hold it.
    pub id: Ref<T>,
    /// The row in the copy before. For a new row, and after the world was replaced, it equals `current`.
    pub previous: T,
    /// The row in the latest copy.
    pub current: T,
}

impl<T: Send + Sync + 'static> Mirrored<T> {
    /// A number of the row as this frame should show it. The result is for display: never put it in a command.
    pub fn interpolate(&self, progress: &StepProgress, number: impl Fn(&T) -> Fx) -> f32 {
        let float = |row: &T| number(row).to_bits() as f64 / Fx::ONE.to_bits() as f64;
        let previous = float(&self.previous);
        (previous + (float(&self.current) - previous) * f64::from(progress.fraction())) as f32
    }
}

/// The entity of each row of a mirrored table.
#[derive(Resource, Debug)]
pub struct MirroredEntities<T: Send + Sync + 'static>(BTreeMap<Ref<T>, Entity>);

impl<T: Send + Sync + 'static> MirroredEntities<T> {
    /// The entity that mirrors this row, if the row is alive.
    pub fn get(&self, row: Ref<T>) -> Option<Entity> {
        self.0.get(&row).copied()
    }
}

/// Adds [`mirror_table`](MirrorApp::mirror_table) to [`App`].
pub trait MirrorApp {
    /// Gives each row of the table an entity with a [`Mirrored<T>`]. `T` is a struct as [`Game::table`] takes it.
    ///
    /// The session's thread copies every row at most once a frame, so list only the columns that you show.
    fn mirror_table<T: any::Table + Send + Sync>(&mut self) -> &mut Self;
}

impl MirrorApp for App {
    fn mirror_table<T: any::Table + Send + Sync>(&mut self) -> &mut Self {
        let world = self.world_mut();
        if !world.contains_resource::<MirroredEntities<T>>() {
            world.insert_resource(MirroredEntities::<T>(BTreeMap::new()));
            let table =
                MirroredTable { copy: copy::<T>, clear: |world| update::<T>(world, Vec::new(), false) };
            world.get_resource_or_init::<MirroredTables>().0.push(table);
        }
        self
    }
}

/// Brings a table's entities up to date. The flag says whether the rows follow from those that they replace.
pub(crate) type TableUpdate = Box<dyn FnOnce(&mut World, bool) + Send>;

#[derive(Clone, Copy)]
pub(crate) struct MirroredTable {
    pub copy: fn(&Game) -> Result<TableUpdate, Problems>,
    pub clear: fn(&mut World),
}

#[derive(Resource, Default)]
pub(crate) struct MirroredTables(pub Vec<MirroredTable>);

fn copy<T: any::Table + Send + Sync>(game: &Game) -> Result<TableUpdate, Problems> {
    let rows = game.table::<T>()?.iter().collect();
    Ok(Box::new(|world, is_continuous| update::<T>(world, rows, is_continuous)))
}

fn update<T: any::Table + Send + Sync>(world: &mut World, rows: Vec<(Ref<T>, T)>, is_continuous: bool) {
    let mut earlier = std::mem::take(&mut world.resource_mut::<MirroredEntities<T>>().0);
    let mut entities = Vec::with_capacity(rows.len());
    for (id, row) in rows {
        // The app may have despawned the entity, or taken its component. The row then gets a new one.
        let known =
            earlier.remove(&id).and_then(|entity| Some((entity, world.get_mut::<Mirrored<T>>(entity)?)));
        let Some((entity, mut mirrored)) = known else {
            entities.push((id, world.spawn(Mirrored { id, previous: row.clone(), current: row }).id()));
            continue;
        };
        if mirrored.previous != mirrored.current || mirrored.current != row {
            let replaced = std::mem::replace(&mut mirrored.current, row);
            mirrored.previous = if is_continuous { replaced } else { mirrored.current.clone() };
        }
        entities.push((id, entity));
    }
    for entity in earlier.into_values() {
        // It is an error only if the app has despawned it already.
        _ = world.try_despawn(entity);
    }
    world.resource_mut::<MirroredEntities<T>>().0 = entities.into_iter().collect();
}
