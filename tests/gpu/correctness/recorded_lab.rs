//! Records the lab like any other program, and holds what is decoded to the plans that the lab says it ran.
//!
//! The two come about apart: a plan from what passes declare, a recording from the calls, the descriptors and the
//! SPIR-V. Both are put in one form and must be equal. Each way in which they must differ is marked "Differs".

use super::lab::{list, tiny_scene};
use super::recording::Frame;
use super::strategies::pairwise_settings;
use crate::support::{Display, Layout, Outcome, Run, synclab};
use ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;

const MASKS: [&str; 4] = ["src_stage", "src_access", "dst_stage", "dst_access"];
const RANGE: [&str; 7] = ["offset", "size", "base_mip", "mip_count", "base_layer", "layer_count", "aspect"];
const ATTACHMENT_READS: u64 = Access::COLOR_ATTACHMENT_READ.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_READ.as_raw();
const ATTACHMENT_WRITES: u64 =
    Access::COLOR_ATTACHMENT_WRITE.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw();

/// A run of the lab under `synclab record`.
struct RecordedLab {
    /// That of `record`.
    outcome: Outcome,
    lab_report: Value,
    planned: Vec<Value>,
    decoded: Vec<Value>,
}

/// The lab has a window if `display` is given.
fn record(run: Run, display: Option<&Display>, frames: usize, settings: &str) -> RecordedLab {
    let folder = tempfile::tempdir().unwrap();
    let [planned, decoded, report] = ["planned", "decoded", "report"].map(|name| folder.path().join(name));
    let run = (run.args(["record", "--json", "--plans"]).args([&decoded]))
        .args(["--", "sh", "-c", "exec \"$@\" > \"$0\""])
        .args([&report])
        .args([env!("CARGO_BIN_EXE_synclab"), "run", "--plans"])
        .args([&planned]);
    let run = if let Some(display) = display { run.envs(display.variables()) } else { run.args(["--headless"]) };
    let outcome = tiny_scene(run, frames, settings).run();
    let read = |path| -> Value { serde_json::from_slice(&fs::read(path).expect(&outcome.stderr)).unwrap() };
    let [planned, decoded] = [planned, decoded].map(|path| list(&read(path)).to_vec());
    let presents = planned.last().unwrap()["resources"]["swapchain"].is_object();
    assert_eq!(presents, display.is_some());
    RecordedLab { lab_report: read(report), planned, decoded, outcome }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn fields(entry: &Value, keys: &[&str]) -> String {
    let stated = keys.iter().map(|key| &entry[key]).filter(|value| !value.is_null());
    stated.map(|value| value.as_str().map_or(value.to_string(), Into::into)).collect::<Vec<_>>().join(" ")
}

/// Puts the frames of one side in the common form, which is lines of text.
#[derive(Default)]
struct Transcript {
    lines: Vec<String>,
    /// Differs: a plan names a semaphore or an event after its purpose, and a recording after the object. So a wait
    /// is told by the number of its signal.
    signals: HashMap<String, usize>,
    signal_count: usize,
    bytes: Bytes,
}

/// What one pass does.
#[derive(Default)]
struct PassUses {
    /// By buffer, or by subresource and layout.
    touched: BTreeMap<String, Touched>,
    attachments: BTreeSet<String>,
}

/// All of a pass's uses of one buffer or subresource.
#[derive(Default)]
struct Touched {
    stages: u64,
    accesses: u64,
    /// Where each range of bytes begins and ends.
    bounds: BTreeSet<u64>,
}

/// How the ranges of buffers in uses are compared.
#[derive(Clone, Copy, Default, PartialEq)]
enum Bytes {
    /// From the first byte of any use to the last.
    #[default]
    Equal,
    /// Differs: a config's pass declares all of a buffer in which it indexes, draws or copies only some.
    WholeInPlans,
}

/// A frame of either side.
#[derive(Clone, Copy)]
enum Side<'a> {
    Planned(Frame<'a>),
    Decoded(&'a Value),
}

impl<'a> Side<'a> {
    fn plan(self) -> &'a Value {
        let (Self::Planned(Frame(_, plan)) | Self::Decoded(plan)) = self;
        plan
    }

    /// Differs: a plan has one resource for the copies that frames take turns with, for a swapchain's images,
    /// and for each font atlas that the panel makes.
    fn object(self, region: &Value) -> String {
        let object = match self {
            Self::Planned(frame) => frame.object(region),
            Self::Decoded(_) => region["resource"].clone(),
        };
        let unnumbered = ["swapchain", "font atlas"].into_iter().find(|name| text(&object).starts_with(name));
        unnumbered.unwrap_or(text(&object)).into()
    }

    fn region(self, region: &Value) -> String {
        format!("{} [{}]", self.object(region), fields(region, &RANGE))
    }

    fn semaphore(self, operation: &Value) -> String {
        match self {
            Self::Planned(Frame(frame, _)) => {
                format!("{} {}", operation["semaphore"], frame - number(&operation["frames_ago"]) as i64)
            }
            Self::Decoded(_) => fields(operation, &["semaphore", "value"]),
        }
    }

    /// A call keeps buffers and images in lists of their own, so the order of its entries means nothing.
    fn entries(self, command: &Value) -> Vec<String> {
        let rest = ["old_layout", "new_layout", "src_family", "dst_family", "use_all_stages"];
        let entry = |it: &Value| format!("{} {} {}", self.region(it), fields(it, &MASKS), fields(it, &rest));
        let mut entries: Vec<_> = list(&command["barrier"]).iter().map(entry).collect();
        // Differs: the stages of a Vulkan 1.0 call count even where a transfer ignores them, which the decoder says
        // in one more entry.
        let transfer = list(&command["barrier"]).iter().find(|entry| !entry["src_family"].is_null());
        if let Some(transfer) = transfer.filter(|_| self.plan()["legacy"] == true) {
            let (src, dst) = (&transfer["src_stage"], &transfer["dst_stage"]);
            entries.push(entry(&json!({
                "src_stage": src, "src_access": "NONE", "dst_stage": dst, "dst_access": "NONE", "use_all_stages": false,
            })));
        }
        entries.sort();
        entries
    }
}

impl PassUses {
    fn add(&mut self, side: Side, usage: &Value, bytes: Bytes) {
        if is_undeclared(usage) {
            return;
        }
        let span = |first, count| number(&usage[first])..number(&usage[first]) + number(&usage[count]);
        let (object, mut keys) = (side.object(usage), Vec::new());
        // Differs: a plan keeps depth and stencil together, and the lab neither tests nor samples stencil.
        let (aspect, layout) = (text(&usage["aspect"]).trim_end_matches("|STENCIL"), text(&usage["layout"]));
        // Differs: a copy names each mip apart.
        for mip in span("base_mip", "mip_count") {
            keys.extend(
                span("base_layer", "layer_count").map(|layer| format!("{object} {mip} {layer} {aspect} {layout}")),
            );
        }
        let range = usage.get("size").map(|_| span("offset", "size"));
        if let (Some(range), Side::Planned(Frame(_, plan)), Bytes::WholeInPlans) = (&range, side, bytes) {
            assert_eq!(*range, 0..number(&plan["resources"][text(&usage["resource"])]["size"]), "{usage}");
        }
        for key in keys.into_iter().chain(range.is_some().then_some(object)) {
            let touched = self.touched.entry(key).or_default();
            touched.stages |= number(&usage["stage_bits"]);
            // Differs: blending is not recorded. Whether an attachment needs its contents shows in its load operation.
            touched.accesses |= number(&usage["access_bits"]) & !ATTACHMENT_READS;
            touched.bounds.extend(range.iter().filter(|_| bytes == Bytes::Equal).flat_map(|it| [it.start, it.end]));
        }
    }

    fn attach(&mut self, region: String, is_loaded: bool, layouts: [&Value; 3]) {
        self.attachments.insert(format!("attachment {region} loaded={is_loaded} {:?}", layouts.map(text)));
    }

    fn lines(self) -> impl Iterator<Item = String> {
        let line = |(what, Touched { stages, accesses, bounds }): (String, Touched)| {
            let (stages, accesses) = (Stage::from_raw(stages), Access::from_raw(accesses));
            format!("use {what} {:?} {stages:?} / {accesses:?}", bounds.first().zip(bounds.last()))
        };
        self.touched.into_iter().map(line).chain(self.attachments)
    }
}

impl Transcript {
    fn frame(&mut self, side: Side) {
        for submit in list(&side.plan()["submit"]) {
            let queue = text(&submit["queue"]);
            let family = &side.plan()["queues"][queue]["family"];
            self.lines.push(format!("submit to {} of family {family}", queue.trim_end_matches(" queue")));
            for wait in list(&submit["wait"]) {
                self.wait(&side.semaphore(wait), [text(&wait["stage"]).into()]);
            }
            let commands = list(&submit["command"]);
            for group in commands.chunk_by(|one, next| pass_name(one).is_some() && continues(one, next)) {
                self.command(side, group);
            }
            for signal in list(&submit["signal"]) {
                self.signal(side.semaphore(signal), [text(&signal["stage"]).into()]);
            }
        }
    }

    fn signal(&mut self, name: String, details: impl IntoIterator<Item = String>) {
        self.signals.insert(name, self.signal_count);
        self.signal_count += 1;
        self.block("signal".into(), details);
    }

    fn wait(&mut self, name: &str, details: impl IntoIterator<Item = String>) {
        self.block(format!("wait for signal {:?}", self.signals.get(name)), details);
    }

    fn block(&mut self, head: String, details: impl IntoIterator<Item = String>) {
        self.lines.extend([head].into_iter().chain(details.into_iter().map(|line| format!("  {line}"))));
    }

    fn command(&mut self, side: Side, group: &[Value]) {
        let (command, first) = (&group[0], &group[0]["barrier"][0]);
        if let Some(name) = pass_name(command) {
            self.block(format!("pass {name}"), pass_lines(side, group, self.bytes));
        } else if let Some(event) = command.get("set_event") {
            // Differs: Vulkan 1.0 sets an event with a stage mask alone.
            let is_bare = side.plan()["legacy"] == true || first["dst_stage"] == "NONE" && first["resource"].is_null();
            let details = if is_bare { vec![text(&first["src_stage"]).into()] } else { side.entries(command) };
            self.signal(event.to_string(), details);
        } else if let Some(event) = command.get("wait_event") {
            self.wait(&event.to_string(), side.entries(command));
        } else if let Some(event) = command.get("reset_event") {
            // Differs: a plan's events start each frame unset. The lab resets them at the end of the submit.
            assert!(self.signals.remove(&event.to_string()).is_some(), "{event} is reset, and was not set");
        } else if !list(&command["barrier"]).iter().all(orders_nothing) {
            self.block("barrier".into(), side.entries(command));
        }
    }
}

/// Differs: plans leave out what only the host shares with a pass. That is its slice of the instruments' buffers, the
/// panel's geometry, and the buffer that an image's first contents are copied from.
fn is_undeclared(usage: &Value) -> bool {
    let name = text(&usage["resource"]);
    let is_only_read = !text(&usage["access"]).contains("WRITE");
    name.contains(" instruments, ") || is_only_read && (name.starts_with("panel ") || name.ends_with(" contents"))
}

/// Differs: on a software device an empty barrier follows an opening timestamp.
fn orders_nothing(entry: &Value) -> bool {
    fields(entry, &MASKS) == "TOP_OF_PIPE NONE BOTTOM_OF_PIPE NONE" && entry["resource"].is_null()
}

/// Labels nest frame, strategy, pass.
fn pass_name(command: &Value) -> Option<&str> {
    let name = ["pass", "begin_rendering", "begin_render_pass"].iter().find_map(|key| command[key].as_str())?;
    name.rsplit(" / ").next()
}

/// Differs: a pass of a plan is all the commands under one label, with the bounds of its rendering.
fn continues(command: &Value, next: &Value) -> bool {
    pass_name(next) == pass_name(command) || next["end_rendering"] == true || next["end_render_pass"] == true
}

fn pass_lines(side: Side, group: &[Value], bytes: Bytes) -> Vec<String> {
    let (mut uses, mut dependencies) = (PassUses::default(), Vec::new());
    for command in group {
        list(&command["uses"]).iter().for_each(|usage| uses.add(side, usage, bytes));
        for attachment in list(&command["attachments"]) {
            let layouts = [&attachment["initial_layout"], &attachment["layout"][0], &attachment["final_layout"]];
            uses.attach(side.region(attachment), attachment["load"] == "LOAD", layouts);
            // Differs: a pass that draws nothing writes by its load operation alone.
            if group.iter().all(|it| it["pass"].is_null()) && attachment["load"] == "CLEAR" {
                let mut usage = attachment.clone();
                usage["layout"] = layouts[1].clone();
                usage["stage_bits"] = Stage::COLOR_ATTACHMENT_OUTPUT.as_raw().into();
                usage["access_bits"] = Access::COLOR_ATTACHMENT_WRITE.as_raw().into();
                uses.add(side, &usage, bytes);
            }
        }
        for dependency in list(&command["dependencies"]) {
            let way = if dependency["src_subpass"] == "EXTERNAL" { "incoming" } else { "outgoing" };
            dependencies.push(format!("{way} {}", fields(dependency, &MASKS)));
        }
        for way in ["incoming", "outgoing"] {
            dependencies.extend(list(&command[way]).iter().map(|entry| format!("{way} {}", fields(entry, &MASKS))));
        }
    }
    // Differs: a plan has no load operations, and states a render pass object's transitions in its dependencies.
    if let (Side::Planned(_), [pass]) = (side, group) {
        let has = |usage: &Value, accesses| number(&usage["access_bits"]) & accesses != 0;
        for usage in list(&pass["uses"]).iter().filter(|usage| has(usage, ATTACHMENT_READS | ATTACHMENT_WRITES)) {
            let layout = |way: &str, key: &str| {
                let changes =
                    |it: &&Value| side.region(it) == side.region(usage) && it["old_layout"] != it["new_layout"];
                list(&pass[way]).iter().find(changes).map_or(&usage["layout"], |entry| &entry[key])
            };
            let layouts = [layout("incoming", "old_layout"), &usage["layout"], layout("outgoing", "new_layout")];
            uses.attach(side.region(usage), has(usage, ATTACHMENT_READS) && usage["discard"] == false, layouts);
        }
    }
    uses.lines().chain(dependencies).collect()
}

/// The lines that only one side has, each under its command. If the commands themselves differ, the first that does.
fn differences(planned: &[Value], decoded: &[Value], bytes: Bytes) -> BTreeSet<String> {
    let [mut ours, mut theirs] = [(); 2].map(|()| Transcript { bytes, ..Transcript::default() });
    for (number, plan) in (1..).zip(planned) {
        ours.frame(Side::Planned(Frame(number, plan)));
        ours.lines.push("end of frame".into());
    }
    let mut submits = 0;
    for plan in decoded {
        theirs.frame(Side::Decoded(plan));
        submits += list(&plan["submit"]).len();
        // Differs: until a program has marked the end of a frame, each wait of the host is taken for one.
        theirs.lines.extend((submits >= list(&planned[0]["submit"]).len()).then(|| "end of frame".into()));
    }
    let [ours, theirs] = [&ours, &theirs].map(|it| Vec::from_iter(it.lines.chunk_by(|_, next| next.starts_with(' '))));
    let mut found = BTreeSet::new();
    for place in 0..ours.len().max(theirs.len()) {
        let [own, other] = [&ours, &theirs].map(|blocks| blocks.get(place).copied().unwrap_or_default());
        if own.first() != other.first() {
            found.insert(format!("command {place}: planned {own:?}, decoded {other:?}"));
            break;
        }
        for (side, one, other) in [("planned", own, other), ("decoded", other, own)] {
            let count = |lines: &[String], line| lines.iter().filter(|it| *it == line).count();
            let extra = one.iter().filter(|line| count(one, *line) > count(other, *line));
            found.extend(extra.map(|line| format!("{}: only {side}:{line}", own[0])));
        }
    }
    found
}

/// A device without maintenance9, which would excuse missing transfers, unless the settings ask for it.
fn device_for(settings: &str) -> Run {
    let maintenance9 = if settings.contains("maintenance9") { ",VK_KHR_maintenance9" } else { "" };
    synclab().mock("EMULATE", format!("VK_EXT_frame_boundary,VK_KHR_maintenance8{maintenance9}"))
}

/// The lab hands nothing back to a family whose shader then overwrites all of it. A recording cannot know that it is all.
fn is_overwrite_without_transfer(hazard: &Value) -> bool {
    let overwrites = ["simulate", "skinning"].iter().any(|pass| text(&hazard["later"]).ends_with(pass));
    hazard["certain"] == false && hazard["kind"] == "ownership" && overwrites
}

/// On a CPU, `spread` fills its image with fewer invocations than texels, so a recording cannot know that either.
fn is_fill_by_strips(hazard: &Value) -> bool {
    hazard["certain"] == false && hazard["kind"] == "lost-contents" && text(&hazard["resource"]).starts_with("hdr")
}

impl RecordedLab {
    /// What is amiss, if this was a right run.
    fn complaints(&self, bytes: Bytes) -> String {
        let (report, mut found) = (&self.outcome.json, differences(&self.planned, &self.decoded, bytes));
        assert_eq!(self.lab_report["conclusion"], "correct");
        let splats = self.lab_report["settings"]["renderer"] == "splat";
        let hazards = list(&report["hazards"])
            .iter()
            .filter(|hazard| !(is_overwrite_without_transfer(hazard) || (splats && is_fill_by_strips(hazard))));
        found.extend(hazards.map(|hazard| fields(hazard, &["certain", "kind", "resources", "message"])));
        found.extend((report["coverage"]["complete"] != true).then(|| report["coverage"].to_string()));
        found.iter().map(|line| line.clone() + "\n").collect()
    }
}

#[test]
fn a_recording_equals_the_plans_for_every_pair_of_values() {
    for settings in pairwise_settings().iter().map(|row| row.join(" ")) {
        let found = record(device_for(&settings), None, 4, &settings).complaints(Bytes::Equal);
        assert!(found.is_empty(), "{settings}\n{found}");
    }
}

#[test]
fn a_recording_equals_the_plans_for_every_kind_of_use() {
    let found = record(device_for("").layout(Layout::Transfer), None, 4, "every-use").complaints(Bytes::WholeInPlans);
    assert!(found.is_empty(), "{found}");
}

#[test]
fn a_recording_equals_the_plans_in_a_window() {
    let Some(display) = Display::x11(640, 640) else { return };
    for settings in ["api=sync2", "api=legacy rendering=render_pass"] {
        let recorded = record(device_for(settings), Some(&display), 4, settings);
        let found = recorded.complaints(Bytes::Equal);
        assert!(found.is_empty(), "{settings}\n{found}");
    }
}

#[test]
fn the_comparison_notices_any_use_or_entry_that_either_side_loses() {
    let RecordedLab { planned, decoded, .. } =
        record(device_for(""), None, 1, "bloom=off lights=1 events=on rendering=render_pass");
    let (sides, mut tried) = ([planned, decoded], 0);
    assert_eq!(differences(&sides[0], &sides[1], Bytes::Equal), BTreeSet::new());
    for side in 0..2 {
        for (submit, commands) in list(&sides[side][0]["submit"]).iter().enumerate() {
            for (place, command) in list(&commands["command"]).iter().enumerate() {
                for key in ["uses", "barrier", "incoming", "outgoing", "dependencies", "attachments"] {
                    let is_compared = |it: &Value| !is_undeclared(it) && !orders_nothing(it);
                    for (item, _) in list(&command[key]).iter().enumerate().filter(|(_, it)| is_compared(it)) {
                        let mut broken = sides.clone();
                        broken[side][0]["submit"][submit]["command"][place][key].as_array_mut().unwrap().remove(item);
                        assert!(
                            !differences(&broken[0], &broken[1], Bytes::Equal).is_empty(),
                            "{}",
                            command[key][item]
                        );
                        tried += 1;
                    }
                }
            }
        }
    }
    assert!(tried > 50, "{tried}");
}

/// The kinds and resources of some hazards. A recording numbers a resource's copies.
fn kinds_and_resources<'a>(hazards: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for hazard in hazards {
        for name in list(&hazard["resources"]).iter().chain([&hazard["resource"]]).map(text) {
            let name = name.split(" #").next().unwrap();
            found.insert(format!("{} on {name}", text(&hazard["kind"])));
        }
    }
    found
}

/// The recording must have the hazards that the lab's checker finds, and no others. Returns those that are only possible.
fn uncertain_hazards(recorded: &RecordedLab, fault: &str) -> Vec<String> {
    let expected = kinds_and_resources(list(&recorded.lab_report["checker"]["hazards"]));
    let hazards = list(&recorded.outcome.json["hazards"]);
    let found = kinds_and_resources(hazards.iter().filter(|hazard| !is_overwrite_without_transfer(hazard)));
    assert_eq!(found, expected, "{fault}");
    assert_eq!(recorded.outcome.status, 1, "{fault}");
    let certain = kinds_and_resources(hazards.iter().filter(|hazard| hazard["certain"] == true));
    found.difference(&certain).map(|hazard| format!("{fault}: {hazard}")).collect()
}

/// Of `missing-release` the GPU gets neither half, which is the same kind of hazard.
#[test]
fn every_named_fault_shows_in_a_recording() {
    let mut uncertain = Vec::new();
    for fault in list(&synclab().args(["faults", "--json"]).run().exits(0).json["faults"]) {
        let name = text(&fault["name"]);
        uncertain.extend(uncertain_hazards(&record(device_for(""), None, 5, &format!("--break={name}")), name));
    }
    // The shader's view has all layers, and it need not sample the one that is unguarded.
    assert_eq!(uncertain, ["missed-layer: read-after-write on shadow map"]);
}

/// The lab never breaks a dependency of the swapchain itself: tests/programs does.
#[test]
fn faults_show_in_a_window_too() {
    let Some(display) = Display::x11(640, 640) else { return };
    for name in ["missing-semaphore", "history-discarded"] {
        let recorded = record(device_for(""), Some(&display), 5, &format!("--break={name}"));
        assert_eq!(uncertain_hazards(&recorded, name), [""; 0]);
    }
}
