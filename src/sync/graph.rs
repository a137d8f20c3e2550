//! What the planner is told about a frame: its resources, and each pass's queue and usages.

use super::masks::Scope;
use super::plan::{
    PassLabel, QueueId, Range, Region, Resource, ResourceId, ResourceKey, ResourceKind, Semaphore, SemaphoreId,
    SemaphoreKind,
};
use super::usage::Usage;
use index_vec::IndexVec;

/// A frame's resources and passes, with no synchronization yet.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub resources: IndexVec<ResourceId, Tracked>,
    /// In the order of declaration, which defines what each pass must see.
    pub tasks: Vec<Task>,
    /// The tasks' indices in the order in which to record them, which breaks no dependency. Without it, the
    /// strategy's `schedule` decides.
    pub order: Option<Vec<usize>>,
}

/// A resource, with the grain at which it is tracked.
#[derive(Clone, Debug)]
pub struct Tracked {
    pub key: ResourceKey,
    pub resource: Resource,
    /// A buffer is made of this many equal parts, and a use covers whole parts. Images go by mip and layer.
    pub buffer_parts: u32,
}

/// A pass as the planner sees it.
#[derive(Clone, Debug)]
pub struct Task {
    pub label: PassLabel,
    pub queue: QueueId,
    pub uses: Vec<(Region, Usage)>,
    /// Writes to memory outside the graph, which the host reads once the frame is complete.
    pub writes_for_host: Scope,
    /// The next frame will not have this pass, so nothing is prepared for it.
    pub once: bool,
    /// The pass's pipeline cannot be used in a render pass object.
    pub needs_dynamic_rendering: bool,
    pub bottleneck: Bottleneck,
    /// The time that it takes alone, where that is known.
    pub cost_ms: Option<f64>,
    /// It only ends the frame for the lab, and is no pass of the user's to reorder.
    pub stays_last: bool,
}

/// What a pass keeps busy, which decides what can run beside it. A thin pass has too few threads to fill the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    DispatchArithmetic,
    DispatchBandwidth,
    ThinDispatch,
    DrawArithmetic,
    DrawBandwidth,
    Fill,
    Vertices,
    ThinDraw,
    Copy,
}

/// The semaphore that a swapchain signals once it has handed out an image.
pub const IMAGE_ACQUIRED: SemaphoreId = SemaphoreId::from_raw_unchecked(0);
/// The semaphore that presentation waits for.
pub const IMAGE_DRAWN: SemaphoreId = SemaphoreId::from_raw_unchecked(1);
/// A graph has one swapchain at most.
pub const SWAPCHAIN: ResourceKind = ResourceKind::Swapchain { acquired: IMAGE_ACQUIRED, presented: IMAGE_DRAWN };

impl Graph {
    /// The semaphores that every plan of this graph begins with: the swapchain's, if there is one.
    pub fn swapchain_semaphores(&self) -> IndexVec<SemaphoreId, Semaphore> {
        let presents = self.resources.iter().any(|tracked| tracked.resource.kind == SWAPCHAIN);
        let kind = SemaphoreKind::Binary { copies: None };
        let names = (0..).zip(["image acquired", "image drawn"]).filter(|_| presents);
        names.map(|(identity, name)| Semaphore { name: name.into(), identity, kind }).collect()
    }
}

impl Task {
    /// A pass that uses nothing yet.
    pub fn new(label: PassLabel, queue: QueueId) -> Self {
        Self {
            label,
            queue,
            uses: Vec::new(),
            writes_for_host: Scope::NONE,
            once: false,
            needs_dynamic_rendering: false,
            bottleneck: Bottleneck::Copy,
            cost_ms: None,
            stays_last: false,
        }
    }
}

impl Tracked {
    pub fn subresource_count(&self) -> usize {
        match self.resource.kind {
            ResourceKind::Buffer { .. } => self.buffer_parts as usize,
            ResourceKind::Image { mips, layers, .. } => (mips * layers) as usize,
            ResourceKind::Swapchain { .. } => 1,
        }
    }

    /// The smallest tracked pieces that `range` covers, each with its index.
    pub fn subresources(&self, range: Range) -> Vec<(usize, Range)> {
        match (range, self.resource.kind.whole()) {
            (Range::Bytes { offset, size }, Range::Bytes { size: whole, .. }) => {
                let part = whole / u64::from(self.buffer_parts);
                let piece = |index: u64| (index as usize, Range::Bytes { offset: index * part, size: part });
                (offset / part..(offset + size).div_ceil(part)).map(piece).collect()
            }
            (
                Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
                Range::Image { layer_count: layers, .. },
            ) => (base_mip..base_mip + mip_count)
                .flat_map(|mip| (base_layer..base_layer + layer_count).map(move |layer| (mip, layer)))
                .map(|(base_mip, base_layer)| {
                    let range = Range::Image { base_mip, mip_count: 1, base_layer, layer_count: 1, aspects };
                    ((base_mip * layers + base_layer) as usize, range)
                })
                .collect(),
            _ => unreachable!("a range of the wrong kind for {}", self.resource.name),
        }
    }
}
