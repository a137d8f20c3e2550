//! What leads to a part of a buffer or an image: views, acceleration structures and device addresses.

use super::resources::{ResourcePart, ResourceTable};
use crate::recording::format::{RawHandle, Record};
use ash::vk::{ImageViewType, ObjectType};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Those of one device, by their handles.
#[derive(Default)]
pub struct Views {
    pub of_images: FxHashMap<RawHandle, ResourcePart>,
    pub of_buffers: FxHashMap<RawHandle, ResourcePart>,
    pub structures: FxHashMap<RawHandle, ResourcePart>,
    /// The bottom-level structures whose builds may still be running. Any top-level one may refer to them.
    pub fresh_structures: RefCell<Vec<ResourcePart>>,
    /// Each buffer whose address has been asked for, and the other way round.
    by_address: BTreeMap<u64, RawHandle>,
    addresses: FxHashMap<RawHandle, u64>,
}

impl Views {
    pub fn note(&mut self, resources: &ResourceTable, record: &Record) {
        let bytes = |buffer, offset, size| resources.buffer(buffer)?.bytes(offset, size);
        match *record {
            Record::ImageView { handle, image, view_type, range } => {
                let target = resources.image(image).and_then(|(key, shape)| {
                    let is_volume = ImageViewType::from_raw(view_type) == ImageViewType::TYPE_3D;
                    Some(ResourcePart {
                        key,
                        range: if is_volume { shape.subresources(range) } else { shape.slices(range) }?,
                    })
                });
                self.of_images.extend(target.map(|target| (handle, target)));
            }
            Record::BufferView { handle, buffer, offset, size } => {
                self.of_buffers.extend(bytes(buffer, offset, size).map(|target| (handle, target)))
            }
            Record::AccelerationStructure { handle, buffer, offset, size } => {
                self.structures.extend(bytes(buffer, offset, size).map(|target| (handle, target)))
            }
            Record::BufferAddress { buffer, address } => {
                self.by_address.insert(address, buffer);
                self.addresses.insert(buffer, address);
            }
            Record::Destroy { kind, handle } => match ObjectType::from_raw(kind) {
                ObjectType::IMAGE_VIEW => drop(self.of_images.remove(&handle)),
                ObjectType::BUFFER_VIEW => drop(self.of_buffers.remove(&handle)),
                ObjectType::ACCELERATION_STRUCTURE_KHR => drop(self.structures.remove(&handle)),
                ObjectType::BUFFER => {
                    let own = self.addresses.remove(&handle).filter(|it| self.by_address.get(it) == Some(&handle));
                    own.inspect(|address| _ = self.by_address.remove(address));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// The bytes at an address, as far as they lie in one buffer.
    pub fn at_address(&self, resources: &ResourceTable, address: u64, size: u64) -> Option<ResourcePart> {
        /// Buffers that alias each other may begin within the one that is meant.
        const NEIGHBOURS: usize = 8;
        let mut below = self.by_address.range(..=address).rev().take(NEIGHBOURS);
        below.find_map(|(start, &buffer)| resources.buffer(buffer)?.bytes(address - start, size))
    }
}
