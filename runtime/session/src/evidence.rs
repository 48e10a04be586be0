//! Computes the hashes that a desync search asks for, on a background thread.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use modstep_game::internal::{GameInternals, SnapshotInternals};
use modstep_net::{Evidence, HashQuery, HashReply, Pending};
use modstep_world::{CHUNK_ROWS, Table, World, entity};

use crate::background::in_background;
use crate::commands::decode;
use modstep_game::{Game, Pack, Problem, Problems, Snapshot};

/// The step and world of the last replay. The next few queries are about the same world.
type ReplayCache = Mutex<Option<(u64, World)>>;

#[derive(Default)]
pub struct HashWorker {
    evidence: Weak<Evidence<Snapshot>>,
    cache: Arc<ReplayCache>,
}

impl HashWorker {
    pub fn ask(
        &mut self,
        pack: &Pack,
        evidence: &Arc<Evidence<Snapshot>>,
        query: &HashQuery,
    ) -> Pending<HashReply> {
        if !self.evidence.ptr_eq(&Arc::downgrade(evidence)) {
            *self = Self { evidence: Arc::downgrade(evidence), cache: Arc::default() };
        }
        let pack = pack.clone();
        let evidence = evidence.clone();
        let query = query.clone();
        let cache = self.cache.clone();
        in_background(move || match query {
            HashQuery::Trace => {
                let mut hashes = Vec::new();
                replay(&pack, &evidence, evidence.step, |game| hashes.push(game.fingerprint().0))?;
                Ok(HashReply { hashes, entity: None })
            }
            HashQuery::Hashes { replayed_to: None, path } => {
                Ok(child_hashes(&mut evidence.suspect.restored()?.clone(), &path))
            }
            HashQuery::Hashes { replayed_to: Some(step), path } => {
                let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
                let mut world = match cache.take().filter(|(kept, _)| *kept == step) {
                    Some((_, world)) => world,
                    None => replay(&pack, &evidence, step, |_| ())?.into_simulation().into_world(),
                };
                let reply = child_hashes(&mut world, &path);
                // A path of table, chunk and row is the last query of a search.
                if path.len() < 3 {
                    *cache = Some((step, world));
                }
                Ok(reply)
            }
        })
    }
}

fn replay(
    pack: &Pack,
    evidence: &Evidence<Snapshot>,
    last_step: u64,
    mut after_step: impl FnMut(&mut Game),
) -> Result<Game, Problems> {
    let agreed = evidence.agreed.as_ref().ok_or_else(|| Problem::new("the last agreed world is gone"))?;
    let mut game = pack.resume(agreed)?;
    for (_, commands) in (agreed.step()..last_step).zip(&evidence.steps) {
        game.step(&decode(commands))?;
        after_step(&mut game);
    }
    Ok(game)
}

/// The hashes one level below a path. The path comes from another peer, so it may be out of range.
fn child_hashes(world: &mut World, path: &[u32]) -> HashReply {
    let tables = world.tables_mut();
    let Some(table) = path.first() else {
        return HashReply { hashes: tables.iter_mut().map(Table::fingerprint).collect(), entity: None };
    };
    let Some(table) = tables.get_mut(*table as usize) else { return HashReply::default() };
    let Some(&chunk) = path.get(1) else { return HashReply { hashes: table.chunk_hashes(), entity: None } };
    let slots = (0..table.extent() as u32).skip((chunk as usize).saturating_mul(CHUNK_ROWS));
    let mut slots = slots.take(CHUNK_ROWS);
    let Some(&row) = path.get(2) else {
        return HashReply { hashes: slots.map(|slot| table.row_hash(slot)).collect(), entity: None };
    };
    let Some(slot) = slots.nth(row as usize) else { return HashReply::default() };
    let label = if table.is_grid() { table.label(slot) } else { entity::label(table.id(slot)) };
    HashReply { hashes: table.cell_hashes(slot), entity: Some(label) }
}
