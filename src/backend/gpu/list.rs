//! The cells that passed. The device writes them straight into the host's memory, so only those
//! come back, and one wait fetches them however many there are.

use std::sync::{Mutex, PoisonError};

use crate::Result;
use crate::array::{Commands, Device, read_mapped};

/// So many are kept for later stages, since a new buffer must first be cleared across the bus.
const MOST_SPARES: usize = 16;

pub(super) struct List {
    /// It stays on the device, where counting is quick.
    pub len: wgpu::Buffer,
    /// A word for a copy of `len`. Then for each cell: its number, and its outputs.
    pub words: wgpu::Buffer,
    words_per_cell: usize,
}

/// The buffers of lists that have been read.
#[derive(Default)]
pub(super) struct Spares(Mutex<Vec<wgpu::Buffer>>);

impl Spares {
    fn take(&self, bytes: u64) -> Option<wgpu::Buffer> {
        let mut buffers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        buffers.pop().filter(|buffer| buffer.size() >= bytes)
    }

    fn keep(&self, buffer: wgpu::Buffer) {
        let mut buffers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if buffers.len() < MOST_SPARES {
            buffers.push(buffer);
        }
    }
}

impl List {
    pub fn bytes_for(cells: usize, outputs: usize) -> usize {
        4 * (1 + cells * (1 + outputs))
    }

    pub fn new(cells: usize, outputs: usize, device: &Device, spares: &Spares) -> Result<Self> {
        let bytes = Self::bytes_for(cells, outputs) as u64;
        let words = match spares.take(bytes) {
            Some(words) => words,
            None => device.buffer_on_host(bytes)?,
        };
        Ok(Self { len: device.buffer(4)?, words, words_per_cell: 1 + outputs })
    }

    /// Waits once, and returns the words of each list's cells.
    pub fn fetch(
        lists: Vec<Self>,
        commands: &mut Commands,
        spares: &Spares,
    ) -> Result<Vec<Vec<u32>>> {
        for list in &lists {
            commands.copy(&list.len, &list.words, 1);
        }
        let buffers: Vec<_> = lists.iter().map(|list| &list.words).collect();
        commands.wait_and_map(&buffers)?;

        let mut fetched = Vec::new();
        for list in lists {
            let len = read_mapped(&list.words, 1)?[0] as usize;
            let mut words = read_mapped(&list.words, 1 + len * list.words_per_cell)?;
            commands.traffic.bytes_down += size_of_val(&words[..]) as u64;
            words.remove(0);
            fetched.push(words);
            list.words.unmap();
            spares.keep(list.words);
        }
        Ok(fetched)
    }
}
