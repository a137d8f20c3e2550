//! The keys of a plan file. docs/plan-files.md says what each means.

use super::values::{Amount, Choice, List, Named};
use crate::sync::masks::{Accesses, Aspects, Layout, Stages};
use crate::sync::plan::{LoadOp, QueueKind, Sharing, StoreOp};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::Spanned;

pub const VERSION: u64 = 1;

/// Declarations by name, in the file's order.
pub type Declared<T> = IndexMap<String, Spanned<T>>;

/// Declares a table whose keys are all optional to serde. Which of them go together is for the reader to say.
macro_rules! table {
    ($(#[$about:meta])* $name:ident { $($(#[$option:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$option])* pub $key: Option<$type>,)*
        }

        impl Keys for $name {
            fn stated(&self) -> impl Iterator<Item = &'static str> {
                [$((stringify!($key), self.$key.is_some()),)*].into_iter().filter(|key| key.1).map(|key| key.0)
            }
        }
    };
}

/// A table that begins with the keys that name a part of a resource.
macro_rules! table_with_region {
    ($(#[$about:meta])* $name:ident { $($keys:tt)* }) => {
        table!($(#[$about])* $name {
            resource: String,
            frames_ago: u64,
            offset: Amount,
            size: Amount,
            base_mip: Amount,
            mip_count: Amount,
            base_layer: Amount,
            layer_count: Amount,
            aspect: Named<Aspects>,
            $($keys)*
        });

        impl HasRegion for $name {
            fn region(&self) -> RegionKeys<&str, &Amount> {
                RegionKeys {
                    resource: self.resource.as_deref(),
                    frames_ago: self.frames_ago,
                    bytes: [self.offset.as_ref(), self.size.as_ref()],
                    mips: [self.base_mip.as_ref(), self.mip_count.as_ref()],
                    layers: [self.base_layer.as_ref(), self.layer_count.as_ref()],
                    aspect: self.aspect,
                }
            }

            fn with_region(keys: RegionKeys<String, Amount>) -> Self {
                let RegionKeys { resource, frames_ago, aspect, .. } = keys;
                let ([offset, size], [base_mip, mip_count], [base_layer, layer_count]) = (keys.bytes, keys.mips, keys.layers);
                Self { resource, frames_ago, offset, size, base_mip, mip_count, base_layer, layer_count, aspect, ..Self::default() }
            }
        }
    };
}

/// Any table of the format.
pub trait Keys {
    /// The keys that the file gives.
    fn stated(&self) -> impl Iterator<Item = &'static str>;
}

/// A table that names a part of a resource.
pub trait HasRegion: Keys {
    fn region(&self) -> RegionKeys<&str, &Amount>;

    fn with_region(keys: RegionKeys<String, Amount>) -> Self;
}

/// A resource and a range. Each pair is a start and a count.
pub struct RegionKeys<Text, Number> {
    pub resource: Option<Text>,
    pub frames_ago: Option<u64>,
    pub bytes: [Option<Number>; 2],
    pub mips: [Option<Number>; 2],
    pub layers: [Option<Number>; 2],
    pub aspect: Option<Named<Aspects>>,
}

table!(
    /// The top level.
    Document {
        version: Spanned<u64>,
        repeats: bool,
        frames_in_flight: Spanned<u64>,
        serialize: bool,
        legacy: bool,
        maintenance9: bool,
        queues: Declared<QueueTable>,
        resources: Declared<ResourceTable>,
        semaphores: Declared<SemaphoreTable>,
        events: Declared<EventTable>,
        submit: List<SubmitTable>,
    }
);

table!(
    /// An entry of `[queues]`.
    QueueTable { kind: Choice<QueueKind>, family: u32, }
);

/// The `kind` of a resource.
#[derive(Clone, Copy, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum ResourceWord {
    Buffer,
    Image,
    Swapchain,
}

table!(
    /// An entry of `[resources]`.
    ResourceTable {
        kind: Choice<ResourceWord>,
        size: u64,
        mips: u64,
        layers: u64,
        aspects: Named<Aspects>,
        implicit_transfer: bool,
        acquired: String,
        presented: String,
        sharing: Choice<Sharing>,
        copies: u64,
        initial_layout: Named<Layout>,
        initial_family: u32,
        memory: String,
        memory_offset: u64,
        memory_size: u64,
    }
);

/// The `kind` of a semaphore.
#[derive(Clone, Copy, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum SemaphoreWord {
    Binary,
    Timeline,
}

/// What a semaphore's `copies` says in place of a number.
pub const PER_IMAGE: &str = "per_image";

table!(
    /// An entry of `[semaphores]`.
    SemaphoreTable { kind: Choice<SemaphoreWord>, copies: Amount, }
);

table!(
    /// An entry of `[events]`.
    EventTable { copies: u64, }
);

table!(
    /// A `[[submit]]`.
    SubmitTable {
        queue: Spanned<String>,
        host_wait: List<HostWaitTable>,
        wait: List<WaitTable>,
        signal: List<WaitTable>,
        fence: String,
        command: List<CommandTable>,
    }
);

table!(
    /// An item of `host_wait`.
    HostWaitTable { fence: String, semaphore: String, value: u64, frames_ago: u64, queue_idle: String, device_idle: bool, }
);

table!(
    /// An item of `wait` or of `signal`.
    WaitTable {
        semaphore: String,
        value: u64,
        stage: Named<Stages>,
        frames_ago: u64,
        #[serde(skip_deserializing)]
        why: Vec<String>,
    }
);

table!(
    /// A `[[submit.command]]`.
    CommandTable {
        pass: String,
        incoming: List<BarrierTable>,
        uses: List<UseTable>,
        outgoing: List<BarrierTable>,
        set_event: String,
        wait_event: String,
        barrier: List<BarrierTable>,
        reset_event: String,
        stage: Named<Stages>,
        begin_rendering: String,
        begin_render_pass: String,
        attachments: List<AttachmentTable>,
        dependencies: List<DependencyTable>,
        next_subpass: bool,
        end_rendering: bool,
        end_render_pass: bool,
    }
);

table_with_region!(
    /// An item of `uses`.
    UseTable {
        rect: [u32; 4],
        stage: Named<Stages>,
        access: Named<Accesses>,
        layout: Named<Layout>,
        discard: bool,
        partial: bool,
        atomic: bool,
        #[serde(skip_deserializing)]
        reach: String,
    }
);

table_with_region!(
    /// An item of `barrier`, `incoming` or `outgoing`.
    BarrierTable {
        src_stage: Named<Stages>,
        src_access: Named<Accesses>,
        dst_stage: Named<Stages>,
        dst_access: Named<Accesses>,
        old_layout: Named<Layout>,
        new_layout: Named<Layout>,
        src_family: Amount,
        dst_family: Amount,
        use_all_stages: bool,
        #[serde(skip_deserializing)]
        why: Vec<String>,
    }
);

table_with_region!(
    /// An item of `attachments`.
    AttachmentTable {
        rect: [u32; 4],
        load: Named<LoadOp>,
        store: Named<StoreOp>,
        initial_layout: Named<Layout>,
        layout: List<Named<Option<Layout>>>,
        final_layout: Named<Layout>,
    }
);

table!(
    /// An item of `dependencies`.
    DependencyTable {
        src_subpass: Amount,
        dst_subpass: Amount,
        src_stage: Named<Stages>,
        src_access: Named<Accesses>,
        dst_stage: Named<Stages>,
        dst_access: Named<Accesses>,
    }
);
