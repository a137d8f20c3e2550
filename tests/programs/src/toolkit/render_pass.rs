//! Render pass objects, made through either of Vulkan's two calls.

use ash::vk::{self, AttachmentLoadOp as Load, ImageLayout as Layout};

use super::{
    commands::Commands,
    gpu::Gpu,
    resources::{Image, SIDE, WHOLE_AREA},
    scope::Scope,
};

pub const EXTERNAL: u32 = vk::SUBPASS_EXTERNAL;

/// An attachment that is stored. It starts in its image's layout.
#[derive(Clone, Copy)]
pub struct Attachment {
    pub image: Image,
    pub load: Load,
    /// The layout in every subpass.
    pub layout: Layout,
    pub final_layout: Layout,
}

impl From<Image> for Attachment {
    /// It is cleared, and keeps its layout throughout.
    fn from(image: Image) -> Self {
        Self { image, load: Load::CLEAR, layout: image.layout, final_layout: image.layout }
    }
}

/// Indices of attachments.
#[derive(Clone, Copy, Default)]
pub struct Subpass {
    pub color: u32,
    pub input: Option<u32>,
    pub resolve: Option<u32>,
}

pub const ONE_SUBPASS: &[Subpass] = &[Subpass { color: 0, input: None, resolve: None }];

#[derive(Clone, Copy, Default)]
pub struct RenderPass<'a> {
    pub attachments: &'a [Attachment],
    pub subpasses: &'a [Subpass],
    /// From a subpass and its scope, to another.
    pub dependencies: &'a [(u32, Scope, u32, Scope)],
    /// Uses vkCreateRenderPass2, with each dependency's masks in a chained VkMemoryBarrier2.
    pub version2: bool,
    pub imageless: bool,
    /// That of every subpass. It needs `version2`.
    pub view_mask: u32,
}

/// Makes the render pass from either family of structures, which have the same setters.
macro_rules! create {
    ($gpu:ident.$create:ident($pass:ident, $dependencies:ident), $info:ident, $attachment:ident, $subpass:expr,
     $reference:expr) => {{
        let attachments = Vec::from_iter($pass.attachments.iter().map(|it| {
            let description = vk::$attachment::default().format(it.image.format).samples(it.image.samples);
            description.load_op(it.load).initial_layout(it.image.layout).final_layout(it.final_layout)
        }));
        let references = Vec::from_iter(
            (0..).zip($pass.attachments).map(|(index, it)| [$reference.attachment(index).layout(it.layout)]),
        );
        let list = |index: Option<u32>| index.map_or(&[][..], |index| &references[index as usize]);
        let subpasses = Vec::from_iter($pass.subpasses.iter().map(|it| {
            let subpass = $subpass.input_attachments(list(it.input));
            let subpass = if it.resolve.is_some() { subpass.resolve_attachments(list(it.resolve)) } else { subpass };
            subpass.color_attachments(list(Some(it.color)))
        }));
        let info = vk::$info::default().attachments(&attachments).subpasses(&subpasses);
        $gpu.device.$create(&info.dependencies(&$dependencies), None)
    }};
}

impl Gpu {
    unsafe fn render_pass(&self, pass: RenderPass) -> vk::RenderPass {
        let created = if pass.version2 {
            let mut masks = Vec::from_iter(pass.dependencies.iter().map(|&(_, src, _, dst)| {
                let barrier = vk::MemoryBarrier2::default().src_stage_mask(src.0).src_access_mask(src.1);
                barrier.dst_stage_mask(dst.0).dst_access_mask(dst.1)
            }));
            let dependencies = Vec::from_iter(pass.dependencies.iter().zip(&mut masks).map(|(it, masks)| {
                vk::SubpassDependency2::default().src_subpass(it.0).dst_subpass(it.2).push_next(masks)
            }));
            create! {
                self.create_render_pass2(pass, dependencies), RenderPassCreateInfo2, AttachmentDescription2,
                vk::SubpassDescription2::default().view_mask(pass.view_mask),
                vk::AttachmentReference2::default().aspect_mask(vk::ImageAspectFlags::COLOR)
            }
        } else {
            let dependencies = Vec::from_iter(pass.dependencies.iter().map(|&(from, src, to, dst)| {
                let it = vk::SubpassDependency::default().src_subpass(from).dst_subpass(to);
                let it = it.src_stage_mask(src.legacy_stages()).src_access_mask(src.legacy_accesses());
                it.dst_stage_mask(dst.legacy_stages()).dst_access_mask(dst.legacy_accesses())
            }));
            create! {
                self.create_render_pass(pass, dependencies), RenderPassCreateInfo, AttachmentDescription,
                vk::SubpassDescription::default(), vk::AttachmentReference::default()
            }
        };
        self.keep("render pass", created, ash::Device::destroy_render_pass)
    }

    unsafe fn framebuffer(&self, pass: RenderPass, raw: vk::RenderPass, views: &[vk::ImageView]) -> vk::Framebuffer {
        let images = Vec::from_iter(pass.attachments.iter().map(|Attachment { image, .. }| {
            let info = vk::FramebufferAttachmentImageInfo::default().width(SIDE).height(SIDE).layer_count(1);
            info.usage(image.usage).view_formats(std::slice::from_ref(&image.format))
        }));
        let mut images = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&images);
        let info = vk::FramebufferCreateInfo::default().render_pass(raw).width(SIDE).height(SIDE).layers(1);
        let info = match pass.imageless {
            true => info
                .flags(vk::FramebufferCreateFlags::IMAGELESS)
                .attachment_count(views.len() as u32)
                .push_next(&mut images),
            false => info.attachments(views),
        };
        self.keep("framebuffer", self.device.create_framebuffer(&info, None), ash::Device::destroy_framebuffer)
    }
}

impl Commands<'_> {
    /// Calls `draws` in each subpass, with what a pipeline must know of it.
    pub unsafe fn render_pass(self, label: &str, pass: RenderPass, draws: impl Fn((vk::RenderPass, u32))) {
        let (_label, device, raw) = (self.label(label), &self.gpu.device, self.gpu.render_pass(pass));
        let views = Vec::from_iter(pass.attachments.iter().map(|it| it.image.view));
        let clears = vec![vk::ClearValue::default(); views.len()];
        let mut late_views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
        let info = vk::RenderPassBeginInfo::default().render_pass(raw).render_area(WHOLE_AREA).clear_values(&clears);
        let info = info.framebuffer(self.gpu.framebuffer(pass, raw, &views));
        let info = if pass.imageless { info.push_next(&mut late_views) } else { info };
        let (begin, end) = (vk::SubpassBeginInfo::default(), vk::SubpassEndInfo::default());
        for subpass in 0..pass.subpasses.len() as u32 {
            match (subpass, pass.version2) {
                (0, true) => device.cmd_begin_render_pass2(self.raw, &info, &begin),
                (0, false) => device.cmd_begin_render_pass(self.raw, &info, begin.contents),
                (_, true) => device.cmd_next_subpass2(self.raw, &begin, &end),
                (_, false) => device.cmd_next_subpass(self.raw, begin.contents),
            }
            draws((raw, subpass));
        }
        match pass.version2 {
            true => device.cmd_end_render_pass2(self.raw, &end),
            false => device.cmd_end_render_pass(self.raw),
        }
    }
}
