//! Render pass objects, in both spellings, and dynamic rendering.

use super::dependencies::masks;
use super::map;
use crate::format::{
    Area, AttachmentInfo, AttachmentReference, AttachmentRole as Role, DependencyInfo, RawHandle, RenderPassInfo,
    RenderingAttachment, RenderingCall, SubpassInfo,
};
use crate::raw::{find, slice};
use ash::vk::{self, Handle as _};
use std::ffi::c_void;

const DEPTH: u32 = vk::ImageAspectFlags::DEPTH.as_raw();
const STENCIL: u32 = vk::ImageAspectFlags::STENCIL.as_raw();

/// The references that both spellings of a subpass have. `$convert` takes one of them and its role.
macro_rules! references {
    ($subpass:expr, $convert:expr) => {{
        let (subpass, colors) = ($subpass, $subpass.color_attachment_count);
        let inputs =
            slice(subpass.p_input_attachments, subpass.input_attachment_count).iter().map(|it| (it, Role::Input));
        inputs
            .chain(slice(subpass.p_color_attachments, colors).iter().zip((0..).map(Role::Color)))
            .chain(slice(subpass.p_resolve_attachments, colors).iter().map(|it| (it, Role::Resolve)))
            .chain(subpass.p_depth_stencil_attachment.as_ref().map(|it| (it, Role::DepthStencil(DEPTH | STENCIL))))
            .map(|(reference, role)| $convert(reference, role))
    }};
}

/// An attachment in either spelling, with any separate layouts of its stencil aspect.
macro_rules! attachment {
    ($it:expr, $stencil:expr) => {{
        let stencil: Option<&vk::AttachmentDescriptionStencilLayout> = $stencil;
        let (first, last) = ($it.initial_layout, $it.final_layout);
        AttachmentInfo {
            load: [$it.load_op.as_raw(), $it.stencil_load_op.as_raw()],
            store: [$it.store_op.as_raw(), $it.stencil_store_op.as_raw()],
            initial_layout: [first.as_raw(), stencil.map_or(first, |it| it.stencil_initial_layout).as_raw()],
            final_layout: [last.as_raw(), stencil.map_or(last, |it| it.stencil_final_layout).as_raw()],
        }
    }};
}

fn reference(it: &vk::AttachmentReference, role: Role) -> AttachmentReference {
    AttachmentReference { attachment: it.attachment, role, layout: [it.layout.as_raw(); 2] }
}

/// The chain of an unused reference is left alone.
unsafe fn reference2(it: &vk::AttachmentReference2, role: Role) -> AttachmentReference {
    let stencil =
        (it.attachment != vk::ATTACHMENT_UNUSED).then(|| find::<vk::AttachmentReferenceStencilLayout>(it.p_next));
    let stencil = stencil.flatten().map_or(it.layout, |stencil| stencil.stencil_layout);
    AttachmentReference { attachment: it.attachment, role, layout: [it.layout.as_raw(), stencil.as_raw()] }
}

/// A fragment density map is named once, in the render pass's chain, for all subpasses.
unsafe fn subpass(chain: *const c_void, view_mask: u32, own: impl Iterator<Item = AttachmentReference>) -> SubpassInfo {
    let density = find::<vk::RenderPassFragmentDensityMapCreateInfoEXT>(chain);
    let density = density.map(|it| reference(&it.fragment_density_map_attachment, Role::FragmentDensity));
    let references = own.chain(density).filter(|it| it.attachment != vk::ATTACHMENT_UNUSED).collect();
    SubpassInfo { view_mask, references }
}

pub unsafe fn render_pass(handle: RawHandle, info: &vk::RenderPassCreateInfo) -> RenderPassInfo {
    let multiview = find::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
    let mut view_masks = multiview.map_or(&[][..], |it| slice(it.p_view_masks, it.subpass_count)).iter().copied();
    RenderPassInfo {
        handle,
        attachments: map(info.p_attachments, info.attachment_count, |it| attachment!(it, None)),
        subpasses: map(info.p_subpasses, info.subpass_count, |it| {
            subpass(info.p_next, view_masks.next().unwrap_or(0), references!(it, reference))
        }),
        dependencies: map(info.p_dependencies, info.dependency_count, |it| DependencyInfo {
            src_subpass: it.src_subpass,
            dst_subpass: it.dst_subpass,
            masks: masks!(it),
        }),
    }
}

pub unsafe fn render_pass2(handle: RawHandle, info: &vk::RenderPassCreateInfo2) -> RenderPassInfo {
    RenderPassInfo {
        handle,
        attachments: map(info.p_attachments, info.attachment_count, |it| attachment!(it, find(it.p_next))),
        subpasses: map(info.p_subpasses, info.subpass_count, |it| {
            subpass(info.p_next, it.view_mask, references!(it, reference2).chain(chained_references(it.p_next)))
        }),
        dependencies: map(info.p_dependencies, info.dependency_count, |it| DependencyInfo {
            src_subpass: it.src_subpass,
            dst_subpass: it.dst_subpass,
            masks: find::<vk::MemoryBarrier2>(it.p_next).map_or(masks!(it), |barrier| masks!(barrier)),
        }),
    }
}

unsafe fn chained_references(chain: *const c_void) -> impl Iterator<Item = AttachmentReference> {
    let resolve = find::<vk::SubpassDescriptionDepthStencilResolve>(chain).and_then(|it| {
        let aspect = |mode: vk::ResolveModeFlags, aspect| if mode.is_empty() { 0 } else { aspect };
        let aspects = aspect(it.depth_resolve_mode, DEPTH) | aspect(it.stencil_resolve_mode, STENCIL);
        Some(reference2(it.p_depth_stencil_resolve_attachment.as_ref()?, Role::DepthStencilResolve(aspects)))
    });
    let rate = find::<vk::FragmentShadingRateAttachmentInfoKHR>(chain);
    let rate = rate.and_then(|it| Some(reference2(it.p_fragment_shading_rate_attachment.as_ref()?, Role::ShadingRate)));
    resolve.into_iter().chain(rate)
}

/// A device group may have an area for each device instead. The result then holds them all.
pub unsafe fn area(chain: *const c_void, stated: vk::Rect2D) -> Area {
    let group = find::<vk::DeviceGroupRenderPassBeginInfo>(chain);
    let areas = group.map_or(&[][..], |it| slice(it.p_device_render_areas, it.device_render_area_count));
    let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
    for area in if areas.is_empty() { std::slice::from_ref(&stated) } else { areas } {
        for (axis, (offset, size)) in
            [(area.offset.x, area.extent.width), (area.offset.y, area.extent.height)].into_iter().enumerate()
        {
            low[axis] = low[axis].min(offset.max(0) as u32);
            high[axis] = high[axis].max(size.saturating_add(offset.max(0) as u32));
        }
    }
    Area { offset: low, extent: [high[0] - low[0], high[1] - low[1]] }
}

pub unsafe fn rendering(info: &vk::RenderingInfo) -> RenderingCall {
    use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};
    let mut attachments = Vec::new();
    let mut add = |role, view: vk::ImageView, layout: vk::ImageLayout, load: Load, store: Store| {
        let (view, layout, load, store) = (view.as_raw(), layout.as_raw(), load.as_raw(), store.as_raw());
        attachments.extend((view != 0).then_some(RenderingAttachment { role, view, layout, load, store }));
    };
    let colors = slice(info.p_color_attachments, info.color_attachment_count).iter().zip(0..);
    let colors = colors.map(|(it, place)| (it, Role::Color(place), Role::Resolve));
    let tested = [(info.p_depth_attachment, DEPTH), (info.p_stencil_attachment, STENCIL)].into_iter();
    let tested = tested
        .filter_map(|(it, aspect)| Some((it.as_ref()?, Role::DepthStencil(aspect), Role::DepthStencilResolve(aspect))));
    for (it, role, resolve) in colors.chain(tested).filter(|(it, ..)| !it.image_view.is_null()) {
        add(role, it.image_view, it.image_layout, it.load_op, it.store_op);
        if !it.resolve_mode.is_empty() {
            add(resolve, it.resolve_image_view, it.resolve_image_layout, Load::DONT_CARE, Store::STORE);
        }
    }
    if let Some(it) = find::<vk::RenderingFragmentShadingRateAttachmentInfoKHR>(info.p_next) {
        add(Role::ShadingRate, it.image_view, it.image_layout, Load::NONE_KHR, Store::NONE);
    }
    if let Some(it) = find::<vk::RenderingFragmentDensityMapAttachmentInfoEXT>(info.p_next) {
        add(Role::FragmentDensity, it.image_view, it.image_layout, Load::NONE_KHR, Store::NONE);
    }
    let area = area(info.p_next, info.render_area);
    RenderingCall { flags: info.flags.as_raw(), area, layers: info.layer_count, view_mask: info.view_mask, attachments }
}
