//! A mod's signature: a list of its files' hashes as `sha256sum` writes it, signed with minisign.
//!
//! It travels inside the `.mod` file, and is outside the digest. A release that knows no signatures takes
//! its three files for strays.

use std::collections::BTreeMap;
use std::io::Cursor;

use minisign::{PublicKey, PublicKeyBox, SecretKey, SignatureBox};

use super::Package;
use super::layout::{Role, role};
use crate::archive::Files;
use crate::text::quote;
use crate::{Digest, Problem, ProblemKind};

const SUMS: &str = "signature/SHA256SUMS";
const SIGNATURE: &str = "signature/SHA256SUMS.minisig";
const KEY: &str = "signature/minisign.pub";

/// A signature that has been verified.
#[derive(Clone)]
pub(super) struct Signature {
    /// The public key, in base64.
    pub key: String,
    pub files: Files,
}

impl Signature {
    /// Takes the signature's files out of an archive's, if it has them.
    pub fn take(files: &mut Files) -> Option<Files> {
        let is_signed = files.contains_key(SIGNATURE);
        is_signed
            .then(|| [SUMS, SIGNATURE, KEY].iter().filter_map(|&path| files.remove_entry(path)).collect())
    }

    pub fn verify(files: Files, package: &Package) -> Result<Self, Problem> {
        let key = check(&files, package).map_err(|cause| {
            let message = format!("the signature of {} is not valid: {cause}", package.manifest.label());
            Problem::of_kind(ProblemKind::Damaged, message)
                .with_fix("get a fresh copy from its author; if you changed it yourself, delete its folder `signature/`")
        })?;
        Ok(Self { key, files })
    }
}

/// The key that signed exactly the files of `package`.
fn check(files: &Files, package: &Package) -> Result<String, String> {
    let text = |path: &str| {
        files.get(path).and_then(|bytes| str::from_utf8(bytes).ok()).ok_or(format!("`{path}` is missing"))
    };
    let key = PublicKeyBox::from_string(text(KEY)?).and_then(PublicKey::from_box);
    let key = key.map_err(|_| format!("`{KEY}` is not a public key"))?;
    let signature = SignatureBox::from_string(text(SIGNATURE)?)
        .map_err(|_| format!("`{SIGNATURE}` is not a signature"))?;
    let sums = text(SUMS)?;
    minisign::verify(&key, &signature, Cursor::new(sums), true, false, false)
        .map_err(|_| format!("its key did not sign `{SUMS}`"))?;

    let lines = sums.lines().filter_map(|line| line.split_once("  "));
    // A later release may sign kinds of file that this one does not read.
    let mut signed: BTreeMap<_, _> =
        lines.map(|(hash, path)| (path, hash)).filter(|(path, _)| role(path) != Role::Stray).collect();
    for (path, bytes) in package.files() {
        match signed.remove(path) {
            Some(hash) if hash == Digest::of(bytes).to_string() => {}
            Some(_) => return Err(format!("{} has changed since it was signed", quote(path))),
            None => return Err(format!("{} was added after it was signed", quote(path))),
        }
    }
    match signed.pop_first() {
        Some((path, _)) => Err(format!("{} was signed, and is gone", quote(path))),
        None => Ok(key.to_base64()),
    }
}

impl Package {
    /// The minisign public key that signed it, in base64.
    pub fn signer(&self) -> Option<&str> {
        self.signature.as_ref().map(|signature| &*signature.key)
    }

    /// Signs all its files, in place of any earlier signature.
    pub(crate) fn sign(&mut self, secret: &SecretKey) -> Result<(), minisign::PError> {
        let key = PublicKey::from_secret_key(secret)?;
        let lines = self.files().into_iter().map(|(path, bytes)| format!("{}  {path}\n", Digest::of(bytes)));
        let sums: String = lines.collect();
        let comment = format!("{} {}", self.manifest.name, self.manifest.version);
        let signature = minisign::sign(Some(&key), secret, sums.as_bytes(), Some(&comment), None)?;
        let files =
            [(SUMS, sums.into_bytes()), (SIGNATURE, signature.to_bytes()), (KEY, key.to_box()?.to_bytes())];
        let files = files.into_iter().map(|(path, bytes)| (path.to_owned(), bytes)).collect();
        self.signature = Some(Signature { key: key.to_base64(), files });
        Ok(())
    }
}
