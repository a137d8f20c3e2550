//! Gathers the commands of one batch.
//!
//! A frame has thousands of draws that read the same things, and no barrier can come between two of them unless it is
//! recorded there. So draws that only read are merged, and each distinct use is listed once.

use super::model::Model;
use super::resources::{ResourcePart, ResourceTable};
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{PassBoundary, StackId};
use crate::sync::checker::{CommandNote, Unseen};
use crate::sync::masks::{Layout, Scope};
use crate::sync::plan::{Command, Name, Pass, Range, Reach, Rect, Region, ResourceId, Use};
use rustc_hash::{FxHashMap, FxHashSet};

/// Labels nest no deeper than this, and this many of the innermost name a pass.
const DEEPEST_LABEL: usize = 64;
const NAMING_LABELS: usize = 3;
/// A merged pass lists this many uses as they are. After that, ranges that follow each other are joined, across the
/// padding that aligns a shader's bindings.
const EXACT_USES: usize = 16;
const PADDING: u64 = 256;

/// The debug labels that are open on a queue. They outlast command buffers and submits.
#[derive(Default)]
pub struct OpenLabels {
    /// Each with the name that it gives to passes.
    open: Vec<(String, Name)>,
    beyond: usize,
}

/// One access of a command.
#[derive(Clone, Copy)]
pub struct Touch {
    pub target: ResourcePart,
    pub scope: Scope,
    pub layout: Layout,
    pub reach: Reach,
    pub fixed_byte: Option<(u64, bool)>,
    pub rect: Option<Rect>,
    pub writes: bool,
    pub is_partial: bool,
    pub is_atomic: bool,
}

/// The batch that is being decoded.
pub struct BatchBuilder<'a> {
    pub model: &'a mut Model,
    pub resources: &'a mut ResourceTable,
    pub labels: &'a mut OpenLabels,
    pub queue_label: Option<Name>,
    pub family: u32,
    /// The number of the entry that submitted it. Absent if no read may be left out.
    pub submitted_at: Option<u64>,
    pub commands: Vec<Command>,
    pub notes: Vec<CommandNote>,
    /// In a timed recording, each with the place of the command that follows it.
    pub boundaries: Vec<(usize, PassBoundary)>,
    /// What the command that is being decoded does.
    touches: Vec<Touch>,
    unseen: Unseen,
    blind_spots: Vec<BlindSpot>,
    merged: Merged,
}

/// What the draws since the last barrier or bound of a subpass have listed.
#[derive(Default)]
struct Merged {
    listed: FxHashSet<(Region, Scope, Layout, Reach)>,
    /// What their shaders have written. Each read of those counts.
    written: FxHashSet<ResourceId>,
    /// The last command is a merged pass, and these are its latest uses of each buffer.
    is_open: bool,
    latest: FxHashMap<(ResourceId, Scope), usize>,
}

impl OpenLabels {
    /// A label begins, or the last one ends.
    pub fn note(&mut self, label: Option<&str>) {
        match label {
            Some(_) if self.open.len() == DEEPEST_LABEL => self.beyond += 1,
            Some(label) => {
                let outer = self.open.iter().skip((self.open.len() + 1).saturating_sub(NAMING_LABELS));
                let name = outer.map(|outer| outer.0.as_str()).chain([label]).collect::<Vec<_>>().join(" / ");
                self.open.push((label.into(), name.into()));
            }
            None if self.beyond > 0 => self.beyond -= 1,
            None => drop(self.open.pop()),
        }
    }

    pub fn name(&self) -> Option<&Name> {
        self.open.last().map(|label| &label.1)
    }
}

impl Touch {
    pub fn read(target: ResourcePart, scope: Scope, reach: Reach) -> Self {
        let layout = Layout::UNDEFINED;
        Self {
            target,
            scope,
            layout,
            reach,
            fixed_byte: None,
            rect: None,
            writes: false,
            is_partial: false,
            is_atomic: false,
        }
    }

    pub fn write(target: ResourcePart, scope: Scope, reach: Reach) -> Self {
        Self { writes: true, ..Self::read(target, scope, reach) }
    }
}

impl<'a> BatchBuilder<'a> {
    pub fn new(
        model: &'a mut Model,
        resources: &'a mut ResourceTable,
        labels: &'a mut OpenLabels,
        family: u32,
    ) -> Self {
        let (queue_label, submitted_at, commands, notes, touches, unseen, blind_spots, merged) = Default::default();
        Self {
            model,
            resources,
            labels,
            queue_label,
            family,
            submitted_at,
            commands,
            notes,
            boundaries: Vec::new(),
            touches,
            unseen,
            blind_spots,
            merged,
        }
    }

    /// Adds an access to the command that is being decoded.
    pub fn touch(&mut self, touch: Touch) {
        let Touch { target, layout, writes, .. } = touch;
        let is_idle = |now| self.resources.is_idle_read(self.model, now, target, layout, self.family);
        if writes || !self.submitted_at.is_some_and(is_idle) {
            self.touches.push(touch);
        }
    }

    /// A predicate decides whether that command makes the accesses that it has so far.
    pub fn make_uncertain(&mut self) {
        self.touches.iter_mut().for_each(|touch| touch.reach = Reach::Perhaps);
    }

    /// That command may rely on barriers in a way that its uses do not show.
    pub fn withhold_advice(&mut self, unseen: Unseen) {
        self.unseen = self.unseen.max(unseen);
    }

    /// That command may make accesses that are not listed.
    pub fn miss(&mut self, unseen: Unseen, cause: BlindSpot) {
        if unseen >= Unseen::Writes && cause != BlindSpot::DeviceAddresses {
            self.model.hidden_write = Some(self.model.frame);
        }
        self.withhold_advice(unseen);
        self.blind_spots.extend(Some(cause).filter(|cause| !self.blind_spots.contains(cause)));
    }

    /// For what a valid program cannot lack.
    pub fn known<T>(&mut self, object: Option<T>) -> Option<T> {
        if object.is_none() {
            self.miss(Unseen::Anything, BlindSpot::UnknownObjects);
        }
        object
    }

    pub fn region(&mut self, target: ResourcePart) -> Option<Region> {
        if let Some(cause) = self.resources.get(target.key).and_then(|tracked| tracked.blind_spot) {
            self.miss(Unseen::Anything, cause);
        }
        let region = self.resources.region(self.model, target);
        self.known(region)
    }

    /// The labels that are open, or else the function and any name that its pipeline has.
    pub fn name(&self, function: &str, pipeline: Option<&Name>) -> Name {
        let unlabelled = || pipeline.map_or(function.into(), |pipeline| format!("{function} ({pipeline})").into());
        self.labels.name().or(self.queue_label.as_ref()).cloned().unwrap_or_else(unlabelled)
    }

    /// Ends the command as a pass of its own.
    pub fn end_pass(&mut self, function: &str, pipeline: Option<&Name>, stack: StackId) {
        let mut touches = std::mem::take(&mut self.touches);
        let uses: Vec<_> =
            touches.drain(..).filter_map(|touch| self.usage(touch).map(|it| (it, touch.writes))).collect();
        self.touches = touches;
        self.merged.written.extend(uses.iter().filter(|it| it.1).map(|it| it.0.region.resource));
        let uses = uses.into_iter().map(|it| it.0).collect();
        self.add(Command::Pass(Pass { name: self.name(function, pipeline), uses, ..Pass::default() }), stack);
        self.count_command();
    }

    /// Ends a draw whose accesses cannot conflict with those of other such draws.
    pub fn end_merged(&mut self, function: &str, stack: StackId) {
        let mut touches = std::mem::take(&mut self.touches);
        for touch in touches.drain(..) {
            let Some(usage) = self.usage(touch) else { continue };
            let is_new = self.merged.listed.insert((usage.region, usage.scope, usage.layout, usage.reach));
            if is_new || (!touch.writes && self.merged.written.contains(&usage.region.resource)) {
                self.open_merged(function, stack);
                self.list(usage);
            }
        }
        self.touches = touches;
        if self.unseen > Unseen::Nothing {
            self.open_merged(function, stack);
        }
        self.count_command();
    }

    fn open_merged(&mut self, function: &str, stack: StackId) {
        let label = self.labels.name().or(self.queue_label.as_ref());
        let last =
            self.commands.last().and_then(Command::name).zip(self.notes.last_mut()).filter(|_| self.merged.is_open);
        match last {
            Some((name, note)) if note.origin == stack && label.map_or(function, |label| label) == &**name => {
                note.unseen = note.unseen.max(std::mem::take(&mut self.unseen));
            }
            _ => {
                self.add(Command::Pass(Pass { name: self.name(function, None), ..Pass::default() }), stack);
                self.merged.is_open = true;
                self.merged.latest.clear();
            }
        }
    }

    fn list(&mut self, usage: Use) {
        let Some(Command::Pass(Pass { uses, .. })) = self.commands.last_mut() else { return };
        if let Range::Bytes { offset, size } = usage.region.range
            && let place = *self.merged.latest.entry((usage.region.resource, usage.scope)).or_insert(uses.len())
        {
            let padding = match usage.reach {
                Reach::All => 0,
                Reach::Gapped { longest_gap } => longest_gap,
                _ => PADDING,
            };
            if uses.len() > EXACT_USES
                && let Some(latest) = uses.get_mut(place).filter(|latest| latest.reach == usage.reach)
                && let Range::Bytes { offset: start, size: length } = &mut latest.region.range
                && (*start..=(*start + *length).saturating_add(padding)).contains(&offset)
            {
                return *length = (offset + size - *start).max(*length);
            }
            self.merged.latest.insert((usage.region.resource, usage.scope), uses.len());
        }
        uses.push(usage);
    }

    fn usage(&mut self, touch: Touch) -> Option<Use> {
        let Touch { rect, is_partial: partial, is_atomic: atomic, reach, fixed_byte, .. } = touch;
        Some(Use {
            rect,
            partial,
            atomic,
            reach,
            fixed_byte,
            ..Use::new(self.region(touch.target)?, touch.scope, touch.layout)
        })
    }

    fn count_command(&mut self) {
        self.model.coverage.commands += u64::from(self.model.counts);
        self.count_blind_spots();
    }

    fn count_blind_spots(&mut self) {
        self.blind_spots.drain(..).for_each(|cause| self.model.miss(cause));
    }

    /// Adds a command that is no pass. The draws after it are listed afresh.
    pub fn push(&mut self, command: Command, stack: StackId) -> &mut CommandNote {
        self.count_blind_spots();
        if !self.merged.listed.is_empty() || !self.merged.written.is_empty() {
            self.merged.listed.clear();
            self.merged.written.clear();
        }
        self.add(command, stack)
    }

    fn add(&mut self, command: Command, origin: StackId) -> &mut CommandNote {
        self.merged.is_open = false;
        self.commands.push(command);
        self.notes.push_mut(CommandNote { origin, unseen: std::mem::take(&mut self.unseen), ..CommandNote::default() })
    }
}
