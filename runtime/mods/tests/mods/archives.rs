//! `.mod` and `.modpack` files, honest and hostile.

use std::io::{Cursor, Write};
use std::path::Path;

use modstep_mods::{Installation, NoBuilder, Package, Problems, export_pack, load_pack};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::support::{Scratch, assert_refused, manifest, package};

type Writer = ZipWriter<Cursor<Vec<u8>>>;

fn add(writer: &mut Writer, path: &str, contents: &[u8]) {
    writer
        .start_file(path, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))
        .unwrap();
    writer.write_all(contents).unwrap();
}

/// An archive with a manifest, and whatever `more` adds.
fn archive(more: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    more(&mut writer);
    add(&mut writer, "mod.toml", manifest("a", "").as_bytes());
    writer.finish().unwrap().into_inner()
}

fn open(bytes: &[u8]) -> Result<Package, Problems> {
    Package::from_archive(Path::new("a.mod"), bytes)
}

fn replace(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

#[test]
fn an_archive_from_another_tool_is_the_same_mod() {
    let foreign = archive(|writer| {
        writer.add_directory("data/", SimpleFileOptions::default()).unwrap();
        add(writer, "./data/x.toml", "\u{feff}# x\r\n".as_bytes());
        add(writer, "__MACOSX/data/._x.toml", b"\xff");
    });
    let ours = package(&[("mod.toml", &manifest("a", "")), ("data/x.toml", "# x\n")]);
    assert_eq!(open(&foreign).unwrap().to_archive().unwrap(), ours.to_archive().unwrap());
}

#[test]
fn hostile_archives_are_refused_and_nothing_is_written() {
    let escaping = ["../evil", "/evil", "data/../../evil.toml", "..\\evil", "C:evil", "assets/.. /evil"];
    let mut cases: Vec<_> =
        escaping.map(|path| (archive(|writer| add(writer, path, b"x")), "the path")).into();
    let link = |writer: &mut Writer| {
        writer.add_symlink("assets/x", "../../evil", SimpleFileOptions::default()).unwrap()
    };
    cases.extend([
        (archive(link), "is a link"),
        (
            replace(archive(|writer| add(writer, "mod.tomx", b"x")), b"mod.tomx", b"mod.toml"),
            "duplicate names",
        ),
        (archive(|writer| add(writer, "MOD.toml", b"x")), "duplicate names"),
        (archive(|writer| add(writer, "assets/zeros", &vec![0; 8 << 20])), "would expand"),
    ]);
    let honest = archive(|writer| add(writer, "assets/zeros", &vec![0; 0x7f_1234]));
    cases
        .push((replace(honest, &0x7f_1234u32.to_le_bytes(), &9u32.to_le_bytes()), "not a whole zip archive"));

    for (bytes, cause) in cases {
        assert_refused(open(&bytes), &[cause]);
        let scratch = Scratch::new();
        let installation = Installation::new(scratch.write("x.modpack", bytes).path("deep/server"));
        assert_refused(
            installation.install(&scratch.path("x.modpack"), &scratch.options(), &NoBuilder),
            &[cause],
        );
        assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 1);
    }
}

#[test]
fn a_damaged_archive_is_refused_or_reads_the_same() {
    let original = package(&[("mod.toml", &manifest("a", "")), ("mod.wasm", "code"), ("data/x.toml", "# x")]);
    let bytes = original.to_archive().unwrap();
    for position in 0..bytes.len() {
        assert!(open(&bytes[..position]).is_err(), "cut at {position}");
        for flip in [0x01, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[position] ^= flip;
            let digest = open(&damaged).map_or(original.digest(), |package| package.digest());
            assert_eq!(digest, original.digest(), "{flip:#x} at {position}");
        }
    }
}

#[test]
fn what_compresses_absurdly_well_can_still_be_packed() {
    let original = package(&[("mod.toml", &manifest("a", "")), ("assets/blank", &"\0".repeat(8 << 20))]);
    assert_eq!(open(&original.to_archive().unwrap()).unwrap().files(), original.files());
}

#[cfg(unix)]
#[test]
fn a_link_cannot_bring_outside_files_into_a_mod() {
    let scratch = Scratch::with_mods(&[("a", "")], "");
    scratch.write("secret", "x").write("a/assets/own", "y");
    for (target, link) in
        [("../../secret", "a/assets/out"), (".", "a/assets/loop"), ("own", "a/assets/alias")]
    {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    assert_refused(scratch.load(), &["assets/out|link", "assets/loop|link"]);
}

#[test]
fn a_modpack_is_held_to_its_own_files_and_lock() {
    let scratch =
        Scratch::with_mods(&[("a", "[settings.n]\ntype = \"int\"\ndefault = 1")], "[settings.a]\nn = 2");
    let exported =
        export_pack(&scratch.path(""), &scratch.path("p.modpack"), &scratch.options(), &NoBuilder).unwrap();
    let load_edited = |file: &str, old: &str, new: &str| {
        let mut source = ZipArchive::new(std::fs::File::open(scratch.path("p.modpack")).unwrap()).unwrap();
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..source.len() {
            let entry = source.by_index(index).unwrap();
            if entry.name().unwrap() == file {
                add(&mut writer, file, std::io::read_to_string(entry).unwrap().replace(old, new).as_bytes());
            } else {
                writer.raw_copy_file(entry).unwrap();
            }
        }
        scratch.write("edited.modpack", writer.finish().unwrap().into_inner());
        load_pack(&scratch.path("edited.modpack"), &scratch.options(), &NoBuilder)
    };
    assert_eq!(load_edited("pack.toml", "\"test\"", "\"renamed\"").unwrap().hash(), exported.hash());
    assert_refused(load_edited("pack.toml", "n = 2", "n = 3"), &["does not match its own pack.lock|`a.n`"]);
    assert_refused(load_edited("pack.toml", "mods/a-1.0.0.mod", "../a"), &["lacks `../a`"]);
    assert_refused(
        load_edited("pack.toml", "[pack]", "[pack]\nengine = \">=99\"\nnew = 1"),
        &["needs the engine >=99"],
    );
    assert_refused(load_edited("pack.lock", "format = 1", "format = 2"), &["needs a newer modstep"]);
    assert_refused(load_edited("pack.lock", "strikes = 5", "strikes = 6"), &["lockfile is damaged"]);
}

#[test]
fn small_archives_in_a_modpack_cannot_add_up_to_an_absurd_expansion() {
    let names: Vec<_> = (0..19).map(|number| format!("m{number}")).collect();
    let scratch = Scratch::with_mods(&names.iter().map(|name| (&**name, "")).collect::<Vec<_>>(), "");
    names.iter().for_each(|name| _ = scratch.write(&format!("{name}/assets/zeros"), vec![0; 4 << 20]));
    let exported = export_pack(&scratch.path(""), &scratch.path("p.modpack"), &scratch.options(), &NoBuilder);
    assert!(exported.unwrap_err().to_string().contains("would expand"));
}
