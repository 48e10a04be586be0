//! Answering the questions of a desync search, away from the game's thread.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use modstep_game::internal::{GameInternals, SnapshotInternals};
use modstep_net::{Answer, Evidence, Later, Question};
use modstep_world::{CHUNK_ROWS, Table, World, entity};

use crate::background::in_background;
use crate::commands::decode;
use modstep_game::{Game, Pack, Problem, Problems, Snapshot};

/// The world of a replay that the last question was about, since the next few are about it too.
type Bench = Mutex<Option<(u64, World)>>;

#[derive(Default)]
pub struct Examiner {
    evidence: Weak<Evidence<Snapshot>>,
    bench: Arc<Bench>,
}

impl Examiner {
    pub fn ask(
        &mut self,
        pack: &Pack,
        evidence: &Arc<Evidence<Snapshot>>,
        question: &Question,
    ) -> Later<Answer> {
        if !self.evidence.ptr_eq(&Arc::downgrade(evidence)) {
            *self = Self { evidence: Arc::downgrade(evidence), bench: Arc::default() };
        }
        let (pack, evidence, question, bench) =
            (pack.clone(), evidence.clone(), question.clone(), self.bench.clone());
        in_background(move || match question {
            Question::Trace => {
                let mut hashes = Vec::new();
                replay(&pack, &evidence, evidence.step, |game| hashes.push(game.fingerprint().0))?;
                Ok(Answer { hashes, entity: None })
            }
            Question::Hashes { replayed_to: None, path } => {
                Ok(beneath(&mut evidence.suspect.restored()?.clone(), &path))
            }
            Question::Hashes { replayed_to: Some(step), path } => {
                let mut bench = bench.lock().unwrap_or_else(PoisonError::into_inner);
                let mut world = match bench.take().filter(|(kept, _)| *kept == step) {
                    Some((_, world)) => world,
                    None => replay(&pack, &evidence, step, |_| ())?.into_simulation().into_world(),
                };
                let answer = beneath(&mut world, &path);
                *bench = Some((step, world)).filter(|_| path.len() < 3);
                Ok(answer)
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

/// The path comes from the other side, and may lead nowhere.
fn beneath(world: &mut World, path: &[u32]) -> Answer {
    let tables = world.tables_mut();
    let Some(table) = path.first() else {
        return Answer { hashes: tables.iter_mut().map(Table::fingerprint).collect(), entity: None };
    };
    let Some(table) = tables.get_mut(*table as usize) else { return Answer::default() };
    let Some(&chunk) = path.get(1) else { return Answer { hashes: table.chunk_hashes(), entity: None } };
    let slots = (0..table.extent() as u32).skip((chunk as usize).saturating_mul(CHUNK_ROWS));
    let mut slots = slots.take(CHUNK_ROWS);
    let Some(&row) = path.get(2) else {
        return Answer { hashes: slots.map(|slot| table.row_hash(slot)).collect(), entity: None };
    };
    let Some(slot) = slots.nth(row as usize) else { return Answer::default() };
    Answer { hashes: table.cell_hashes(slot), entity: Some(entity::label(table.id(slot))) }
}
