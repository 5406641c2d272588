//! Graphcore's Poplar: the compute sets in its reports, and the device that a test gets.

mod device;
mod sets;

pub(crate) use device::Ipudev;
pub(crate) use sets::Ipusets;
