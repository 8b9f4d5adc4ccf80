//! Work that is recorded, and then handed to the device all at once.

use std::ops::AddAssign;
use std::sync::mpsc;

use super::{ArrayError, Device, Result};

/// As in `prelude.wgsl`.
const GROUP: usize = 64;
const MOST_GROUPS_IN_A_ROW: usize = 32768;

/// Its first binding is its parameters, and its buffers follow.
pub(crate) struct Kernel(pub(super) wgpu::ComputePipeline);

/// What passed between the host and the device.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Traffic {
    pub dispatches: u64,
    pub waits: u64,
    pub bytes_up: u64,
    pub bytes_down: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.dispatches += other.dispatches;
        self.waits += other.waits;
        self.bytes_up += other.bytes_up;
        self.bytes_down += other.bytes_down;
    }
}

pub(crate) struct Commands<'a> {
    device: &'a Device,
    encoder: wgpu::CommandEncoder,
    pub traffic: Traffic,
}

impl<'a> Commands<'a> {
    pub fn new(device: &'a Device) -> Self {
        let encoder = device.0.device.create_command_encoder(&Default::default());
        Self { device, encoder, traffic: Traffic::default() }
    }

    pub fn upload(&mut self, words: &[u32]) -> Result<wgpu::Buffer> {
        self.traffic.bytes_up += size_of_val(words) as u64;
        self.device.buffer_of(words)
    }

    /// Some more threads than `threads` may run.
    pub fn dispatch(
        &mut self,
        kernel: &Kernel,
        parameters: &[u32],
        buffers: &[&wgpu::Buffer],
        threads: usize,
    ) -> Result<()> {
        if threads == 0 {
            return Ok(());
        }
        let parameters = self.upload(parameters)?;
        let all = [&parameters].into_iter().chain(buffers.iter().copied());
        let entries = (0..).zip(all).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let bindings = self.device.0.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &kernel.0.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        let groups = threads.div_ceil(GROUP);
        let rows = groups.div_ceil(MOST_GROUPS_IN_A_ROW);
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&kernel.0);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(groups.div_ceil(rows) as u32, rows as u32, 1);
        self.traffic.dispatches += 1;
        Ok(())
    }

    /// From the start of one buffer to the start of the other.
    pub fn copy(&mut self, source: &wgpu::Buffer, target: &wgpu::Buffer, words: usize) {
        self.encoder.copy_buffer_to_buffer(source, 0, target, 0, 4 * words as u64);
    }

    /// Starts what is recorded, and does not wait for it.
    pub fn submit(&mut self) -> Result<Option<wgpu::SubmissionIndex>> {
        let fresh = self.device.0.device.create_command_encoder(&Default::default());
        let recorded = std::mem::replace(&mut self.encoder, fresh).finish();
        let submission = self.device.0.queue.submit([recorded]);
        self.device.check()?;
        Ok(submission)
    }

    /// Starts what is recorded, and waits once. These buffers on the host can then be read.
    pub fn wait_and_map(&mut self, buffers: &[&wgpu::Buffer]) -> Result<()> {
        let submission_index = self.submit()?;
        let (sender, outcomes) = mpsc::channel();
        for buffer in buffers {
            let sender = sender.clone();
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        }
        drop(sender);
        self.traffic.waits += 1;
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        let waited = self.device.0.device.poll(wait);
        self.device.check()?;
        waited.map_err(failed)?;
        outcomes.iter().try_for_each(|outcome| outcome.map_err(failed))
    }

    /// Starts what is recorded, waits once, and returns so many words from the buffer's start.
    pub fn read(&mut self, buffer: &wgpu::Buffer, words: usize) -> Result<Vec<u32>> {
        let copy = self.device.buffer_on_host(4 * words as u64)?;
        self.copy(buffer, &copy, words);
        self.wait_and_map(&[&copy])?;
        read_mapped(&copy, words)
    }
}

/// So many words from the start of a buffer that [`Commands::wait_and_map`] has mapped.
pub(crate) fn read_mapped(buffer: &wgpu::Buffer, words: usize) -> Result<Vec<u32>> {
    let bytes = buffer.get_mapped_range(..).map_err(failed)?;
    Ok(bytes[..4 * words].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn failed(cause: impl ToString) -> ArrayError {
    ArrayError::DeviceFailed { reason: cause.to_string() }
}
