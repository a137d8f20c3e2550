//! The settings, declared once. The panel, `--set`, config files and JSON output all read this table.

use super::custom::CustomPass;
use super::names::NameList;
use super::resources::CustomResource;
use super::value::{Domain, SWITCH, Stored, count, one_of, stored_as_displayed};
use crate::spelling;
use crate::sync::plan::Sharing;
use crate::sync::strategy::{Api, Precision, ReleaseTime, RenderingMode, Schedule, TransferMode, WaitStage, choice};

choice!(AsyncWork { Particles, Bloom, All });
choice!(Buffering { Double, Single, Triple });
choice!(ClearMethod { LoadOp, Command });
choice!(Fetch { VertexBuffer, StorageBuffer });
choice!(Renderer { Sprites, Splat });
choice!(Scene { Particles, Deferred, None });
choice!(Timing { Frame, Passes, Off });
choice!(Uploads { Graphics, Transfer });

stored_as_displayed!(Api, AsyncWork, Buffering, ClearMethod, Fetch, Precision, ReleaseTime, Renderer, RenderingMode);
stored_as_displayed!(Scene, Schedule, Sharing, Timing, TransferMode, Uploads, WaitStage);

/// With no more than these, no counter of the splat renderer overflows in a correct frame: see `weight` in shaders/simulate.comp.
pub const MAX_PARTICLES: u32 = 1 << 30;
pub const MAX_SIM_WORK: u32 = 50_000;

/// The part of the panel, and of `synclab settings`, in which a setting is listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// The four switches that the lab is about.
    Main,
    AcrossQueues,
    WithinQueue,
    /// The lists that spell out a schedule, pass by pass. The panel can only put them back to `auto`.
    Placement,
    Workload,
    Instruments,
}

/// One setting: its key, the values that it takes, and what it does.
pub struct Declaration {
    pub key: &'static str,
    /// What the panel calls it.
    pub label: &'static str,
    pub group: Group,
    pub domain: Domain,
    /// What it changes, in Vulkan's terms.
    pub about: &'static str,
    get: fn(&Settings) -> String,
    pub(super) set: fn(&mut Settings, &str),
}

impl Declaration {
    pub fn find(key: &str) -> Result<&'static Self, String> {
        let wanted = key.trim().replace('-', "_");
        let found = DECLARATIONS.iter().find(|declared| declared.key.eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| spelling::unknown("setting", key, DECLARATIONS.iter().map(|declared| declared.key)))
    }

    pub fn get(&self, settings: &Settings) -> String {
        (self.get)(settings)
    }

    pub fn copy(&self, from: &Settings, to: &mut Settings) {
        (self.set)(to, &self.get(from));
    }
}

macro_rules! settings {
    ($($group:ident { $($(#[doc = $about:literal])+ $field:ident $key:literal $label:literal: $type:ty = $default:expr, $domain:expr;)+ })+) => {
        /// A value for every setting, which together decide the work of a frame and how it is synchronized.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $($($(#[doc = $about])+ pub $field: $type,)+)+
            /// A config file's own passes. Their keys are `pass.NAME.FIELD`.
            pub passes: Vec<CustomPass>,
            /// The buffers and images that a config file declares for them.
            pub resources: Vec<CustomResource>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($($field: $default,)+)+ passes: Vec::new(), resources: Vec::new() }
            }
        }

        pub static DECLARATIONS: &[Declaration] = &[$($(Declaration {
            key: $key,
            label: $label,
            group: Group::$group,
            domain: $domain,
            about: concat!($($about),+).trim_ascii(),
            get: |settings| settings.$field.to_text(),
            set: |settings, text| settings.$field = Stored::from_text(text),
        },)+)+];
    };
}

settings! {
    Main {
        /// Submits compute work to a second VkQueue, ordered against graphics by timeline semaphores.
        /// Off, all of it goes to the graphics queue, ordered by barriers.
        use_async "async" "Async compute": bool = true, SWITCH;
        /// The VkSharingMode of buffers that two families may use. EXCLUSIVE needs a release and an acquire barrier
        /// at each hand-over; CONCURRENT recreates the buffers and needs neither.
        sharing "sharing" "Buffer sharing": Sharing = Sharing::Exclusive, one_of::<Sharing>();
        /// The masks of every barrier: exact stages and accesses; ALL_GRAPHICS and SHADER_READ style;
        /// or ALL_COMMANDS with MEMORY_READ and MEMORY_WRITE.
        barriers "barriers" "Barrier masks": Precision = Precision::Precise, one_of::<Precision>();
        /// Splits a barrier into vkCmdSetEvent2 and vkCmdWaitEvents2 wherever other work lies between its producer and
        /// its consumer on one queue.
        events "events" "Events": bool = false, SWITCH;
    }
    AcrossQueues {
        /// Which of the scene's passes are submitted to the second queue. Bloom takes images across with it.
        async_work "async_work" "Async passes": AsyncWork = AsyncWork::Particles, one_of::<AsyncWork>();
        /// With 1, bloom reads the last frame's image, so that it can overlap this frame's raster work.
        post_latency "post_latency" "Bloom delay": u32 = 0, Domain::Choice(&["0", "1"]);
        /// The VkSharingMode of images that two families may use. CONCURRENT can cost them their compression.
        image_sharing "image_sharing" "Image sharing": Sharing = Sharing::Exclusive, one_of::<Sharing>();
        /// How many render copies of the particles take turns. With single, the draw reads the state itself, whose
        /// ownership then makes a round trip every frame.
        buffering "buffering" "Particle copies": Buffering = Buffering::Double, one_of::<Buffering>();
        /// Records a release barrier as soon as the producer ends, or in an extra submit on the owner's queue once the
        /// consumer is planned.
        release "release" "Release time": ReleaseTime = ReleaseTime::Eager, one_of::<ReleaseTime>();
        /// Ownership transfers as release and acquire behind ALL_COMMANDS waits; the same with maintenance8's real
        /// stage masks; or none where maintenance9 allows it.
        transfer "transfer" "Owner transfers": TransferMode = TransferMode::Explicit, one_of::<TransferMode>();
        /// The stageMask of semaphore waits, where the rules leave a choice. A transfer without maintenance8 leaves none.
        semaphore_wait "semaphore_wait" "Semaphore waits": WaitStage = WaitStage::Consumer, one_of::<WaitStage>();
        /// The host waits in vkWaitSemaphores for the frame this far back. What that covers needs no barrier.
        frames_in_flight "frames_in_flight" "Frames in flight": u32 = 2, Domain::Choice(&["1", "2", "3"]);
        /// Submits the lab's own copies (the font atlas, contents carried over a switch, and read-back) to a queue of a
        /// transfer-only family, and with async on a config's copy passes too; or leaves them where they are.
        uploads "uploads" "Upload queue": Uploads = Uploads::Graphics, one_of::<Uploads>();
    }
    WithinQueue {
        /// One vkCmdPipelineBarrier2 for all that is due, or one call for each resource.
        batching "batching" "Batched barriers": bool = true, SWITCH;
        /// Orders the passes so that independent work covers each async chain, and groups them behind one barrier; or
        /// keeps the listed order, with barriers before each pass.
        schedule "schedule" "Pass order": Schedule = Schedule::Overlap, one_of::<Schedule>();
        /// synchronization2's barrier, event, submit and timestamp commands, or Vulkan 1.0's, which take one pair of
        /// stage masks a call.
        api "api" "Barrier API": Api = Api::Sync2, one_of::<Api>();
        /// vkCmdBeginRendering between barriers, or VkRenderPass objects whose subpass dependencies guard the
        /// attachments and change their layouts.
        rendering "rendering" "Rendering": RenderingMode = RenderingMode::Dynamic, one_of::<RenderingMode>();
        /// Clears targets with LOAD_OP_CLEAR, or with a clear command, which is a transfer and needs barriers of its own.
        clear "clear" "Clears": ClearMethod = ClearMethod::LoadOp, one_of::<ClearMethod>();
        /// Sprites read particles as a vertex attribute (VERTEX_ATTRIBUTE_INPUT) or from a storage buffer (VERTEX_SHADER).
        fetch "fetch" "Particle fetch": Fetch = Fetch::VertexBuffer, one_of::<Fetch>();
        /// Calls vkQueueWaitIdle after every submit. If that fixes a glitch, a dependency between submits is missing.
        serialize "serialize" "Wait for idle": bool = false, SWITCH;
    }
    Placement {
        /// With async on, exactly these passes are submitted to the second queue, besides any that are pinned there.
        /// Auto follows async_work and each pass's own `async`.
        on_compute "on_compute" "On compute": NameList = NameList::AUTO, Domain::Names;
        /// With async on, these copy passes are submitted to a queue of a transfer-only family.
        on_transfer "on_transfer" "On transfer": NameList = NameList::AUTO, Domain::Names;
        /// These passes are recorded in this order, each after the unnamed ones that it needs, and then the rest as
        /// they are listed. Auto leaves the order to `schedule`.
        order "order" "Own order": NameList = NameList::AUTO, Domain::Names;
        /// Exactly these buffers and images are VK_SHARING_MODE_CONCURRENT. Auto follows sharing and image_sharing.
        concurrent "concurrent" "Shared by name": NameList = NameList::AUTO, Domain::Names;
    }
    Workload {
        /// The size of the particle buffers, the simulation's dispatch and the indirect draw.
        particles "particles" "Particles": u32 = 1_000_000, count(1, MAX_PARTICLES);
        /// The compute queue's cost: octaves of turbulence in the simulation's dispatch. Auto measures both queues once
        /// and picks the count that balances them.
        sim_work "sim_work" "Simulation work": Option<u32> = Some(1), Domain::Count { least: 1, most: MAX_SIM_WORK, auto: true };
        /// The graphics queue's independent cost: layers of nebula in a full-screen draw. 0 leaves the pass out.
        backdrop "backdrop" "Backdrop layers": u32 = 4, count(0, 1000);
        /// Draws particles as blended points, or adds them up with compute atomics and spreads the sums by the same kernel.
        renderer "renderer" "Renderer": Renderer = Renderer::Sprites, one_of::<Renderer>();
        /// A particle's gl_PointSize, or the width of the splat kernel.
        sprite_px "sprite_px" "Sprite size": u32 = 2, count(1, 16);
        /// How many small independent dispatches light the haze. 0 leaves them out.
        lights "lights" "Lights": u32 = 4, count(0, 64);
        /// A chain of dispatches down and up an image's mips, with a barrier for each mip.
        bloom "bloom" "Bloom": bool = true, SWITCH;
        /// A history image that has to survive from one frame to the next.
        trails "trails" "Trails": bool = true, SWITCH;
        /// The scene's target is R16G16B16A16_SFLOAT (32-bit floats for very faint sprites), or R8G8B8A8_UNORM.
        hdr "hdr" "HDR target": bool = true, SWITCH;
        /// The passes that the lab brings: the galaxy, a deferred renderer, or only those of the config file.
        scene "scene" "Scene": Scene = Scene::Particles, one_of::<Scene>();
        /// The size of the render targets, and of the window when it opens.
        size "size" "Size": [u32; 2] = [1920, 1080], Domain::Size;
        /// A push constant from which the shaders derive every particle.
        seed "seed" "Seed": u32 = 1, count(0, u32::MAX);
    }
    Instruments {
        /// Shaders compare the frame tag of all that they read, and count the wrong ones in a storage buffer.
        tags "tags" "Frame tags": bool = true, SWITCH;
        /// Timestamps at the ends of submits; those and the shader clock in each pass; or no query at all.
        timing "timing" "Timing": Timing = Timing::Frame, one_of::<Timing>();
        /// The swapchain's present mode: FIFO, or else IMMEDIATE or MAILBOX where the window has them.
        vsync "vsync" "Vsync": bool = true, SWITCH;
    }
}
