//! A file as it would read with some bytes changed. Relabelled as plain grey, a page of a kind
//! that the `tiff` crate refuses still gives up its samples.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::decode::Input;

pub(super) struct Patch {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

pub(super) struct Relabelled<'a> {
    input: &'a mut dyn Input,
    position: u64,
    patches: Vec<Patch>,
}

impl<'a> Relabelled<'a> {
    pub fn open(input: &'a mut dyn Input, patches: Vec<Patch>) -> io::Result<BufReader<Self>> {
        input.rewind()?;
        Ok(BufReader::new(Self { input, position: 0, patches }))
    }
}

impl Read for Relabelled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        let read = self.position..self.position + len as u64;
        for patch in &self.patches {
            for (offset, &byte) in (patch.offset..).zip(&patch.bytes) {
                if read.contains(&offset) {
                    buffer[(offset - read.start) as usize] = byte;
                }
            }
        }
        self.position = read.end;
        Ok(len)
    }
}

impl Seek for Relabelled<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = self.input.seek(target)?;
        Ok(self.position)
    }
}
