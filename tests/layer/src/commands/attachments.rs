//! What is remembered of views, framebuffers and render passes, to describe the commands that use them.

use ash::vk::{self, Handle};
use serde_json::{Value, json};

use crate::{
    names::{details, name},
    raw::{find, slice},
    record::merge,
};

pub fn view(info: &vk::ImageViewCreateInfo) -> Value {
    json!({"image": info.image.as_raw(), "range": super::subresources(&info.subresource_range)})
}

/// The image behind a view, by the name that it has now, and the view's range.
fn viewed(view: vk::ImageView) -> Value {
    let mut view = details(view);
    let image = vk::Image::from_raw(view["image"].as_u64().unwrap_or_default());
    merge(json!({"resource": name(image)}), view["range"].take())
}

pub unsafe fn framebuffer(info: &vk::FramebufferCreateInfo) -> Value {
    let imageless = info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
    let count = if imageless { 0 } else { info.attachment_count };
    slice(info.p_attachments, count).iter().map(|view| view.as_raw()).collect()
}

macro_rules! masks {
    ($it:expr) => {
        json!({
            "src_stage": $it.src_stage_mask.as_raw(), "src_access": $it.src_access_mask.as_raw(),
            "dst_stage": $it.dst_stage_mask.as_raw(), "dst_access": $it.dst_access_mask.as_raw(),
        })
    };
}

/// Both versions of the create info spell their fields alike but share no type.
macro_rules! render_pass {
    ($info:ident, $api:literal, $masks:expr) => {{
        let attachments = slice($info.p_attachments, $info.attachment_count).iter().map(|it| {
            json!({
                "load_op": it.load_op.as_raw(), "store_op": it.store_op.as_raw(),
                "initial_layout": it.initial_layout.as_raw(), "final_layout": it.final_layout.as_raw(),
            })
        });
        let dependencies = slice($info.p_dependencies, $info.dependency_count).iter().map(|it| {
            let flags = it.dependency_flags.as_raw();
            merge(json!({"src_subpass": it.src_subpass, "dst_subpass": it.dst_subpass, "flags": flags}), $masks(it))
        });
        let (attachments, dependencies): (Value, Value) = (attachments.collect(), dependencies.collect());
        json!({"api": $api, "attachments": attachments, "dependencies": dependencies})
    }};
}

pub unsafe fn render_pass(info: &vk::RenderPassCreateInfo) -> Value {
    render_pass!(info, "legacy", |it: &vk::SubpassDependency| masks!(it))
}

pub unsafe fn render_pass2(info: &vk::RenderPassCreateInfo2) -> Value {
    render_pass!(info, "sync2", |it: &vk::SubpassDependency2| match find::<vk::MemoryBarrier2>(it.p_next) {
        Some(barrier) => merge(masks!(barrier), json!({"chained": true})),
        None => masks!(it),
    })
}

/// A render pass with the images that it is begun on.
pub unsafe fn begun(info: &vk::RenderPassBeginInfo) -> Value {
    let views: Vec<_> = match find::<vk::RenderPassAttachmentBeginInfo>(info.p_next) {
        Some(imageless) => slice(imageless.p_attachments, imageless.attachment_count).to_vec(),
        None => {
            let handles: Vec<u64> = serde_json::from_value(details(info.framebuffer)).unwrap_or_default();
            handles.into_iter().map(vk::ImageView::from_raw).collect()
        }
    };
    let mut pass = details(info.render_pass);
    for (attachment, view) in pass["attachments"].as_array_mut().into_iter().flatten().zip(views) {
        *attachment = merge(viewed(view), attachment.take());
    }
    merge(json!({"render_pass": name(info.render_pass)}), pass)
}

/// The attachments of dynamic rendering: colour, then depth, then stencil.
pub unsafe fn dynamic(info: &vk::RenderingInfo) -> Value {
    let colours = slice(info.p_color_attachments, info.color_attachment_count);
    let all = colours.iter().chain(info.p_depth_attachment.as_ref()).chain(info.p_stencil_attachment.as_ref());
    all.map(|it| {
        let (load_op, store_op, layout) = (it.load_op.as_raw(), it.store_op.as_raw(), it.image_layout.as_raw());
        merge(viewed(it.image_view), json!({"load_op": load_op, "store_op": store_op, "layout": layout}))
    })
    .collect()
}
