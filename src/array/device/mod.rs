//! A GPU of any maker, through wgpu, and arrays that live on it.

mod array;
mod commands;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use array::{DeviceArray, DeviceOperand};

pub(crate) use commands::{Commands, Kernel, Traffic, read_mapped};

use super::{ArrayError, Result};

/// What every kernel starts with.
const PRELUDE: &str = include_str!("prelude.wgsl");
/// Kernels count elements in 32 bits, with a sign.
const MOST_BYTES: u64 = 1 << 30;

/// A GPU. It is cheap to clone, and its clones are the same device.
///
/// ```no_run
/// use mtcnn::array::{Array, BinaryOp, Device};
///
/// let device = Device::new()?;
/// let a = device.upload(&Array::from(vec![1.0, -2.0, 3.0]))?;
/// let b = a.maximum(0.0)?.apply(BinaryOp::Multiply, &a)?;
/// assert_eq!(b.download()?.to_vec(), [1.0, 0.0, 9.0]);
/// # Ok::<(), mtcnn::array::ArrayError>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    is_software: bool,
    largest_buffer: u64,
    /// The first fault. After one, no result can be trusted.
    failure: Arc<OnceLock<String>>,
    strided: OnceLock<Kernel>,
}

impl Device {
    /// The best adapter: a card of its own, then one in the processor, and last one in software.
    pub fn new() -> Result<Self> {
        Self::named("")
    }

    /// The best adapter that has this in its name, in any case; or given a number, that one of
    /// them all, from 0.
    pub fn named(name: &str) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::Cpu => 2,
            _ => 1,
        });
        let names: Vec<String> = adapters.iter().map(name_of).collect();
        let by_number = name.parse().ok().filter(|&number| number < names.len());
        let by_name =
            || names.iter().position(|own| own.to_lowercase().contains(&name.to_lowercase()));
        let Some(number) = by_number.or_else(by_name) else {
            return Err(ArrayError::NoDevice { wanted: name.to_owned(), found: names });
        };
        Self::open(&adapters[number])
    }

    fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let limits = adapter.limits();
        let largest_buffer =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(MOST_BYTES);
        let wanted = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::MAPPABLE_PRIMARY_BUFFERS,
            required_limits: limits,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|cause| ArrayError::DeviceFailed { reason: cause.to_string() })?;
        let failure: Arc<OnceLock<String>> = Arc::default();
        let on_error = failure.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        let on_loss = failure.clone();
        device.set_device_lost_callback(move |_, reason| {
            drop(on_loss.set(format!("it was lost. {reason}")))
        });
        Ok(Self(Arc::new(Shared {
            device,
            queue,
            name: name_of(adapter),
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
            largest_buffer,
            failure,
            strided: OnceLock::new(),
        })))
    }

    /// The adapter's name, and the interface that reaches it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether it is only the processor, playing a GPU.
    pub fn is_software(&self) -> bool {
        self.0.is_software
    }

    /// In bytes.
    pub(crate) fn largest_buffer(&self) -> u64 {
        self.0.largest_buffer
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.0.failure.get() {
            Some(reason) => Err(ArrayError::DeviceFailed { reason: reason.trim().to_owned() }),
            None => Ok(()),
        }
    }

    /// As a driver's reset would.
    pub(crate) fn lose(&self) {
        self.0.device.destroy();
        let _ = self.0.device.poll(wgpu::PollType::wait_indefinitely());
    }

    pub(crate) fn kernel(&self, source: &str) -> Kernel {
        let device = &self.0.device;
        let source = wgpu::ShaderSource::Wgsl(format!("{PRELUDE}{source}").into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        Kernel(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    /// Of zeros, for kernels to read and write.
    pub(crate) fn buffer(&self, bytes: u64) -> Result<wgpu::Buffer> {
        use wgpu::BufferUsages as Usage;
        self.allocate(bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// For kernels to write, and the host to read.
    pub(crate) fn buffer_on_host(&self, bytes: u64) -> Result<wgpu::Buffer> {
        use wgpu::BufferUsages as Usage;
        self.allocate(bytes, Usage::STORAGE | Usage::MAP_READ | Usage::COPY_DST)
    }

    pub(crate) fn buffer_of<T: bytemuck::Pod>(&self, values: &[T]) -> Result<wgpu::Buffer> {
        let buffer = self.buffer(size_of_val(values) as u64)?;
        self.write(&buffer, 0, bytemuck::cast_slice(values));
        Ok(buffer)
    }

    /// Both the offset and the length are multiples of four.
    pub(crate) fn write(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        self.0.queue.write_buffer(buffer, offset, bytes);
    }

    fn allocate(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        /// A kernel's binding must have room for its largest element.
        const GRAIN: u64 = 64;
        self.check()?;
        let too_much = ArrayError::OutOfDeviceMemory { bytes };
        let size = bytes
            .max(1)
            .checked_next_multiple_of(GRAIN)
            .filter(|&size| size <= self.0.largest_buffer);
        let wanted = wgpu::BufferDescriptor {
            label: None,
            size: size.ok_or(too_much.clone())?,
            usage,
            mapped_at_creation: false,
        };
        let scope = self.0.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.0.device.create_buffer(&wanted);
        if pollster::block_on(scope.pop()).is_some() { Err(too_much) } else { Ok(buffer) }
    }
}

fn name_of(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    format!("{}, on {:?}", info.name, info.backend)
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.0.name).finish()
    }
}
