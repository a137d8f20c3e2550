//! The named faults: the classic mistakes, each as an edit of one of the scene's dependencies.

use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::settings::{Settings, why_unsupported};
use crate::spelling;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{DependencyKey, Key};
use strum::VariantArray;

/// A mistake that can be planted by name.
#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Fault {
    pub name: &'static str,
    pub lesson: Lesson,
    pub about: &'static str,
    /// An exercise's first hint, which names neither the place nor the mistake.
    #[serde(skip)]
    nudge: &'static str,
    /// Its last hint: what to do in the editor.
    #[serde(skip)]
    remedy: &'static str,
    /// The settings under which the dependency exists, and nothing else covers for it.
    pub needs: &'static [&'static str],
    /// The lab's own resource, producer and consumer, whatever a config file calls its own.
    #[serde(skip)]
    target: [&'static str; 3],
    #[serde(skip)]
    change: Change,
}

/// What a group of faults teaches, from the simplest on.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Lesson {
    #[strum(to_string = "Stages and accesses")]
    Masks,
    #[strum(to_string = "Layouts and subresources")]
    Layouts,
    #[strum(to_string = "Semaphores and events")]
    Signals,
    #[strum(to_string = "Queue family ownership")]
    Ownership,
}

impl Lesson {
    pub fn faults(self) -> impl Iterator<Item = &'static Fault> {
        FAULTS.iter().filter(move |fault| fault.lesson == self)
    }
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
    "on_compute=auto",
    "on_transfer=auto",
    "order=auto",
    "concurrent=auto",
];
const TRANSFERRED: &[&str] = &["async=on", "sharing=exclusive"];
const ONE_LIGHT: &[&str] = &["lights=1", "schedule=declared"];
const LIGHT: [&str; 3] = ["scattered light", "light", "gather lights"];
const RENDER_COPY: [&str; 3] = ["render copy", "simulate", "particles"];

pub static FAULTS: &[Fault] = &[
    Fault {
        name: "missing-barrier",
        lesson: Lesson::Masks,
        about: "Nothing stands between a light's dispatch and the dispatch that reads its result.",
        nudge: "Commands start in order, but nothing makes one finish before the next begins.",
        remedy: "Select `gather lights`, and insert a barrier on scattered light: from COMPUTE_SHADER / \
            SHADER_STORAGE_WRITE to COMPUTE_SHADER / SHADER_STORAGE_READ.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::DropBarrier,
    },
    Fault {
        name: "wrong-source-stage",
        lesson: Lesson::Masks,
        about: "A barrier waits for FRAGMENT_SHADER, but attachments are written later, in COLOR_ATTACHMENT_OUTPUT.",
        nudge: "A source stage covers itself and the stages before it. In which stage does the producer write?",
        remedy: "In the barrier on hdr before `trails`, make the source COLOR_ATTACHMENT_OUTPUT / \
            COLOR_ATTACHMENT_WRITE.",
        needs: &["trails=on"],
        target: ["hdr", "particles", "trails"],
        change: Change::Source(Scope::execution(Stages::FRAGMENT_SHADER)),
    },
    Fault {
        name: "wrong-destination-stage",
        lesson: Lesson::Masks,
        about: "A barrier guards VERTEX_SHADER, but attributes are fetched earlier, in VERTEX_ATTRIBUTE_INPUT.",
        nudge: "A destination stage holds up itself and the stages after it. In which stage does the consumer first \
            read?",
        remedy: "In the barrier on render copy before `particles`, make the destination VERTEX_ATTRIBUTE_INPUT / \
            VERTEX_ATTRIBUTE_READ.",
        needs: &["async=off", "fetch=vertex_buffer"],
        target: RENDER_COPY,
        change: Change::Destination(Scope::new(Stages::VERTEX_SHADER, Accesses::SHADER_STORAGE_READ)),
    },
    Fault {
        name: "source-none",
        lesson: Lesson::Masks,
        about: "A barrier's source stage is NONE, so it waits for nothing.",
        nudge: "A barrier that is there may still order nothing. Read both of its sides.",
        remedy: "In the barrier on scattered light before `gather lights`, make the source COMPUTE_SHADER / \
            SHADER_STORAGE_WRITE.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::Source(Scope::NONE),
    },
    Fault {
        name: "execution-only",
        lesson: Lesson::Masks,
        about: "A barrier has stages but no access masks: the read comes after the write, yet need not see it.",
        nudge: "Running later is not the same as seeing what was written. What makes a write available, and then \
            visible?",
        remedy: "In the barrier on scattered light before `gather lights`, add SHADER_STORAGE_WRITE to the source and \
            SHADER_STORAGE_READ to the destination.",
        needs: ONE_LIGHT,
        target: LIGHT,
        change: Change::ExecutionOnly,
    },
    Fault {
        name: "forgotten-indirect-read",
        lesson: Lesson::Masks,
        about: "The particles are guarded, but not the draw's arguments, which are read first, in DRAW_INDIRECT.",
        nudge: "A draw reads more than its shaders do. Compare all that it uses with what the barriers name.",
        remedy: "Select `particles`, and insert a barrier on draw arguments: from COMPUTE_SHADER / \
            SHADER_STORAGE_WRITE to DRAW_INDIRECT / INDIRECT_COMMAND_READ.",
        needs: &["async=off"],
        target: ["draw arguments", "simulate", "particles"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "missing-semaphore",
        lesson: Lesson::Signals,
        about: "The graphics queue draws without waiting for the simulation on the compute queue.",
        nudge: "A barrier reaches only its own queue. What orders work on two?",
        remedy: "Select `particles`, and add a wait for \"simulate done\". The ownership transfers come back with it.",
        needs: &["async=on", "backdrop=0"],
        target: RENDER_COPY,
        change: Change::DropWait,
    },
    Fault {
        name: "late-wait",
        lesson: Lesson::Signals,
        about: "The semaphore wait blocks only FRAGMENT_SHADER, by when the arguments and vertices have been read.",
        nudge: "A wait holds up only the stages that it names, and those after them.",
        remedy: "Select the wait for \"simulate done\", and make it wait at DRAW_INDIRECT, where the draw first reads.",
        needs: &["async=on", "sharing=concurrent"],
        target: RENDER_COPY,
        change: Change::WaitAt(Stages::FRAGMENT_SHADER),
    },
    Fault {
        name: "overwrite-in-use",
        lesson: Lesson::Signals,
        about: "With three frames in flight and two copies, the simulation rewrites a copy that is still to be drawn.",
        nudge: "Dependencies run backwards too: a writer has to wait for the readers of earlier frames.",
        remedy: "Select `simulate`, and add the wait for the graphics queue's earlier frame.",
        needs: &["async=on", "sharing=concurrent", "frames_in_flight=3"],
        target: ["render copy", "particles", "simulate"],
        change: Change::DropWait,
    },
    Fault {
        name: "missing-release",
        lesson: Lesson::Ownership,
        about: "An acquire has no release. That is an invalid call, so the checker sees it and the GPU gets neither half.",
        nudge: "An ownership transfer is two barriers, one on each queue.",
        remedy: "Select `simulate`, and add a release of render copy.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropRelease,
    },
    Fault {
        name: "missing-acquire",
        lesson: Lesson::Ownership,
        about: "The compute family releases the particles, and graphics reads them without acquiring them.",
        nudge: "Follow each EXCLUSIVE buffer from one family to the other. Do they all arrive?",
        remedy: "Select `particles`, and add an acquire of render copy.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropAcquire,
    },
    Fault {
        name: "missing-transfer",
        lesson: Lesson::Ownership,
        about: "An EXCLUSIVE buffer changes family with no release and no acquire. Unless the device has maintenance9 \
            enabled, its contents are undefined.",
        nudge: "A semaphore orders two queues, but it does not change which family owns a resource.",
        remedy: "Select `particles`, and add a release and an acquire of render copy.",
        needs: TRANSFERRED,
        target: RENDER_COPY,
        change: Change::DropBarrier,
    },
    Fault {
        name: "narrow-transfer-wait",
        lesson: Lesson::Ownership,
        about: "The wait names the consumer's stages, but an acquire has no stage: only ALL_COMMANDS orders it.",
        nudge: "An acquire has to come after its release. In which pipeline stage does an acquire happen?",
        remedy: "Select the wait for \"simulate done\", and make it wait at ALL_COMMANDS.",
        needs: &["async=on", "sharing=exclusive", "fetch=vertex_buffer"],
        target: RENDER_COPY,
        change: Change::WaitAt(Stages::from_raw(
            Stages::DRAW_INDIRECT.as_raw() | Stages::VERTEX_ATTRIBUTE_INPUT.as_raw(),
        )),
    },
    Fault {
        name: "history-discarded",
        lesson: Lesson::Layouts,
        about: "The history image changes layout from UNDEFINED, which lets the driver throw its contents away.",
        nudge: "Every mask is right. What else does an image barrier state, and what does that allow the driver?",
        remedy: "In the barrier on history before `tonemap`, make the old layout COLOR_ATTACHMENT_OPTIMAL.",
        needs: &["trails=on"],
        target: ["history", "trails", "tonemap"],
        change: Change::DiscardContents,
    },
    Fault {
        name: "missed-mip",
        lesson: Lesson::Layouts,
        about: "One mip of the bloom chain changes layout without waiting for the dispatch that writes it.",
        nudge: "A layout transition is a write, and each mip has its own. Compare the barriers along a chain.",
        remedy: "In the barrier on bloom down mip 0 before `downsample 1`, go from COMPUTE_SHADER / \
            SHADER_STORAGE_WRITE to COMPUTE_SHADER / SHADER_SAMPLED_READ.",
        needs: &["bloom=on"],
        target: ["bloom down", "downsample 0", "downsample 1"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "missed-layer",
        lesson: Lesson::Layouts,
        about: "One layer of the shadow map is sampled without waiting for the pass that draws it.",
        nudge: "Each layer of an image is synchronized by itself. Compare those that different passes draw.",
        remedy: "In the barrier on the layer of `shadow 3` before `lighting`, go from both FRAGMENT_TESTS stages / \
            DEPTH_STENCIL_ATTACHMENT_WRITE to COMPUTE_SHADER / SHADER_SAMPLED_READ.",
        needs: &["scene=deferred"],
        target: ["shadow map", "shadow 3", "lighting"],
        change: Change::DropBarrier,
    },
    Fault {
        name: "early-event",
        lesson: Lesson::Signals,
        about: "An event is set before the dispatch that it is meant to cover, so waiting for it guards nothing.",
        nudge: "An event covers only the commands that were recorded before it was set.",
        remedy: "Select an entry of the event's set before `simulate`, and move it one pass later.",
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

    /// Lesson by lesson, which is the order of the exercises.
    pub fn in_course_order() -> impl Iterator<Item = &'static Self> {
        Lesson::VARIANTS.iter().flat_map(|lesson| lesson.faults())
    }

    /// What stands for its name in an exercise, since the name is most of the answer.
    pub fn exercise_number(&self) -> usize {
        1 + Self::in_course_order().take_while(|fault| fault.name != self.name).count()
    }

    /// Each gives more away than the one before.
    pub fn hints(&self) -> [&'static str; 3] {
        [self.nudge, self.about, self.remedy]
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
