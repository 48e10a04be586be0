//! Finding the few mods of a pack that make something fail.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::disk::failed;
use crate::export::make_bundle;
use crate::lock::LOCK_FILE;
use crate::pack_file::PACK_FILE;
use crate::pack_text::PackText;
use crate::{Builder, LoadOptions, LoadedMod, Location, ModSet, Problem, Problems};

/// What a bisection found.
#[derive(Debug)]
pub struct Culprits {
    /// The mods that are all needed for the failure, in load order.
    pub mods: Vec<String>,
    /// The other mods that those require.
    pub dependencies: Vec<String>,
    /// How many packs were tried.
    pub trials: usize,
}

/// Is given the folder of a pack and the names of its mods, and says whether the failure shows with it.
pub type Trial<'a> = dyn FnMut(&Path, &[&str]) -> Result<bool, Problems> + 'a;

/// Tries parts of the pack at `path`, each in a temporary folder and with all that its mods require.
pub fn bisect_pack(
    path: &Path,
    options: &LoadOptions,
    builder: &dyn Builder,
    fails: &mut Trial<'_>,
) -> Result<Culprits, Problems> {
    let (bundle, set) = make_bundle(path, options, builder)?;
    let folder = tempfile::Builder::new().prefix("modstep-bisect-").tempdir();
    let folder = folder.map_err(failed("make a temporary folder", &std::env::temp_dir()))?;
    let write = |name: &str, bytes: &[u8]| {
        let file = folder.path().join(name);
        fs::create_dir_all(crate::disk::parent(&file))
            .and_then(|()| fs::write(&file, bytes))
            .map_err(failed("write the file", &file))
    };
    for (name, bytes) in bundle.files.iter().filter(|(name, _)| *name != LOCK_FILE) {
        write(name, bytes)?;
    }
    let whole_pack = bundle.text(PACK_FILE)?;
    let mods: Vec<_> = set.all().filter(|one| one.location != Location::Native).collect();
    let mut try_mods = |chosen: &BTreeSet<usize>| {
        options.cancel.check()?;
        let mut text = PackText::parse(&whole_pack)?;
        for (_, one) in mods.iter().enumerate().filter(|(position, _)| !chosen.contains(position)) {
            text.remove_mod(one.name());
        }
        // Without the mods between them, two mods could otherwise change places.
        let names: Vec<_> = chosen.iter().map(|&position| mods[position].name()).collect();
        text.set_list(&["pack"], "order", &names);
        write(PACK_FILE, text.to_string().as_bytes())?;
        fails(folder.path(), &names)
    };
    let mut search = Search { needs: needs(&mods, &set), verdicts: BTreeMap::new(), try_mods: &mut try_mods };
    let culprits = search.run()?;
    let names = |positions: &BTreeSet<usize>| {
        positions.iter().map(|&position| mods[position].name().to_owned()).collect()
    };
    let dependencies = &search.with_needs(culprits.iter().copied()) - &culprits;
    Ok(Culprits { mods: names(&culprits), dependencies: names(&dependencies), trials: search.verdicts.len() })
}

/// For each mod, the positions of those that it requires.
fn needs(mods: &[&LoadedMod], set: &ModSet) -> Vec<Vec<usize>> {
    let stand_ins = set.stand_ins();
    let positions: BTreeMap<&str, usize> = mods.iter().map(|one| one.name()).zip(0..).collect();
    let position = |name: &String| positions.get(&**stand_ins.get(name).unwrap_or(name)).copied();
    mods.iter()
        .map(|one| one.manifest().required().filter_map(|other| position(&other.name)).collect())
        .collect()
}

struct Search<'a> {
    needs: Vec<Vec<usize>>,
    verdicts: BTreeMap<BTreeSet<usize>, bool>,
    try_mods: &'a mut dyn FnMut(&BTreeSet<usize>) -> Result<bool, Problems>,
}

impl Search<'_> {
    /// The last mod of the shortest run of suspects that fails is a culprit. Any others come before it.
    fn run(&mut self) -> Result<BTreeSet<usize>, Problems> {
        let mut suspects = self.dependencies_first();
        let mut culprits = BTreeSet::new();
        if !self.fails(&culprits, &suspects)? {
            let problem = Problem::invalid("nothing fails with the whole pack, so there is no mod to find");
            return Err(problem.with_fix("use a test that fails when the trouble shows").into());
        }
        while !self.fails(&culprits, &[])? {
            let mut passing = 0;
            let mut failing = suspects.len();
            while failing - passing > 1 {
                let middle = passing.midpoint(failing);
                if self.fails(&culprits, &suspects[..middle])? { failing = middle } else { passing = middle }
            }
            suspects.truncate(failing);
            culprits.extend(suspects.pop());
        }
        if culprits.is_empty() {
            let problem = Problem::invalid("it fails even without any of the pack's mods");
            return Err(problem
                .with_fix(
                    "use a test that passes when the trouble does not show, and needs no particular mod",
                )
                .into());
        }
        Ok(culprits)
    }

    fn fails(&mut self, culprits: &BTreeSet<usize>, suspects: &[usize]) -> Result<bool, Problems> {
        let chosen = self.with_needs(culprits.iter().chain(suspects).copied());
        if let Some(&verdict) = self.verdicts.get(&chosen) {
            return Ok(verdict);
        }
        let verdict = (self.try_mods)(&chosen)?;
        self.verdicts.insert(chosen, verdict);
        Ok(verdict)
    }

    fn with_needs(&self, mods: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let mut unvisited: Vec<_> = mods.collect();
        let mut reached = BTreeSet::new();
        while let Some(one) = unvisited.pop() {
            if reached.insert(one) {
                unvisited.extend(&self.needs[one]);
            }
        }
        reached
    }

    /// All mods, each after those that it requires, so that none is blamed for what its dependency does.
    /// The load order is not enough, because a dependency may be unordered.
    fn dependencies_first(&self) -> Vec<usize> {
        let mut is_reached = vec![false; self.needs.len()];
        let mut order = Vec::new();
        let mut stack: Vec<_> = (0..self.needs.len()).rev().map(|one| (one, false)).collect();
        while let Some((one, are_needs_placed)) = stack.pop() {
            if are_needs_placed {
                order.push(one);
            } else if !std::mem::replace(&mut is_reached[one], true) {
                stack.push((one, true));
                stack.extend(self.needs[one].iter().map(|&other| (other, false)));
            }
        }
        order
    }
}
