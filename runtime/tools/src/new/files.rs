//! Files that are collected in memory and then written together.

use std::path::Path;
use std::{fs, io};

use modstep_mods::Problem;

#[derive(Default)]
pub struct Files(Vec<(String, String)>);

impl Files {
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<String>) {
        self.0.push((path.into(), text.into()));
    }

    pub fn write(&self, folder: &Path) -> Result<(), Problem> {
        for (path, text) in &self.0 {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(cannot_write(&path))?;
            fs::write(&path, text).map_err(cannot_write(&path))?;
        }
        Ok(())
    }
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Problem {
    move |error| {
        Problem::new(format!("cannot write here: {error}"))
            .with_kind(error.kind().into())
            .in_file(path)
            .with_fix("choose a folder that you can write to")
    }
}
