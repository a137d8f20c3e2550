//! What a frame is made of, and the means for passes to declare it.

use super::handles::{Buffer, DeclaredUse, Image, OfEither, ResourceHandle};
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Description, Format, ImageShape, MemoryLocation, Shape};
use crate::gpu::stamps::Stamp;
use crate::gpu::work::{ARGUMENTS, Binding, Instrumentation, Job, Raster, Work};
use crate::settings::{Settings, Uploads};
use crate::sync::graph::{Graph, SWAPCHAIN, Task, Tracked};
use crate::sync::masks::{Aspects, Scope};
use crate::sync::model::{FrameModel, FrameSchedule, MOST_MODELLED, ordering};
use crate::sync::plan::{
    Key, Label, PassKey, PassLabel, QueueId, Region, Resource, ResourceId, ResourceKey, ResourceKind, ResourceLabel,
    Sharing,
};
use crate::sync::strategy::{COMPUTE, GRAPHICS, Schedule};
use crate::sync::usage::{Load, Usage};
use ash::vk::ImageUsageFlags;
use index_vec::IndexVec;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub const HDR: Format = Format::R16G16B16A16_SFLOAT;
pub const LDR: Format = Format::R8G8B8A8_UNORM;

/// The resources and passes that have been declared so far.
#[derive(Clone)]
pub struct Frame {
    pub settings: Settings,
    pub device: Capabilities,
    pub resources: IndexVec<ResourceId, DeclaredResource>,
    pub jobs: Vec<Job>,
    /// The passes that can go to the second queue, whether or not they do now.
    pub movable: HashSet<PassKey>,
    /// The passes that the setting `order` names, in its order.
    pub named_order: Option<Vec<PassKey>>,
    /// The resources that a pass so far has cleared.
    cleared: HashSet<ResourceId>,
}

/// A buffer or an image, as the frame asks for it.
#[derive(Clone, PartialEq)]
pub struct DeclaredResource {
    pub key: ResourceKey,
    pub description: Description,
    pub parts: u32,
    pub origin: Origin,
}

/// Where a resource's contents come from.
#[derive(Clone, PartialEq)]
pub enum Origin {
    /// Passes give it its contents.
    Passes,
    Pixels(Pixels),
    /// It begins with this stamp until passes write it. In the host's memory, it begins with that of every tag.
    Stamped(Stamp),
    Swapchain,
}

/// Pixels are replaced and never changed, so their address tells them apart.
#[derive(Clone)]
pub struct Pixels(pub Arc<egui::ColorImage>);

impl PartialEq for Pixels {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Frame {
    pub fn new(settings: &Settings, device: &Capabilities) -> Self {
        Self {
            settings: settings.clone(),
            device: device.clone(),
            resources: IndexVec::new(),
            jobs: Vec::new(),
            movable: HashSet::new(),
            named_order: None,
            cleared: HashSet::new(),
        }
    }

    /// A buffer in the device's memory.
    pub fn buffer(&mut self, label: impl Into<ResourceLabel>, size: u64) -> Buffer {
        self.buffer_in(MemoryLocation::Device, label, size)
    }

    pub fn buffer_in(&mut self, location: MemoryLocation, label: impl Into<ResourceLabel>, size: u64) -> Buffer {
        self.resource(label.into(), Shape::Buffer { size, location })
    }

    /// An image of the scene's size.
    pub fn image(&mut self, label: impl Into<ResourceLabel>, format: Format) -> Image {
        self.shaped_image(label, ImageShape::plain(self.settings.size, format))
    }

    pub fn shaped_image(&mut self, label: impl Into<ResourceLabel>, shape: ImageShape) -> Image {
        self.resource(label.into(), Shape::Image(shape))
    }

    /// The format of the image in which a scene's light adds up.
    pub fn light_format(&self) -> Format {
        if self.settings.hdr { HDR } else { LDR }
    }

    fn resource<Kind>(&mut self, ResourceLabel { key, name }: ResourceLabel, shape: Shape) -> ResourceHandle<Kind> {
        let description = Description::single(name, shape);
        let resource = self.resources.push(DeclaredResource { key, description, parts: 1, origin: Origin::Passes });
        ResourceHandle::new(self.region(resource))
    }

    pub fn whole(&self, resource: ResourceId) -> ResourceHandle<OfEither> {
        ResourceHandle::new(self.region(resource))
    }

    pub(super) fn region(&self, resource: ResourceId) -> Region {
        Region { resource, frames_ago: 0, range: self.resources[resource].kind(&self.device).whole() }
    }

    pub fn declared<Kind>(&mut self, handle: ResourceHandle<Kind>) -> &mut DeclaredResource {
        &mut self.resources[handle.id()]
    }

    pub fn pass(&mut self, label: impl Into<PassLabel>, work: Work) -> PassBuilder<'_> {
        let task = Task::new(label.into(), GRAPHICS);
        self.jobs.push(Job {
            task,
            work,
            bindings: Vec::new(),
            defines: Vec::new(),
            arguments: [0; ARGUMENTS],
            instrumentation: Instrumentation::default(),
            copies: Vec::new(),
            indirect_offset: 0,
        });
        PassBuilder(self)
    }

    /// A dispatch of one invocation for each pixel of `size`, rounded up to whole workgroups.
    pub fn per_pixel(&mut self, label: impl Into<PassLabel>, shader: &'static str, size: [u32; 2]) -> PassBuilder<'_> {
        self.pass(label, Work::PerPixel { shader, size })
    }

    pub fn full_screen(&mut self, label: impl Into<PassLabel>, fragment: &'static str) -> PassBuilder<'_> {
        self.pass(label, Work::Draw { raster: Raster::triangles("full_screen.vert", fragment), vertices: Some([3, 1]) })
    }

    /// What the planner needs to know. `identity` tells the memory behind each resource.
    pub fn graph(&self, identity: impl Fn(ResourceId) -> u64) -> Graph {
        let tracked = |(index, declared): (ResourceId, &DeclaredResource)| {
            let Description { name, sharing, copies, .. } = declared.description.clone();
            let resource =
                Resource { sharing, copies, ..Resource::new(name, identity(index), declared.kind(&self.device)) };
            Tracked { key: declared.key.clone(), resource, buffer_parts: declared.parts }
        };
        let tasks = self.jobs.iter().map(|job| job.task.clone()).collect();
        let graph = Graph { resources: self.resources.iter_enumerated().map(tracked).collect(), tasks, order: None };
        Graph { order: self.order_of(&graph), ..graph }
    }

    /// The order that the settings spell out, or else the one that the passes' costs call for.
    fn order_of(&self, graph: &Graph) -> Option<Vec<usize>> {
        let model = || FrameModel::new(graph, &self.device.queues);
        if let Some(named) = &self.named_order {
            let indices: HashMap<_, _> = graph.tasks.iter().map(|task| &task.label.key).zip(0..).collect();
            let named: Vec<_> = named.iter().map(|key| indices[key]).collect();
            return Some(ordering::starting_with(&model(), &named));
        }
        let is_modelled = graph.tasks.len() <= MOST_MODELLED && graph.tasks.iter().any(|task| task.cost_ms.is_some());
        (is_modelled && self.settings.schedule == Schedule::Overlap).then(|| {
            ordering::for_overlap(&model(), &FrameSchedule::as_declared(graph, self.settings.frames_in_flight))
        })
    }

    pub fn descriptions(&self) -> IndexVec<ResourceId, Description> {
        self.resources.iter().map(|declared| declared.description.clone()).collect()
    }

    /// With `uploads=transfer`, gives the transfer queue every copy that it may make.
    pub fn move_copies_to_transfer_queue(&mut self) {
        let Some(queue) = self.device.transfer_queue().filter(|_| self.settings.uploads == Uploads::Transfer) else {
            return;
        };
        for job in self.jobs.iter_mut().filter(|job| job.work == Work::Copy) {
            if job
                .task
                .uses
                .iter()
                .all(|(region, _)| self.resources[region.resource].suits_transfer_queue(&self.device))
            {
                job.task.queue = queue;
            }
        }
    }
}

impl DeclaredResource {
    pub fn label(&self) -> ResourceLabel {
        ResourceLabel { key: self.key.clone(), name: self.description.name.clone() }
    }

    pub fn is_swapchain(&self) -> bool {
        matches!(self.origin, Origin::Swapchain)
    }

    /// A CONCURRENT image is not shared with the transfer family, and depth is copied by graphics queues.
    fn suits_transfer_queue(&self, device: &Capabilities) -> bool {
        let ResourceKind::Image { aspects, implicit_transfer, .. } = self.kind(device) else { return true };
        let is_exclusive = self.description.sharing == Sharing::Exclusive;
        is_exclusive && aspects == Aspects::COLOR && (!implicit_transfer || device.implicit_with_transfer_queue)
    }

    fn kind(&self, device: &Capabilities) -> ResourceKind {
        let attachment = ImageUsageFlags::COLOR_ATTACHMENT | ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
        match (self.description.shape, &self.origin) {
            (_, Origin::Swapchain) => SWAPCHAIN,
            (Shape::Buffer { size, .. }, _) => ResourceKind::Buffer { size },
            (Shape::Image(image), _) => ResourceKind::Image {
                mips: image.mips,
                layers: image.layers,
                aspects: image.aspects(),
                implicit_transfer: device.implicit_image_transfers
                    && !image.usage.intersects(attachment)
                    && (device.implicit_with_transfer_queue || !image.meets_transfer_queue),
            },
        }
    }
}

/// Adds to the pass that was declared last.
pub struct PassBuilder<'a>(&'a mut Frame);

impl PassBuilder<'_> {
    pub fn job(&mut self) -> &mut Job {
        self.0.jobs.last_mut().expect("a builder follows a pass")
    }

    /// A use that the shaders do not name: an attachment, or a side of a copy.
    pub fn uses(mut self, (region, usage): DeclaredUse) -> Self {
        if usage.load() == Some(Load::Clear) {
            self.0.cleared.insert(region.resource);
        }
        self.job().task.uses.push((region, usage));
        self
    }

    /// A use that the shaders know as `name`. The macro `name` holds its binding, and `name_TAG` what to expect of it.
    pub fn binds(mut self, name: &str, (region, usage): DeclaredUse) -> Self {
        let used = self.job().task.uses.len();
        if !matches!(usage, Usage::IndirectArguments | Usage::VertexBuffer) {
            self.job().bindings.push(Binding { macro_name: name.into(), used });
        }
        let cleared = self.0.cleared.contains(&region.resource);
        let expected = format!("Expected({used}u, {}u, {cleared})", region.frames_ago);
        self.define(&format!("{name}_TAG"), expected).uses((region, usage))
    }

    pub fn binds_if(self, name: &str, used: Option<DeclaredUse>) -> Self {
        match used {
            Some(used) => self.binds(name, used),
            None => self,
        }
    }

    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.job().defines.push((name.into(), value.to_string()));
        self
    }

    /// These reach the shaders as `frame.arguments`.
    pub fn arguments(mut self, arguments: &[u32]) -> Self {
        self.job().arguments[..arguments.len()].copy_from_slice(arguments);
        self
    }

    /// The pass can run on the second queue, and does so if it is `chosen` and async is on.
    pub fn movable(mut self, chosen: bool) -> Self {
        let key = self.job().task.label.key.clone();
        self.0.movable.insert(key);
        let queue = if chosen && self.0.settings.use_async { COMPUTE } else { GRAPHICS };
        self.on(queue)
    }

    pub fn on(mut self, queue: QueueId) -> Self {
        self.job().task.queue = queue;
        self
    }

    /// The pass is in this frame only.
    pub fn once(mut self) -> Self {
        self.job().task.once = true;
        self
    }

    pub fn writes_for_host(mut self, scope: Scope) -> Self {
        self.job().task.writes_for_host = scope;
        self
    }
}

/// One of several passes or resources of the lab that are alike.
pub(super) fn numbered<K: From<Key> + AsRef<Key>>(name: &str, index: usize) -> Label<K> {
    Label::from(name).instance(index)
}
