//! A game of two tables of numbers, which remembers every command that it has run.

use std::collections::BTreeSet;
use std::sync::Arc;

use modstep_net::{Action, Evidence, Game, HashQuery, HashReply, Location, Pending, SeatAction};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const IDENTITY: &[u8] = b"toy 1";
pub const SEATS: u32 = 8;
const CHUNK_ROWS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct World {
    pub step: u64,
    pub tables: [[u64; 16]; 2],
    pub attended: BTreeSet<u32>,
    /// The step, seat and number of each command.
    pub ran: Vec<(u64, Option<u32>, u64)>,
}

#[derive(Default)]
pub struct Toy {
    pub world: World,
    /// It computes this step wrongly, each time that it runs it.
    pub flaw: Option<u64>,
    /// Makes its saves this much larger.
    pub padding_bytes: usize,
    pub is_at_war: bool,
}

pub fn command(number: u64) -> Vec<u8> {
    number.to_le_bytes().into()
}

fn hash(words: &[u64]) -> u64 {
    words.iter().fold(0, |hash, word| xxh3_64_with_seed(&word.to_le_bytes(), hash))
}

fn ready<T>(value: T) -> Pending<T> {
    Arc::new(Ok(value).into())
}

impl World {
    fn step(&mut self, commands: &[SeatAction], flaw: Option<u64>) {
        for SeatAction { seat, action } in commands {
            match action {
                Action::Attend => self.attended.extend(*seat),
                Action::Leave => self.attended.retain(|attended| Some(*attended) != *seat),
                Action::Order(bytes) => {
                    self.ran.push((
                        self.step,
                        *seat,
                        bytes.first_chunk().copied().map_or(0, u64::from_le_bytes),
                    ));
                    self.tables[0][0] = hash(&[self.tables[0][0], xxh3_64(bytes), seat.map_or(9, u64::from)]);
                }
            }
        }
        self.tables[0][1] = hash(&[self.tables[0][1], self.attended.iter().map(|seat| 1 << seat).sum()]);
        self.tables[1][9] += u64::from(flaw == Some(self.step));
        self.step += 1;
    }

    pub fn fingerprint(&self) -> u64 {
        hash(&[self.step, hash(self.tables.as_flattened())])
    }

    pub fn numbers(&self) -> Vec<u64> {
        self.ran.iter().map(|(_, _, number)| *number).collect()
    }
}

impl Game for Toy {
    type Snapshot = World;
    type Report = ();

    fn difference(&self, identity: &[u8]) -> Option<String> {
        (identity != IDENTITY).then(|| format!("they have {}", identity.escape_ascii()))
    }

    fn package(&mut self, position: u32) -> Pending<Vec<u8>> {
        ready(vec![position as u8; self.padding_bytes])
    }

    fn seats(&self) -> Vec<u32> {
        (0..SEATS).collect()
    }

    fn is_well_formed(&self, command: &[u8]) -> bool {
        command.len() >= 8
    }

    fn may_step(&self, _: &[&[u8]]) -> bool {
        true
    }

    fn condition_holds(&self, condition: &str) -> bool {
        condition == "war" && self.is_at_war
    }

    fn step(&mut self, commands: &[SeatAction]) -> Result<(), String> {
        self.world.step(commands, self.flaw);
        Ok(())
    }

    fn fingerprint(&mut self) -> u64 {
        self.world.fingerprint()
    }

    fn snapshot(&mut self) -> World {
        self.world.clone()
    }

    fn encode(&mut self, snapshot: World) -> Pending<Vec<u8>> {
        ready([postcard::to_allocvec(&snapshot).unwrap(), vec![0; self.padding_bytes]].concat())
    }

    fn load(&mut self, bytes: &[u8], step: u64, fingerprint: u64) -> Result<(), String> {
        let world: World = postcard::from_bytes(bytes).map_err(|error| error.to_string())?;
        if (world.step, world.fingerprint()) != (step, fingerprint) {
            return Err("its fingerprint is wrong".into());
        }
        self.world = world;
        Ok(())
    }

    fn compute_hashes(&mut self, evidence: &Arc<Evidence<World>>, query: &HashQuery) -> Pending<HashReply> {
        let mut world = evidence.agreed.clone().unwrap_or_default();
        let mut replay = evidence.steps.iter().map(|commands| {
            world.step(commands, self.flaw);
            world.clone()
        });
        let HashQuery::Hashes { replayed_to, path } = query else {
            return ready(HashReply {
                hashes: replay.map(|world| world.fingerprint()).collect(),
                entity: None,
            });
        };
        let world = replay.find(|world| Some(world.step) == *replayed_to).unwrap_or(evidence.suspect.clone());
        let chunks = |table: u32| world.tables[table as usize].chunks(CHUNK_ROWS);
        let rows = |table, chunk: u32| chunks(table).nth(chunk as usize).unwrap();
        let hashes = match path[..] {
            [] => world.tables.iter().map(|table| hash(table)).collect(),
            [table] => chunks(table).map(hash).collect(),
            [table, chunk] => rows(table, chunk).iter().map(|row| hash(&[*row])).collect(),
            [table, chunk, row, ..] => vec![hash(&[rows(table, chunk)[row as usize]])],
        };
        ready(HashReply { hashes, entity: path.get(2).map(|row| format!("entity {}", path[1] * 4 + row)) })
    }

    fn describe(&self, path: &[u32]) -> Location {
        let table = path.first().map(|table| format!("table {table}"));
        Location { table, chunk: path.get(1).copied(), row: path.get(2).copied(), ..Location::default() }
    }
}
