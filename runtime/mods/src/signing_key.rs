//! An author's secret key, in minisign's format.

use std::fmt;
use std::io::Write;
use std::path::Path;

use minisign::{KeyAlgorithm, KeyPair, PError, PublicKey, SecretKey, SecretKeyBox};
use modstep_os::{UnfinishedFile, sync_folder};

use crate::repository::{read_built, write_unpublished};
use crate::{Package, Problem, ProblemKind, Problems, disk};

/// The secret key with which an author signs mods. Its file is that of [minisign](https://jedisct1.github.io/minisign/).
#[derive(Clone)]
pub struct SigningKey {
    secret: SecretKey,
    public: String,
}

impl SigningKey {
    /// Makes a new key, and writes it to a file that only this user can read. With a password, the file is encrypted.
    ///
    /// # Errors
    ///
    /// [`AlreadyExists`](ProblemKind::AlreadyExists) if there is a file at `path`, or it cannot be written.
    pub fn create(path: impl AsRef<Path>, password: Option<&str>) -> Result<Self, Problems> {
        let path = path.as_ref();
        if path.exists() {
            let problem = Problem::of_kind(ProblemKind::AlreadyExists, "there is already a file here");
            return Err(problem
                .in_file(path)
                .with_fix("use the key that you have, or name a new file")
                .into());
        }
        let pair = match password {
            Some(password) => {
                KeyPair::generate_encrypted_keypair(KeyAlgorithm::Ed25519, Some(password.into()))
            }
            None => KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519),
        };
        let text = pair.and_then(|pair| pair.sk.to_box(Some("secret key for signing mods")));
        let text = text.map_err(|error| Problem::new(format!("cannot make a key: {error}")))?;
        let write = || {
            let mut unfinished = UnfinishedFile::private(path)?;
            unfinished.file().write_all(&text.to_bytes())?;
            unfinished.file().sync_all()?;
            unfinished.create_new()?;
            sync_folder(disk::parent(path))
        };
        write().map_err(disk::failed("write the file", path))?;
        Self::read(path, password)
    }

    /// Reads a key that [`create`](Self::create) or `minisign -G` made. Only an encrypted one needs the password.
    ///
    /// # Errors
    ///
    /// [`NotAllowed`](ProblemKind::NotAllowed) if the password is missing or wrong;
    /// [`InvalidInput`](ProblemKind::InvalidInput) if the file is not a secret key.
    pub fn read(path: impl AsRef<Path>, password: Option<&str>) -> Result<Self, Problems> {
        let path = path.as_ref();
        let bytes = disk::read(path, disk::MIB)?;
        let stored = SecretKeyBox::from(String::from_utf8_lossy(&bytes).into_owned());
        // The library tells its failures apart only by their words.
        let is_about = |error: &PError, word: &str| error.to_string().contains(word);
        let locked = |message: &str| {
            Problem::of_kind(ProblemKind::NotAllowed, message)
                .with_fix("give its password")
                .with_command_fix(|_| "put its password in the variable MODSTEP_KEY_PASSWORD".into())
        };
        let secret = match (stored.clone().into_unencrypted_secret_key(), password) {
            (Err(error), Some(password)) if is_about(&error, "might be encrypted") => stored
                .into_secret_key(Some(password.into()))
                .map_err(|_| locked("the password does not open this key")),
            (Err(error), None) if is_about(&error, "might be encrypted") => {
                Err(locked("this key is encrypted"))
            }
            (secret, _) => secret.map_err(|_| {
                Problem::invalid("this is not a secret key for signing")
                    .with_fix("name a minisign secret key")
                    .with_command_fix(|command| {
                        format!("name the file that `{command} repo keygen` or `minisign -G` made")
                    })
            }),
        };
        let secret = secret.map_err(|problem| problem.in_file(path))?;
        let public = PublicKey::from_secret_key(&secret)
            .map_err(|error| Problem::invalid(error.to_string()).in_file(path))?;
        Ok(Self { secret, public: public.to_base64() })
    }

    /// Its public half, as lockfiles and minisign spell it.
    pub fn public_key(&self) -> &str {
        &self.public
    }

    /// Signs a `.mod` file in place, replacing any earlier signature. The mod's digest stays the same.
    ///
    /// # Errors
    ///
    /// The file is not a mod; or [`AlreadyExists`](ProblemKind::AlreadyExists) if the index beside it has published it.
    pub fn sign(&self, file: impl AsRef<Path>) -> Result<(), Problems> {
        let path = file.as_ref();
        let mut package = Package::from_archive(path, &read_built(path)?)?;
        if package.signer() == Some(&self.public) {
            return Ok(());
        }
        // The file is written again without its strays, and a misplaced one would be lost for good.
        let misplaced = package.warnings().map(|warning| {
            Problem::of_kind(ProblemKind::WouldLoseData, warning)
                .in_file(path)
                .with_fix("correct that, and then sign the mod")
        });
        misplaced.collect::<Problems>().or_ok(())?;
        package
            .sign(&self.secret)
            .map_err(|error| Problem::new(format!("cannot sign this: {error}")).in_file(path))?;
        Ok(write_unpublished(&package, path)?)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("public", &self.public).finish_non_exhaustive()
    }
}
