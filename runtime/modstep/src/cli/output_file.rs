//! A text file that is written as a run goes along.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::Problem;

pub struct OutputFile<'a> {
    path: &'a Path,
    file: BufWriter<File>,
}

impl<'a> OutputFile<'a> {
    pub fn create(path: &'a Path) -> Result<Self, Problem> {
        Ok(Self {
            path,
            file: BufWriter::new(File::create(path).map_err(|error| cannot_write(path, &error))?),
        })
    }

    pub fn line(&mut self, text: std::fmt::Arguments<'_>) -> Result<(), Problem> {
        writeln!(self.file, "{text}").map_err(|error| cannot_write(self.path, &error))
    }

    pub fn finish(mut self) -> Result<(), Problem> {
        self.file.flush().map_err(|error| cannot_write(self.path, &error))
    }
}

pub fn cannot_write(path: &Path, error: &std::io::Error) -> Problem {
    let problem = Problem::new(format!("cannot write this file: {error}")).in_file(path);
    problem.with_fix("name a file in a folder that you can write to")
}
