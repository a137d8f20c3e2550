//! The named faults: the classic mistakes, each as an edit of one of the scene's dependencies.

use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::settings::{Settings, why_unsupported};
use crate::spelling;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{DependencyKey, Key};

/// A mistake that can be planted by name.
#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Fault {
    pub name: &'static str,
    pub about: &'static str,
    /// The settings under which the dependency exists, and nothing else covers for it.
    pub needs: &'static [&'static str],
    /// The lab's own resource, producer and consumer, whatever a config file calls its own.
    #[serde(skip)]
    target: [&'static str; 3],
    #[serde(skip)]
    change: Change,
}

/// What every fault needs. Wide masks, merged masks and idle queues would hide it. So would an earlier frame in flight,
/// which brings barriers of its own, and lets the compute queue finish long before it is waited for.
const PLAIN: &[&str] = &[
    "scene=particles",
    "renderer=sprites",
    "barriers=precise",
    "api=sync2",
    "rendering=dynamic",
    "serialize=off",
    "release=eager",
    "transfer=explicit",
    "buffering=double",
    "frames_in_flight=1",
    "async_work=particles",
    "post_latency=0",
    "events=off",
];
const TRANSFERRED: &[&str] = &["async=on", "sharing=exclusive"];
const ONE_LIGHT: &[&str] = &["lights=1", "schedule=declared"];
const LIGHT: [&str; 3] = ["scattered light", "light", "gather lights"];
const RENDER_COPY: [&str; 3] = ["render copy", "simulate", "particles"];

pub static FAULTS: &[Fault] = &[
    Fault {
        name: "missing-barrier",
        about: "Nothing stands between a light's dispatch and the dispatch that reads its result.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::DropBarrier,
    },
    Fault {
        name: "wrong-source-stage",
        about: "A barrier waits for FRAGMENT_SHADER, but attachments are written later, in COLOR_ATTACHMENT_OUTPUT.",
        needs: &["trails=on"],
        target: ["hdr", "particles", "trails"],
        change: Change::Source(Scope::execution(Stages::FRAGMENT_SHADER)),
    },
    Fault {
        name: "wrong-destination-stage",
        about: "A barrier guards VERTEX_SHADER, but attributes are fetched earlier, in VERTEX_ATTRIBUTE_INPUT.",
        needs: &["async=off", "fetch=vertex_buffer"],
        target: RENDER_COPY,
        change: Change::Destination(Scope::new(Stages::VERTEX_SHADER, Accesses::SHADER_STORAGE_READ)),
    },
    Fault {
        name: "source-none",
        about: "A barrier's source stage is NONE, so it waits for nothing.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::Source(Scope::NONE),
    },
    Fault {
        name: "execution-only",
        about: "A barrier has stages but no access masks: the read comes after the write, yet need not see it.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::ExecutionOnly,
    },
    Fault {
        name: "forgotten-indirect-read",
        about: "The particles are guarded, but not the draw's arguments, which are read first, in DRAW_INDIRECT.",
        needs: &["async=off"],
        target: ["draw arguments", "simulate", "particles"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "missing-semaphore",
        about: "The graphics queue draws without waiting for the simulation on the compute queue.",
        needs: &["async=on", "backdrop=0"],
        target: RENDER_COPY,
        change: Change::DropWait,
    },
    Fault {
        name: "late-wait",
        about: "The semaphore wait blocks only FRAGMENT_SHADER, by when the arguments and vertices have been read.",
        needs: &["async=on", "sharing=concurrent"],
        target: RENDER_COPY,
        change: Change::WaitAt(Stages::FRAGMENT_SHADER),
    },
    Fault {
        name: "overwrite-in-use",
        about: "With three frames in flight and two copies, the simulation rewrites a copy that is still to be drawn.",
        needs: &["async=on", "sharing=concurrent", "frames_in_flight=3"],
        target: ["render copy", "particles", "simulate"],
        change: Change::DropWait,
    },
    Fault {
        name: "missing-release",
        about: "An acquire has no release. That is an invalid call, so the checker sees it and the GPU gets neither half.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropRelease,
    },
    Fault {
        name: "missing-acquire",
        about: "The compute family releases the particles, and graphics reads them without acquiring them.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropAcquire,
    },
    Fault {
        name: "missing-transfer",
        about: "An EXCLUSIVE buffer changes family with no release and no acquire. Unless the device has maintenance9 \
            enabled, its contents are undefined.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropBarrier,
    },
    Fault {
        name: "narrow-transfer-wait",
        about: "The wait names the consumer's stages, but an acquire has no stage: only ALL_COMMANDS orders it.",
        needs: &["async=on", "sharing=exclusive", "fetch=vertex_buffer"],
        target: RENDER_COPY,
        change: Change::WaitAt(Stages::from_raw(
            Stages::DRAW_INDIRECT.as_raw() | Stages::VERTEX_ATTRIBUTE_INPUT.as_raw(),
        )),
    },
    Fault {
        name: "history-discarded",
        about: "The history image changes layout from UNDEFINED, which lets the driver throw its contents away.",
        needs: &["trails=on"],
        target: ["history", "trails", "tonemap"],
        change: Change::DiscardContents,
    },
    Fault {
        name: "missed-mip",
        about: "One mip of the bloom chain changes layout without waiting for the dispatch that writes it.",
        needs: &["bloom=on"],
        target: ["bloom down", "downsample 0", "downsample 1"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "missed-layer",
        about: "One layer of the shadow map is sampled without waiting for the pass that draws it.",
        needs: &["scene=deferred"],
        target: ["shadow map", "shadow 3", "lighting"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "early-event",
        about: "An event is set before the dispatch that it is meant to cover, so waiting for it guards nothing.",
        needs: &["async=off", "events=on", "lights=4", "schedule=declared"],
        target: RENDER_COPY,
        change: Change::SetEventEarly,
    },
];

impl Fault {
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.trim().replace(['_', ' '], "-");
        let found = FAULTS.iter().find(|fault| fault.name.eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| Error::Input(spelling::unknown("fault", name, FAULTS.iter().map(|fault| fault.name))))
    }

    pub fn edit(&self) -> Edit {
        let [resource, producer, consumer] = self.target.map(|identifier| Key::Lab(identifier.into()));
        let key = DependencyKey { resource: resource.into(), producer: producer.into(), consumer: consumer.into() };
        Edit { target: EditTarget { key, names: self.target.map(Into::into) }, change: self.change }
    }

    /// `settings` with all that this fault needs.
    pub fn prepare(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        for assignment in PLAIN.iter().chain(self.needs) {
            settings.assign(assignment).expect("a test tries every fault's settings");
        }
        settings
    }

    /// Why this device cannot show the fault.
    pub fn why_unsupported(&self, device: &Capabilities) -> Option<&'static str> {
        self.needs.iter().find_map(|need| match need.split_once('=')? {
            // Asked for to leave transfers out, which one family does anyway.
            ("sharing", "concurrent") => None,
            // Asked for to have transfers, which need two families just as CONCURRENT does.
            ("sharing", _) => why_unsupported("sharing", "concurrent", device),
            (key, value) => why_unsupported(key, value, device),
        })
    }
}
