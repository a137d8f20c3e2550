//! Copies, clears, blits and resolves. The members of a region have the same names in both spellings.

use crate::convert::images::{self, copied_boxes, in_layout, texels, texels_between};
use crate::convert::map;
use crate::device::Calls;
use crate::format::{BufferImageRegion, CommandCall, TransferCall};
use crate::hook::Hook;
use ash::vk::{self, Buffer, Handle, Image, ImageLayout as Layout};
use std::ffi::c_void;

macro_rules! copied_bytes {
    ($regions:expr, $count:expr) => {
        map($regions, $count, |it| [it.src_offset, it.dst_offset, it.size])
    };
}

macro_rules! buffer_image_regions {
    ($regions:expr, $count:expr) => {
        map($regions, $count, |it| BufferImageRegion {
            offset: it.buffer_offset,
            row_length: it.buffer_row_length,
            image_height: it.buffer_image_height,
            texels: texels(it.image_subresource, it.image_offset, it.image_extent),
        })
    };
}

macro_rules! blitted_boxes {
    ($regions:expr, $count:expr) => {
        map($regions, $count, |it| {
            [texels_between(it.src_subresource, it.src_offsets), texels_between(it.dst_subresource, it.dst_offsets)]
        })
    };
}

/// The second spelling of a command from one image to another.
macro_rules! between_images {
    ($($spelling:ident)|+, $info:ty, $variant:ident, $boxes:ident) => {
        command!($($spelling)|+, |calls, info: *const $info| {
            let info = &*info;
            let src = in_layout(info.src_image, info.src_image_layout);
            let dst = in_layout(info.dst_image, info.dst_image_layout);
            transfer(calls, TransferCall::$variant { src, dst, regions: $boxes!(info.p_regions, info.region_count) });
        })
    };
}

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdCopyBuffer, |calls, src: Buffer, dst: Buffer, count: u32, regions: *const vk::BufferCopy| {
        let regions = copied_bytes!(regions, count);
        transfer(calls, TransferCall::CopyBuffer { src: src.as_raw(), dst: dst.as_raw(), regions });
    }),
    command!(PFN_vkCmdCopyBuffer2 | vkCmdCopyBuffer2KHR, |calls, info: *const vk::CopyBufferInfo2| {
        let info = &*info;
        let (src, dst) = (info.src_buffer.as_raw(), info.dst_buffer.as_raw());
        transfer(
            calls,
            TransferCall::CopyBuffer { src, dst, regions: copied_bytes!(info.p_regions, info.region_count) },
        );
    }),
    command!(
        PFN_vkCmdCopyBufferToImage,
        |calls, buffer: Buffer, image: Image, layout: Layout, count: u32, regions: *const vk::BufferImageCopy| {
            let (image, regions) = (in_layout(image, layout), buffer_image_regions!(regions, count));
            transfer(calls, TransferCall::CopyBufferToImage { buffer: buffer.as_raw(), image, regions });
        }
    ),
    command!(
        PFN_vkCmdCopyBufferToImage2 | vkCmdCopyBufferToImage2KHR,
        |calls, info: *const vk::CopyBufferToImageInfo2| {
            let info = &*info;
            let (buffer, image) = (info.src_buffer.as_raw(), in_layout(info.dst_image, info.dst_image_layout));
            let regions = buffer_image_regions!(info.p_regions, info.region_count);
            transfer(calls, TransferCall::CopyBufferToImage { buffer, image, regions });
        }
    ),
    command!(
        PFN_vkCmdCopyImageToBuffer,
        |calls, image: Image, layout: Layout, buffer: Buffer, count: u32, regions: *const vk::BufferImageCopy| {
            let (image, regions) = (in_layout(image, layout), buffer_image_regions!(regions, count));
            transfer(calls, TransferCall::CopyImageToBuffer { buffer: buffer.as_raw(), image, regions });
        }
    ),
    command!(
        PFN_vkCmdCopyImageToBuffer2 | vkCmdCopyImageToBuffer2KHR,
        |calls, info: *const vk::CopyImageToBufferInfo2| {
            let info = &*info;
            let (buffer, image) = (info.dst_buffer.as_raw(), in_layout(info.src_image, info.src_image_layout));
            let regions = buffer_image_regions!(info.p_regions, info.region_count);
            transfer(calls, TransferCall::CopyImageToBuffer { buffer, image, regions });
        }
    ),
    command!(PFN_vkCmdCopyImage, |calls,
                                  src: Image,
                                  src_layout: Layout,
                                  dst: Image,
                                  dst_layout: Layout,
                                  count: u32,
                                  regions: *const vk::ImageCopy| {
        let (src, dst) = (in_layout(src, src_layout), in_layout(dst, dst_layout));
        transfer(calls, TransferCall::CopyImage { src, dst, regions: copied_boxes!(regions, count) });
    }),
    command!(PFN_vkCmdBlitImage, |calls,
                                  src: Image,
                                  src_layout: Layout,
                                  dst: Image,
                                  dst_layout: Layout,
                                  count: u32,
                                  regions: *const vk::ImageBlit,
                                  _filter: vk::Filter| {
        let (src, dst) = (in_layout(src, src_layout), in_layout(dst, dst_layout));
        transfer(calls, TransferCall::BlitImage { src, dst, regions: blitted_boxes!(regions, count) });
    }),
    command!(PFN_vkCmdResolveImage, |calls,
                                     src: Image,
                                     src_layout: Layout,
                                     dst: Image,
                                     dst_layout: Layout,
                                     count: u32,
                                     regions: *const vk::ImageResolve| {
        let (src, dst) = (in_layout(src, src_layout), in_layout(dst, dst_layout));
        transfer(calls, TransferCall::ResolveImage { src, dst, regions: copied_boxes!(regions, count) });
    }),
    between_images!(PFN_vkCmdCopyImage2 | vkCmdCopyImage2KHR, vk::CopyImageInfo2, CopyImage, copied_boxes),
    between_images!(PFN_vkCmdBlitImage2 | vkCmdBlitImage2KHR, vk::BlitImageInfo2, BlitImage, blitted_boxes),
    between_images!(PFN_vkCmdResolveImage2 | vkCmdResolveImage2KHR, vk::ResolveImageInfo2, ResolveImage, copied_boxes),
    command!(PFN_vkCmdFillBuffer, |calls, buffer: Buffer, offset: u64, size: u64, _value: u32| {
        transfer(calls, TransferCall::FillBuffer { buffer: buffer.as_raw(), offset, size });
    }),
    command!(PFN_vkCmdUpdateBuffer, |calls, buffer: Buffer, offset: u64, size: u64, _data: *const c_void| {
        transfer(calls, TransferCall::UpdateBuffer { buffer: buffer.as_raw(), offset, size });
    }),
    command!(
        PFN_vkCmdClearColorImage,
        |calls,
         image: Image,
         layout: Layout,
         _value: *const vk::ClearColorValue,
         count: u32,
         ranges: *const vk::ImageSubresourceRange| {
            clear(calls, image, layout, ranges, count);
        }
    ),
    command!(
        PFN_vkCmdClearDepthStencilImage,
        |calls,
         image: Image,
         layout: Layout,
         _value: *const vk::ClearDepthStencilValue,
         count: u32,
         ranges: *const vk::ImageSubresourceRange| {
            clear(calls, image, layout, ranges, count);
        }
    ),
    command!(PFN_vkCmdCopyQueryPoolResults, |calls,
                                             _pool: vk::QueryPool,
                                             _first: u32,
                                             queries: u32,
                                             buffer: Buffer,
                                             offset: u64,
                                             stride: u64,
                                             flags: vk::QueryResultFlags| {
        let (buffer, flags) = (buffer.as_raw(), flags.as_raw());
        transfer(calls, TransferCall::CopyQueryResults { buffer, offset, stride, queries, flags });
    }),
];

unsafe fn transfer(calls: Calls, transfer: TransferCall) {
    calls.push(CommandCall::Transfer { transfer, stack: calls.stack() });
}

unsafe fn clear(calls: Calls, image: Image, layout: Layout, ranges: *const vk::ImageSubresourceRange, count: u32) {
    let ranges = map(ranges, count, images::range);
    transfer(calls, TransferCall::ClearImage { image: in_layout(image, layout), ranges });
}
