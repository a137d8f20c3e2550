//! Draws, dispatches, transfers, timestamps and labels.

use ash::vk::{self, Buffer, Image, ImageLayout};
use serde_json::{Value, json};

use super::{log, subresources};
use crate::{
    config::CONFIG,
    driver,
    names::{label, name},
    raw::slice,
    record,
};

hooks! {
    PFN_vkBeginCommandBuffer => begin,
    PFN_vkCmdBeginDebugUtilsLabelEXT => begin_label,
    PFN_vkCmdInsertDebugUtilsLabelEXT => insert_label,
    PFN_vkCmdEndDebugUtilsLabelEXT => end_label,

    PFN_vkCmdDraw => logged!(fp_v1_0.cmd_draw(vertices: u32, instances: u32, first: u32, first_instance: u32)
        as "draw" {"vertices": vertices, "instances": instances}),
    PFN_vkCmdDrawIndexed => logged!(
        fp_v1_0.cmd_draw_indexed(indices: u32, instances: u32, first: u32, offset: i32, first_instance: u32)
        as "draw_indexed" {"indices": indices, "instances": instances}),
    PFN_vkCmdDrawIndirect => logged!(fp_v1_0.cmd_draw_indirect(from: Buffer, offset: u64, draws: u32, stride: u32)
        as "draw_indirect" {"resource": name(from), "offset": offset, "draws": draws}),
    PFN_vkCmdDrawIndexedIndirect => logged!(
        fp_v1_0.cmd_draw_indexed_indirect(from: Buffer, offset: u64, draws: u32, stride: u32)
        as "draw_indexed_indirect" {"resource": name(from), "offset": offset, "draws": draws}),
    PFN_vkCmdDispatch => dispatch,
    PFN_vkCmdDispatchIndirect => logged!(fp_v1_0.cmd_dispatch_indirect(from: Buffer, offset: u64)
        as "dispatch_indirect" {"resource": name(from), "offset": offset}),
    PFN_vkCmdBindVertexBuffers => logged!(
        fp_v1_0.cmd_bind_vertex_buffers(first: u32, count: u32, buffers: *const Buffer, offsets: *const u64)
        as "bind_vertex_buffers" {"resources": names(slice(buffers, count)), "offsets": slice(offsets, count)}),
    PFN_vkCmdBindVertexBuffers2 => logged!(
        fp_v1_3.cmd_bind_vertex_buffers2(
            first: u32, count: u32, buffers: *const Buffer, offsets: *const u64, sizes: *const u64, strides: *const u64)
        as "bind_vertex_buffers" {"resources": names(slice(buffers, count)), "offsets": slice(offsets, count)}),

    PFN_vkCmdClearColorImage => logged!(
        fp_v1_0.cmd_clear_color_image(image: Image, layout: ImageLayout, colour: *const vk::ClearColorValue,
            count: u32, ranges: *const vk::ImageSubresourceRange)
        as "clear_image" {"resource": name(image), "layout": layout.as_raw(),
            "ranges": slice(ranges, count).iter().map(subresources).collect::<Value>()}),
    PFN_vkCmdClearAttachments => logged!(
        fp_v1_0.cmd_clear_attachments(
            count: u32, attachments: *const vk::ClearAttachment, rect_count: u32, rects: *const vk::ClearRect)
        as "clear_attachments" {"count": count}),
    PFN_vkCmdFillBuffer => logged!(fp_v1_0.cmd_fill_buffer(to: Buffer, offset: u64, size: u64, data: u32)
        as "fill_buffer" {"resource": name(to), "offset": offset, "size": size, "data": data}),
    PFN_vkCmdUpdateBuffer => logged!(
        fp_v1_0.cmd_update_buffer(to: Buffer, offset: u64, size: u64, data: *const std::ffi::c_void)
        as "update_buffer" {"resource": name(to), "offset": offset, "size": size}),
    PFN_vkCmdCopyBuffer => logged!(
        fp_v1_0.cmd_copy_buffer(src: Buffer, dst: Buffer, count: u32, regions: *const vk::BufferCopy)
        as "copy_buffer" {"src": name(src), "dst": name(dst)}),
    PFN_vkCmdCopyBufferToImage => logged!(
        fp_v1_0.cmd_copy_buffer_to_image(
            src: Buffer, dst: Image, layout: ImageLayout, count: u32, regions: *const vk::BufferImageCopy)
        as "copy_buffer_to_image" {"src": name(src), "dst": name(dst)}),
    PFN_vkCmdCopyImageToBuffer => logged!(
        fp_v1_0.cmd_copy_image_to_buffer(
            src: Image, layout: ImageLayout, dst: Buffer, count: u32, regions: *const vk::BufferImageCopy)
        as "copy_image_to_buffer" {"src": name(src), "dst": name(dst)}),
    PFN_vkCmdCopyImage => logged!(
        fp_v1_0.cmd_copy_image(src: Image, src_layout: ImageLayout, dst: Image, dst_layout: ImageLayout,
            count: u32, regions: *const vk::ImageCopy)
        as "copy_image" {"src": name(src), "dst": name(dst)}),
    PFN_vkCmdBlitImage => logged!(
        fp_v1_0.cmd_blit_image(src: Image, src_layout: ImageLayout, dst: Image, dst_layout: ImageLayout,
            count: u32, regions: *const vk::ImageBlit, filter: vk::Filter)
        as "blit_image" {"src": name(src), "dst": name(dst)}),

    PFN_vkCmdWriteTimestamp => logged!(
        fp_v1_0.cmd_write_timestamp(stage: vk::PipelineStageFlags, pool: vk::QueryPool, query: u32)
        as "timestamp" {"api": "legacy", "stage": stage.as_raw(), "pool": name(pool), "query": query}),
    PFN_vkCmdWriteTimestamp2 => logged!(
        fp_v1_3.cmd_write_timestamp2(stage: vk::PipelineStageFlags2, pool: vk::QueryPool, query: u32)
        as "timestamp" {"api": "sync2", "stage": stage.as_raw(), "pool": name(pool), "query": query}),
}

fn names(buffers: &[Buffer]) -> Value {
    buffers.iter().map(|&buffer| name(buffer)).collect()
}

unsafe extern "system" fn begin(buffer: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo) -> vk::Result {
    super::clear(buffer);
    (driver::device().fp_v1_0().begin_command_buffer)(buffer, info)
}

unsafe extern "system" fn begin_label(buffer: vk::CommandBuffer, info: *const vk::DebugUtilsLabelEXT) {
    log(buffer, "begin_label", || label(info));
}

unsafe extern "system" fn insert_label(buffer: vk::CommandBuffer, info: *const vk::DebugUtilsLabelEXT) {
    log(buffer, "insert_label", || label(info));
}

unsafe extern "system" fn end_label(buffer: vk::CommandBuffer) {
    log(buffer, "end_label", || Value::Null);
}

unsafe extern "system" fn dispatch(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    log(buffer, "dispatch", || json!({"groups": [x, y, z]}));
    if !record::strikes(&CONFIG.dispatch_dropped) {
        driver::device().cmd_dispatch(buffer, x, y, z);
    }
}
