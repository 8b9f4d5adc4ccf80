//! A list of paths, read no further than it is needed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;

use crate::Result;
use crate::error::InFile;
use crate::files::is_dash;
use crate::report::{nul_separated_paths, path_list};

pub(in crate::batch) struct List {
    name: PathBuf,
    input: BufReader<Box<dyn Read + Send>>,
    uses_nul: bool,
    /// Where lines end with a carriage return alone, one read gives many.
    pending: std::vec::IntoIter<PathBuf>,
}

impl List {
    pub fn open(name: &Path, uses_nul: bool) -> Result<Self> {
        let mut input: Box<dyn Read + Send> = if is_dash(name) {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(name).in_file(name)?)
        };
        if !uses_nul {
            input = Box::new(DecodeReaderBytes::new(input));
        }
        let input = BufReader::new(input);
        Ok(Self { name: name.to_owned(), input, uses_nul, pending: Default::default() })
    }

    /// Whether another program may still be writing it.
    pub fn is_a_stream(&self) -> bool {
        is_dash(&self.name) || !self.name.is_file()
    }

    fn read_path(&mut self) -> Result<Option<PathBuf>> {
        while self.pending.len() == 0 {
            let mut text = Vec::new();
            if self.input.read_until(if self.uses_nul { 0 } else { b'\n' }, &mut text)? == 0 {
                break;
            }
            let split = if self.uses_nul { nul_separated_paths } else { path_list };
            self.pending = split(&text)?.into_iter();
        }
        // In a list, a dash is only a file's name.
        let literal = |path: PathBuf| if is_dash(&path) { Path::new(".").join(path) } else { path };
        Ok(self.pending.next().map(literal))
    }
}

impl Iterator for List {
    type Item = Result<PathBuf>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_path().in_file(&self.name).transpose()
    }
}
