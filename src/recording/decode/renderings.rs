//! Render pass objects and dynamic rendering: their attachments, and what draws do to those.

use super::barriers::scopes;
use super::batch::{BatchBuilder, Touch};
use super::resources::ResourcePart;
use super::shapes::ImageGeometry;
use super::views::Views;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{Area, AttachmentRole, RawHandle, Record, RenderPassInfo, RenderingCall, StackId};
use crate::sync::checker::{Unseen, is_read_only};
use crate::sync::masks::{Accesses, Aspects, DEPTH_TESTS, Layout, Scope, Stages};
use crate::sync::plan::{Attachment, Command, LoadOp, Range, Reach, Rect, Rendering, StoreOp, SubpassDependency};
use ash::vk::{self, AttachmentLoadOp, AttachmentStoreOp, ObjectType, RenderingFlags};
use rustc_hash::FxHashMap;
use std::ops;

/// The render pass objects and framebuffers of one device.
#[derive(Default)]
pub struct RenderPassTable {
    render_passes: FxHashMap<RawHandle, RenderPassInfo>,
    /// Each one's views and layers.
    framebuffers: FxHashMap<RawHandle, (Vec<RawHandle>, u32)>,
}

/// The render pass instance that has begun.
pub struct OpenRendering {
    /// What each subpass has attached.
    subpasses: Vec<Vec<Attached>>,
    current: usize,
    stack: StackId,
    /// A later rendering resumes it.
    pub is_suspending: bool,
}

/// One aspect of an attachment, or both, in one subpass.
#[derive(Clone, Copy)]
struct Attached {
    role: AttachmentRole,
    target: ResourcePart,
    layout: Layout,
    rect: Option<Rect>,
}

/// What a draw or a clear does to the attachments.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct AttachmentWork {
    /// A bit for each colour attachment.
    pub colors: u32,
    pub tested: Aspects,
    pub written: Aspects,
}

impl RenderPassTable {
    pub fn note(&mut self, record: &Record) {
        match *record {
            Record::RenderPass(ref info) => drop(self.render_passes.insert(info.handle, info.clone())),
            Record::Framebuffer { handle, ref views, layers } => {
                drop(self.framebuffers.insert(handle, (views.clone(), layers)))
            }
            Record::Destroy { kind, handle } => match ObjectType::from_raw(kind) {
                ObjectType::RENDER_PASS => drop(self.render_passes.remove(&handle)),
                ObjectType::FRAMEBUFFER => drop(self.framebuffers.remove(&handle)),
                _ => {}
            },
            _ => {}
        }
    }

    /// `imageless` are the views that the call gives.
    pub fn begin(
        &self,
        batch: &mut BatchBuilder,
        views: &Views,
        [render_pass, framebuffer]: [RawHandle; 2],
        imageless: &[RawHandle],
        area: Area,
        stack: StackId,
    ) -> OpenRendering {
        let unknown = (RenderPassInfo::default(), (Vec::new(), 1));
        let found = batch.known(self.render_passes.get(&render_pass).zip(self.framebuffers.get(&framebuffer)));
        let (info, (own_views, layers)) = found.unwrap_or((&unknown.0, &unknown.1));
        let view_mask = info.subpasses.iter().fold(0, |all, subpass| all | subpass.view_mask);
        let mut builder = RenderingBuilder::new(batch, area, *layers, view_mask, info.subpasses.len());
        for (index, (stated, view)) in
            info.attachments.iter().zip(if own_views.is_empty() { imageless } else { own_views }).enumerate()
        {
            let Some((view, aspects)) = builder.view(views, *view) else { continue };
            let references = info
                .subpasses
                .iter()
                .enumerate()
                .flat_map(|(subpass, it)| it.references.iter().map(move |it| (subpass, it)));
            let references: Vec<_> =
                references.filter(|(_, reference)| reference.attachment as usize == index).collect();
            // Colour or depth, and then stencil.
            for (side, aspects) in [aspects & !Aspects::STENCIL, aspects & Aspects::STENCIL].into_iter().enumerate() {
                let roles =
                    references.iter().map(|(subpass, it)| (*subpass, it.role, Layout::from_raw(it.layout[side])));
                let ends = [stated.initial_layout[side], stated.final_layout[side]].map(Layout::from_raw);
                builder.attach(
                    view,
                    aspects,
                    [stated.load[side], stated.store[side]],
                    ends,
                    &roles.collect::<Vec<_>>(),
                );
            }
        }
        let subpass = |number: u32| (number != vk::SUBPASS_EXTERNAL).then_some(number as usize);
        let dependencies = info.dependencies.iter().map(|stated| {
            let [src, dst] = scopes(stated.masks);
            SubpassDependency {
                src_subpass: subpass(stated.src_subpass),
                dst_subpass: subpass(stated.dst_subpass),
                src,
                dst,
            }
        });
        let exist = |it: &SubpassDependency| {
            [it.src_subpass, it.dst_subpass].iter().flatten().all(|&it| it < info.subpasses.len())
        };
        builder.finish("vkCmdBeginRenderPass", Some(dependencies.filter(exist).collect()), stack)
    }
}

/// A render pass instance that is about to begin.
struct RenderingBuilder<'a, 'b> {
    batch: &'a mut BatchBuilder<'b>,
    area: Area,
    /// The layers of each view that are drawn to.
    layers: Vec<ops::Range<u32>>,
    attachments: Vec<Attachment>,
    subpasses: Vec<Vec<Attached>>,
}

impl<'a, 'b> RenderingBuilder<'a, 'b> {
    fn new(batch: &'a mut BatchBuilder<'b>, area: Area, layers: u32, view_mask: u32, subpasses: usize) -> Self {
        let views: Vec<_> = (0..u32::BITS).filter(|view| view_mask >> view & 1 != 0).collect();
        let runs = views.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len() as u32);
        let layers = runs.chain((view_mask == 0).then_some(0..layers.max(1))).collect();
        Self { batch, area, layers, attachments: Vec::new(), subpasses: vec![Vec::new(); subpasses.max(1)] }
    }

    /// An attachment has every aspect of its format, whichever its view names.
    fn view(&mut self, views: &Views, handle: RawHandle) -> Option<(ResourcePart, Aspects)> {
        let view =
            views.of_images.get(&handle).and_then(|&it| Some((it, self.batch.resources.get(it.key)?.shape?.aspects)));
        self.batch.known(view)
    }

    /// `roles` are what each subpass has it for, and in which layout.
    fn attach(
        &mut self,
        view: ResourcePart,
        aspects: Aspects,
        [load, store]: [i32; 2],
        [initial_layout, final_layout]: [Layout; 2],
        roles: &[(usize, AttachmentRole, Layout)],
    ) -> Option<()> {
        let shape = self.batch.resources.get(view.key)?.shape.filter(|_| !aspects.is_empty())?;
        let Range::Image { base_mip, base_layer, layer_count, .. } = view.range else { return None };
        let changes_layout =
            roles.iter().map(|role| role.2).chain([final_layout]).any(|layout| layout != initial_layout);
        let drawn = self.layers.iter().filter(|run| run.start < layer_count);
        let mut runs: Vec<_> = drawn.map(|run| base_layer + run.start..base_layer + run.end.min(layer_count)).collect();
        if changes_layout && shape.is_volume() && !shape.has_sliced_layouts {
            runs = vec![0..shape.whole().layer_count(); 1];
        }
        for run in runs {
            let range =
                Range::Image { base_mip, mip_count: 1, base_layer: run.start, layer_count: run.len() as u32, aspects };
            self.attach_layers(
                ResourcePart { range, ..view },
                shape,
                [load, store],
                [initial_layout, final_layout],
                roles,
            );
        }
        Some(())
    }

    fn attach_layers(
        &mut self,
        target: ResourcePart,
        shape: ImageGeometry,
        [load, store]: [i32; 2],
        [initial_layout, final_layout]: [Layout; 2],
        roles: &[(usize, AttachmentRole, Layout)],
    ) -> Option<()> {
        let aspects = target.range.aspects();
        let (rect, mut layouts) = (shape.rect(target.range, self.area), vec![None; self.subpasses.len()]);
        for &(subpass, role, layout) in roles {
            layouts[subpass] = Some(layout);
            self.subpasses[subpass].push(Attached { role, target, layout, rect });
        }
        let (mut load, mut store) = (load_op(load), store_op(store));
        let mut is_depth_resolve = false;
        match roles.first().map(|role| role.1) {
            Some(AttachmentRole::Color(_) | AttachmentRole::DepthStencil(_) | AttachmentRole::Input) => {}
            Some(AttachmentRole::Resolve) => load = LoadOp::DontCare,
            Some(AttachmentRole::DepthStencilResolve(resolved)) if resolved & aspects.as_raw() != 0 => {
                (load, is_depth_resolve) = (LoadOp::DontCare, true)
            }
            // No subpass draws to it, so only its layout matters.
            role => {
                (load, store) = (LoadOp::None, StoreOp::None);
                layouts[0] = layouts[0].or(role.is_none().then_some(final_layout));
                if matches!(role, Some(AttachmentRole::ShadingRate | AttachmentRole::FragmentDensity)) {
                    self.batch.model.coverage.name_opaque("a render pass object's shading rate or density");
                    self.batch.miss(Unseen::Anything, BlindSpot::OpaqueCommands);
                }
            }
        }
        let region = self.batch.region(target)?;
        let attachment =
            Attachment { region, rect, load, store, initial_layout, layouts, final_layout, is_depth_resolve };
        match self.attachments.last_mut() {
            Some(last) if is_other_aspect(last, &attachment) => {
                last.region.range = with_aspects(region.range, shape.aspects)
            }
            _ => self.attachments.push(attachment),
        }
        Some(())
    }

    fn finish(self, function: &str, dependencies: Option<Vec<SubpassDependency>>, stack: StackId) -> OpenRendering {
        let Self { batch, attachments, subpasses, .. } = self;
        batch.push(
            Command::BeginRendering(Rendering { name: batch.name(function, None), attachments, dependencies }),
            stack,
        );
        OpenRendering { subpasses, current: 0, stack, is_suspending: false }
    }
}

fn with_aspects(mut range: Range, wanted: Aspects) -> Range {
    if let Range::Image { aspects, .. } = &mut range {
        *aspects = wanted;
    }
    range
}

/// Whether `stencil` does to the stencil aspect just what `depth` does to the depth.
fn is_other_aspect(depth: &Attachment, stencil: &Attachment) -> bool {
    let mut like = stencil.clone();
    like.region.range = with_aspects(like.region.range, Aspects::DEPTH);
    stencil.region.range.aspects() == Aspects::STENCIL && like == *depth
}

fn load_op(raw: i32) -> LoadOp {
    match AttachmentLoadOp::from_raw(raw) {
        AttachmentLoadOp::LOAD => LoadOp::Load,
        AttachmentLoadOp::CLEAR => LoadOp::Clear,
        AttachmentLoadOp::DONT_CARE => LoadOp::DontCare,
        _ => LoadOp::None,
    }
}

fn store_op(raw: i32) -> StoreOp {
    match AttachmentStoreOp::from_raw(raw) {
        AttachmentStoreOp::STORE => StoreOp::Store,
        AttachmentStoreOp::DONT_CARE => StoreOp::DontCare,
        _ => StoreOp::None,
    }
}

impl OpenRendering {
    pub fn begin_dynamic(batch: &mut BatchBuilder, views: &Views, call: &RenderingCall, stack: StackId) -> Self {
        let mut builder = RenderingBuilder::new(batch, call.area, call.layers, call.view_mask, 1);
        let mut read_by_device = Vec::new();
        for stated in &call.attachments {
            let (Some((view, mut aspects)), layout) =
                (builder.view(views, stated.view), Layout::from_raw(stated.layout))
            else {
                continue;
            };
            let scope = match stated.role {
                AttachmentRole::ShadingRate => Scope::new(
                    Stages::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
                    Accesses::FRAGMENT_SHADING_RATE_ATTACHMENT_READ_KHR,
                ),
                AttachmentRole::FragmentDensity => {
                    Scope::new(Stages::FRAGMENT_DENSITY_PROCESS_EXT, Accesses::FRAGMENT_DENSITY_MAP_READ_EXT)
                }
                role => {
                    if let AttachmentRole::DepthStencil(meant) | AttachmentRole::DepthStencilResolve(meant) = role {
                        aspects &= Aspects::from_raw(meant);
                    }
                    builder.attach(view, aspects, [stated.load, stated.store], [layout; 2], &[(0, role, layout)]);
                    continue;
                }
            };
            read_by_device.push(Touch { layout, ..Touch::read(view, scope, Reach::Part { footprint: None }) });
        }
        let mut rendering = builder.finish("vkCmdBeginRendering", None, stack);
        if !read_by_device.is_empty() {
            read_by_device.into_iter().for_each(|touch| batch.touch(touch));
            batch.end_pass("vkCmdBeginRendering", None, stack);
        }
        rendering.resume(call);
        rendering
    }

    pub fn resume(&mut self, call: &RenderingCall) {
        self.is_suspending = RenderingFlags::from_raw(call.flags).contains(RenderingFlags::SUSPENDING);
    }

    pub fn next_subpass(&mut self, batch: &mut BatchBuilder) {
        if self.current + 1 < self.subpasses.len() {
            self.resolve_depth(batch);
            self.current += 1;
            batch.push(Command::NextSubpass, 0);
        }
    }

    pub fn end(mut self, batch: &mut BatchBuilder) {
        (self.current..self.subpasses.len()).for_each(|_| self.next_subpass(batch));
        self.resolve_depth(batch);
        batch.push(Command::EndRendering, 0);
    }

    /// A depth or stencil resolve reads its source as if that were a colour attachment.
    fn resolve_depth(&self, batch: &mut BatchBuilder) {
        let attached = &self.subpasses[self.current];
        if attached.iter().any(|it| matches!(it.role, AttachmentRole::DepthStencilResolve(1..))) {
            let scope = Scope::new(Stages::COLOR_ATTACHMENT_OUTPUT, Accesses::COLOR_ATTACHMENT_READ);
            for it in attached.iter().filter(|it| matches!(it.role, AttachmentRole::DepthStencil(_))) {
                batch.touch(Touch { layout: it.layout, rect: it.rect, ..Touch::read(it.target, scope, Reach::All) });
            }
            batch.end_pass("the depth resolve", None, self.stack);
        }
    }

    /// Whether a draw may read, as an input attachment, what another has drawn in this very subpass.
    pub fn has_feedback(&self, input: ResourcePart) -> bool {
        let is_drawn_to =
            |it: &&Attached| matches!(it.role, AttachmentRole::Color(_) | AttachmentRole::DepthStencil(_));
        self.subpasses[self.current].iter().filter(is_drawn_to).any(|attached| attached.target.key == input.key)
    }

    pub fn touch(&self, batch: &mut BatchBuilder, work: AttachmentWork) {
        for &Attached { role, target, layout, rect } in &self.subpasses[self.current] {
            let aspects = target.range.aspects();
            let (scope, writes) = match role {
                AttachmentRole::Color(place) if work.colors.checked_shr(place).is_some_and(|rest| rest & 1 != 0) => {
                    (Scope::new(Stages::COLOR_ATTACHMENT_OUTPUT, Accesses::COLOR_ATTACHMENT_WRITE), true)
                }
                AttachmentRole::DepthStencil(_) if (work.tested | work.written).intersects(aspects) => {
                    let writes = work.written.intersects(aspects) && !is_read_only(layout, aspects);
                    let read = if work.tested.intersects(aspects) {
                        Accesses::DEPTH_STENCIL_ATTACHMENT_READ
                    } else {
                        Accesses::NONE
                    };
                    (
                        Scope::new(
                            DEPTH_TESTS,
                            if writes { read | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE } else { read },
                        ),
                        writes,
                    )
                }
                _ => continue,
            };
            batch.touch(Touch { layout, rect, writes, ..Touch::read(target, scope, Reach::All) });
        }
    }
}
