//! The copies and layout transitions that the host makes itself.

use crate::convert::images::{self, copied_boxes, in_layout, texels};
use crate::convert::map;
use crate::device::Device;
use crate::format::{BufferImageRegion, Record, TransferCall};
use crate::hook::Hook;
use crate::raw::slice;
use ash::vk::{self, Handle};

/// The regions of a copy to or from host memory.
macro_rules! memory_regions {
    ($info:expr) => {
        map($info.p_regions, $info.region_count, |it| BufferImageRegion {
            offset: 0,
            row_length: it.memory_row_length,
            image_height: it.memory_image_height,
            texels: texels(it.image_subresource, it.image_offset, it.image_extent),
        })
    };
}

pub static HOOKS: &[&Hook] = &[
    succeeded!(
        PFN_vkTransitionImageLayoutEXT | vkTransitionImageLayout,
        |device, count: u32, transitions: *const vk::HostImageLayoutTransitionInfoEXT| {
            let stack = device.stack();
            for it in slice(transitions, count) {
                let (image, range) = (it.image.as_raw(), images::range(&it.subresource_range));
                let (old_layout, new_layout) = (it.old_layout.as_raw(), it.new_layout.as_raw());
                device.write(Record::HostTransition { image, range, old_layout, new_layout, stack });
            }
        }
    ),
    succeeded!(
        PFN_vkCopyMemoryToImageEXT | vkCopyMemoryToImage,
        |device, info: *const vk::CopyMemoryToImageInfoEXT| {
            let image = in_layout((*info).dst_image, (*info).dst_image_layout);
            copied(device, TransferCall::CopyBufferToImage { buffer: 0, image, regions: memory_regions!(*info) });
        }
    ),
    succeeded!(
        PFN_vkCopyImageToMemoryEXT | vkCopyImageToMemory,
        |device, info: *const vk::CopyImageToMemoryInfoEXT| {
            let image = in_layout((*info).src_image, (*info).src_image_layout);
            copied(device, TransferCall::CopyImageToBuffer { buffer: 0, image, regions: memory_regions!(*info) });
        }
    ),
    succeeded!(PFN_vkCopyImageToImageEXT | vkCopyImageToImage, |device, info: *const vk::CopyImageToImageInfoEXT| {
        let info = &*info;
        let (src, dst) =
            (in_layout(info.src_image, info.src_image_layout), in_layout(info.dst_image, info.dst_image_layout));
        copied(device, TransferCall::CopyImage { src, dst, regions: copied_boxes!(info.p_regions, info.region_count) });
    }),
];

fn copied(device: &Device, transfer: TransferCall) {
    device.write(Record::HostCopy { transfer, stack: device.stack() });
}
