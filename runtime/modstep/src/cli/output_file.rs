//! A text file that is written line by line during a run.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Problem;

pub struct OutputFile {
    path: PathBuf,
    file: BufWriter<File>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, Problem> {
        let file = File::create(path).map_err(|error| cannot_write(path, &error))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file) })
    }

    pub fn write_line(&mut self, text: std::fmt::Arguments<'_>) -> Result<(), Problem> {
        writeln!(self.file, "{text}").map_err(|error| cannot_write(&self.path, &error))
    }

    pub fn finish(mut self) -> Result<(), Problem> {
        self.file.flush().map_err(|error| cannot_write(&self.path, &error))
    }
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Problem {
    Problem::new(format!("cannot write this file: {error}"))
        .with_kind(error.kind().into())
        .in_file(path)
        .with_fix("name a file in a folder that you can write to")
}
