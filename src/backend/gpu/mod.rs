//! The GPU back end. A batch's photos go up once, as bytes. Each stage then resamples squares of
//! them, runs its network and tests its threshold on the device, and the host waits once for the
//! cells that passed. For P, the squares are tiles of the pyramid's levels.

mod list;
mod loaded;
mod network;
mod photos;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use self::list::Spares;
use self::loaded::Loaded;
use self::network::{DeviceNetwork, Tensors};
use self::photos::Photos;
use crate::array::{Commands, Device, Kernel};
use crate::model::Stage;
use crate::{Model, Pixels, Result};

/// Each of a batch's two tensors. More inputs than fit take turns in them.
const TENSOR_BYTES: usize = 64 << 20;
/// A model's input is at least 8 pixels square, and a pixel is four floats.
const SMALLEST_INPUT_BYTES: usize = 8 * 8 * 16;
const PAGE_BYTES: usize = 256 << 20;

/// Opening an adapter is slow, so detectors share them.
static DEVICES: Mutex<Vec<(String, Device)>> = Mutex::new(Vec::new());

struct Kernels {
    halve: Kernel,
    sample: Kernel,
    convolve: Kernel,
    pool: Kernel,
    heads: Kernel,
}

pub(crate) struct Gpu {
    pub device: Device,
    model: Model,
    kernels: Kernels,
    networks: Vec<DeviceNetwork>,
    page_bytes: usize,
    tensor_bytes: usize,
    /// From batches that have ended.
    idle: Mutex<Vec<Tensors>>,
    spares: Spares,
}

impl Kernels {
    fn new(device: &Device) -> Self {
        Self {
            halve: device.kernel(include_str!("halve.wgsl")),
            sample: device.kernel(include_str!("sample.wgsl")),
            convolve: device.kernel(include_str!("convolve.wgsl")),
            pool: device.kernel(include_str!("pool.wgsl")),
            heads: device.kernel(include_str!("heads.wgsl")),
        }
    }
}

impl Gpu {
    pub fn new(model: &Model, adapter: &str) -> Result<Self> {
        let mut devices = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
        devices.retain(|(_, device)| device.check().is_ok());
        let known =
            devices.iter().find(|(name, _)| name == adapter).map(|(_, device)| device.clone());
        let device = match known {
            Some(device) => device,
            None => {
                let device = Device::named(adapter)?;
                devices.push((adapter.to_owned(), device.clone()));
                device
            }
        };
        Self::on(device, model)
    }

    fn on(device: Device, model: &Model) -> Result<Self> {
        let networks =
            Stage::ALL.iter().map(|&stage| DeviceNetwork::new(model.network(stage), &device));
        let largest = device.largest_buffer() as usize / 64 * 64;
        let gpu = Self {
            networks: networks.collect::<Result<_>>()?,
            kernels: Kernels::new(&device),
            model: model.clone(),
            page_bytes: PAGE_BYTES.min(largest),
            tensor_bytes: TENSOR_BYTES.min(largest),
            idle: Mutex::default(),
            spares: Spares::default(),
            device,
        };
        gpu.device.check()?;
        Ok(gpu)
    }

    pub fn load(&self, photos: &[Pixels]) -> Result<Loaded<'_>> {
        let mut commands = Commands::new(&self.device);
        let photos =
            Photos::upload(photos, self.page_bytes, &self.device, &self.kernels, &mut commands)?;
        Ok(Loaded { gpu: self, photos, commands: RefCell::new(commands) })
    }

    fn with_tensors<T>(&self, work: impl FnOnce(&mut Tensors) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let blank = || self.device.zeros(&[self.tensor_bytes / 4]);
        let places = || self.device.zeros(&[self.tensor_bytes / SMALLEST_INPUT_BYTES, 4]);
        let spare = idle().pop();
        let mut tensors = match spare {
            Some(tensors) => tensors,
            None => Tensors { current: blank()?, spare: blank()?, places: places()? },
        };
        let result = work(&mut tensors);
        idle().push(tensors);
        result
    }
}
