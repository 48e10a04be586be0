//! A game of two tables of numbers, which remembers every command that it has run.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use modstep_net::{Action, Evidence, Game, HashQuery, HashReply, Location, Pending, SeatAction, Stepped};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const IDENTITY: &[u8] = b"toy 1";
pub const SEATS: u32 = 8;
const CHUNK_ROWS: usize = 4;
/// The host's command that leaves out the slow work of its step.
const CUT: &[u8] = b"cut the work";
const SLOW_MARK: &[u8] = b"slow";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct World {
    pub step: u64,
    pub tables: [[u64; 16]; 2],
    pub attended: BTreeSet<u32>,
    /// The step, seat and number of each command.
    pub ran: Vec<(u64, Option<u32>, u64)>,
    /// The steps whose slow work was done, and those in which it was cut.
    pub slow_steps: Vec<u64>,
    pub cut_steps: Vec<u64>,
}

#[derive(Default)]
pub struct Toy {
    pub world: World,
    /// It computes this step wrongly, each time that it runs it.
    pub flaw: Option<u64>,
    /// Makes its saves this much larger.
    pub padding_bytes: usize,
    pub is_at_war: bool,
    /// The virtual clock, which the network sets.
    pub now_ms: u64,
    /// Slow work takes this many percent longer here.
    pub slowness_percent: u64,
    /// Its slow work is shared among mods that each take this long, so only a limit up to that cuts it.
    pub mod_time_ms: Option<u64>,
    /// The commands of the step in progress, and when it began.
    pub step: Option<(Vec<SeatAction>, u64)>,
}

pub fn command(number: u64) -> Vec<u8> {
    number.to_le_bytes().into()
}

/// A command that makes its step take this long.
pub fn slow_command(number: u64, ms: u32) -> Vec<u8> {
    [&command(number), SLOW_MARK, &ms.to_le_bytes()].concat()
}

fn orders(commands: &[SeatAction]) -> impl Iterator<Item = &[u8]> {
    commands
        .iter()
        .filter_map(|one| if let Action::Order(bytes) = &one.action { Some(&bytes[..]) } else { None })
}

fn is_cut(commands: &[SeatAction]) -> bool {
    orders(commands).any(|bytes| bytes == CUT)
}

fn work_ms(commands: &[SeatAction]) -> u64 {
    let ms =
        |bytes: &[u8]| Some(u32::from_le_bytes(bytes.get(8..)?.strip_prefix(SLOW_MARK)?.try_into().ok()?));
    if is_cut(commands) { 0 } else { orders(commands).filter_map(ms).max().unwrap_or(0).into() }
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
                Action::Order(bytes) if bytes == CUT => self.cut_steps.push(self.step),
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
        if work_ms(commands) > 0 {
            self.slow_steps.push(self.step);
            self.tables[0][2] = hash(&[self.tables[0][2], self.step]);
        }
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

impl Toy {
    #[track_caller]
    fn idle_world(&self) -> &World {
        assert!(self.step.is_none(), "the world is used during a step");
        &self.world
    }

    fn ms_left(&self) -> u64 {
        let (commands, began) = self.step.as_ref().expect("a step is in progress");
        (began + work_ms(commands) * (100 + self.slowness_percent) / 100).saturating_sub(self.now_ms)
    }
}

impl Game for Toy {
    type Snapshot = World;
    /// Whether this peer made a cut.
    type Report = bool;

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
        self.idle_world();
        true
    }

    fn condition_holds(&self, condition: &str) -> bool {
        self.idle_world();
        condition == "war" && self.is_at_war
    }

    fn begin_step(&mut self, commands: &[SeatAction]) {
        self.idle_world();
        self.step = Some((commands.to_vec(), self.now_ms));
    }

    fn wait_for_step(&mut self, wait: Duration) -> bool {
        self.now_ms += self.ms_left().min(wait.as_millis().try_into().unwrap_or(u64::MAX));
        self.ms_left() == 0
    }

    fn poll_step(&mut self, limit: Option<Duration>) -> Option<Result<Stepped<bool>, String>> {
        let is_done = self.ms_left() == 0;
        let mod_time = |began: u64| (self.now_ms - began).min(self.mod_time_ms.unwrap_or(u64::MAX));
        let is_late = |began: u64| limit.is_some_and(|limit| Duration::from_millis(mod_time(began)) >= limit);
        let (mut commands, _) = self.step.take_if(|(_, began)| is_done || is_late(*began))?;
        let cuts = if is_done { Vec::new() } else { vec![CUT.to_vec()] };
        commands.extend(cuts.iter().map(|cut| SeatAction { seat: None, action: Action::Order(cut.clone()) }));
        self.world.step(&commands, self.flaw);
        Some(Ok(Stepped { report: !is_done, cuts }))
    }

    fn abandon_step(&mut self) {
        self.step = None;
    }

    fn fingerprint(&mut self) -> u64 {
        self.idle_world().fingerprint()
    }

    fn snapshot(&mut self) -> World {
        self.idle_world().clone()
    }

    fn encode(&mut self, snapshot: World) -> Pending<Vec<u8>> {
        ready([postcard::to_allocvec(&snapshot).unwrap(), vec![0; self.padding_bytes]].concat())
    }

    fn load(&mut self, bytes: &[u8], step: u64, fingerprint: u64) -> Result<(), String> {
        self.idle_world();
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
