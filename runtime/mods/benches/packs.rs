//! How resolving and hashing grow with the number of mods: `cargo bench -p modstep-mods --bench packs`.
//!
//! Each figure is the median of five loads from disk. The run fails if 1,000 mods take a second, or
//! 10,000 take 15 times as long. `--json` prints `[{"workload", "mods", "ms"}]`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use modstep_mods::{LoadOptions, NoBuilder, Package, load_pack, lock_pack, write_index};

const SIZES: [usize; 2] = [1_000, 10_000];
const GROWTH_MAX: u32 = 15;
/// Far less than a thread usually has, so that any recursion along a chain overflows it.
const STACK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Folders,
    /// Three versions of each mod. The newest of every tenth cannot be used.
    Repository,
    Locked,
}

/// The manifest of one mod. In a chain it needs only the one before; otherwise up to four earlier ones.
fn manifest(number: usize, minor: usize, is_chain: bool) -> String {
    let mut text = format!("[mod]\nname = \"m{number}\"\nversion = \"1.{minor}.0\"\n[dependencies]\n");
    let mut needed = if is_chain {
        vec![number.saturating_sub(1)]
    } else {
        vec![number / 2, number / 3, number * 6 / 7, 0]
    };
    needed.sort_unstable();
    needed.dedup();
    for other in needed.into_iter().filter(|&other| other < number) {
        let major = if minor == 2 && number.is_multiple_of(10) { 2 } else { 1 };
        text += &format!("m{other} = \"{major}\"\n");
    }
    if !is_chain {
        text += &format!(
            "extra{} = {{ version = \"1\", optional = true }}\n[conflicts]\nold{number} = \"*\"\n",
            number % 50
        );
    }
    text + "[settings.rate]\ntype = \"fixed\"\ndefault = 0.5\n"
}

fn write_pack(root: &Path, mods: usize, source: Source, is_chain: bool) {
    let mut pack = String::from("[pack]\nname = \"bench\"\nrepositories = [\"repo\"]\n[mods]\n");
    fs::create_dir(root.join("repo")).unwrap();
    for number in 0..mods {
        let data = format!("[m{number}.item.thing]\ncost = {number}\n");
        if source == Source::Folders {
            fs::create_dir_all(root.join(format!("m{number}/data"))).unwrap();
            fs::write(root.join(format!("m{number}/mod.toml")), manifest(number, 0, is_chain)).unwrap();
            fs::write(root.join(format!("m{number}/data/items.toml")), data).unwrap();
            pack += &format!("m{number} = {{ path = \"m{number}\" }}\n");
            continue;
        }
        for minor in 0..3 {
            let files = [("mod.toml", manifest(number, minor, is_chain)), ("data/items.toml", data.clone())];
            let package =
                Package::from_files(root, files.map(|(path, text)| (path.into(), text.into())).into())
                    .unwrap();
            fs::write(root.join("repo").join(package.file_name()), package.to_archive().unwrap()).unwrap();
        }
        if !is_chain || number == mods - 1 {
            pack += &format!("m{number} = \"1\"\n");
        }
    }
    write_index(&root.join("repo"), &LoadOptions::default()).unwrap();
    fs::write(root.join("pack.toml"), pack).unwrap();
}

fn measure(source: Source, is_chain: bool) -> [Duration; 2] {
    let folders = SIZES.map(|_| tempfile::tempdir().unwrap());
    let options = LoadOptions { cache: Some(folders[0].path().join("cache")), ..LoadOptions::default() };
    for (folder, mods) in folders.iter().zip(SIZES) {
        write_pack(folder.path(), mods, source, is_chain);
        if source == Source::Locked {
            lock_pack(folder.path(), None, &options, &NoBuilder).unwrap();
        }
    }
    let time = |size: usize| {
        let start = Instant::now();
        let set = load_pack(folders[size].path(), &options, &NoBuilder).unwrap();
        std::hint::black_box(set.hash());
        assert_eq!(set.mods.len(), SIZES[size]);
        start.elapsed()
    };
    // The sizes take turns, so that a busy machine slows both alike.
    let rounds = [(); 5].map(|()| [time(0), time(1)]);
    [0, 1].map(|size| {
        let mut times = rounds.map(|round| round[size]);
        times.sort();
        times[times.len() / 2]
    })
}

fn run() -> ExitCode {
    let is_json = std::env::args().any(|argument| argument == "--json");
    let mut rows = Vec::new();
    let mut is_within_bounds = true;
    for (workload, source, is_chain) in [
        ("folders", Source::Folders, false),
        ("repository", Source::Repository, false),
        ("locked", Source::Locked, false),
        ("chain-folders", Source::Folders, true),
        ("chain-repository", Source::Repository, true),
    ] {
        let times @ [small, large] = measure(source, is_chain);
        is_within_bounds &= small < Duration::from_secs(1) && large < small * GROWTH_MAX;
        let row = |(mods, time): (usize, Duration)| serde_json::json!({"workload": workload, "mods": mods, "ms": time.as_secs_f64() * 1e3});
        rows.extend(SIZES.into_iter().zip(times).map(row));
        if !is_json {
            println!(
                "{workload:<17} 1,000 mods {small:>8.1?}   10,000 mods {large:>8.1?}   {:.1} times",
                large.div_duration_f64(small)
            );
        }
    }
    if is_json {
        println!("{}", serde_json::Value::from(rows));
    }
    if is_within_bounds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn main() -> ExitCode {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap()
}
