//! The picture's columns: a frame's passes, calls and semaphores in the order of their submission.

use crate::spelling::one_line;
use crate::sync::plan::{Command, Item, Name, Plan, QueueId, Site};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Widths, in those of a pass.
const CALL_WIDTH: f32 = 0.5;
const SUBMIT_GAP: f32 = 0.3;

/// What a column stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnKind {
    /// All of a submit's waits, the host's included.
    Waits,
    Pass,
    Barrier,
    Event,
    /// The next subpass, or the end of a rendering.
    Bound,
    Signals,
}

/// One or more commands, or a submit's semaphores.
pub struct Column {
    pub kind: ColumnKind,
    pub submit: usize,
    pub queue: QueueId,
    /// Empty for semaphores.
    pub commands: Range<usize>,
    /// Of a pass or a rendering.
    pub name: Option<Name>,
    /// How many passes are folded into it.
    pub passes: usize,
    /// Where its group begins, if it is one that folds.
    pub group: Option<Site>,
    /// In widths of a pass.
    pub span: Range<f32>,
}

/// Which groups are open. A group is a rendering, or a run of passes with one name.
#[derive(Default)]
pub struct OpenGroups {
    pub all: bool,
    /// Those with a hazard inside have been opened.
    pub shows_hazards: bool,
    exceptions: FxHashSet<Site>,
}

/// All columns, from left to right.
#[derive(Default)]
pub struct Columns {
    pub all: Vec<Column>,
    pub width: f32,
    pub has_groups: bool,
}

impl OpenGroups {
    pub fn all(all: bool) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn toggle(&mut self, group: Site) {
        if !self.exceptions.remove(&group) {
            self.exceptions.insert(group);
        }
    }

    pub fn has(&self, group: Site) -> bool {
        self.all != self.exceptions.contains(&group)
    }
}

impl Column {
    pub fn middle(&self) -> f32 {
        0.5 * (self.span.start + self.span.end)
    }

    /// Its first command, or else its submit.
    pub fn site(&self) -> Site {
        Site { submit: self.submit, command: self.commands.clone().next(), item: None }
    }

    /// The innermost label of its name, which says the most, and how many passes it stands for.
    pub fn title(&self) -> String {
        let name = self.name.as_deref().and_then(|name| name.rsplit(" / ").next()).unwrap_or_default();
        one_line(name) + &if self.passes > 1 { format!(" ×{}", self.passes) } else { String::new() }
    }

    pub fn is_folded(&self) -> bool {
        self.commands.len() > 1
    }
}

impl Columns {
    pub fn of(plan: &Plan, open: &OpenGroups) -> Self {
        let mut columns = Self::default();
        for (index, submit) in plan.submits.iter().enumerate() {
            let (commands, start) = (&submit.commands[..], columns.all.len());
            if !submit.waits.is_empty() || !submit.host_waits.is_empty() {
                columns.push(plan, index, ColumnKind::Waits, 0..0, None);
            }
            let mut next = 0;
            while next < commands.len() {
                let places = next..next + group_length(&commands[next..]);
                let group = (places.len() > 1).then_some(Site::of_command(index, next));
                (next, columns.has_groups) = (places.end, columns.has_groups || group.is_some());
                match group.is_some_and(|group| open.has(group)) {
                    true => places.for_each(|it| columns.push(plan, index, kind_of(&commands[it]), it..it + 1, group)),
                    false => columns.push(plan, index, kind_of(&commands[places.start]), places, group),
                }
            }
            if !submit.signals.is_empty() || columns.all.len() == start {
                columns.push(plan, index, ColumnKind::Signals, next..next, None);
            }
            columns.width += SUBMIT_GAP;
        }
        columns
    }

    fn push(&mut self, plan: &Plan, submit: usize, kind: ColumnKind, commands: Range<usize>, group: Option<Site>) {
        let (queue, own) = (plan.submits[submit].queue, &plan.submits[submit].commands[commands.clone()]);
        let span = self.width..self.width + if kind == ColumnKind::Pass { 1.0 } else { CALL_WIDTH };
        let passes = own.iter().filter(|command| matches!(command, Command::Pass(_))).count();
        let name = own.first().and_then(Command::name).cloned();
        self.width = span.end;
        self.all.push(Column { kind, submit, queue, commands, name, passes, group, span });
    }

    /// The place of the column that shows what is at `site`.
    pub fn of_site(&self, site: Site) -> Option<usize> {
        let first = self.all.partition_point(|column| column.submit < site.submit);
        let own = &self.all[first..self.all.partition_point(|column| column.submit <= site.submit)];
        let place = match (site.command, site.item) {
            (Some(command), _) => own.partition_point(|column| column.commands.end <= command),
            (None, Some(Item::Wait(_) | Item::HostWait(_))) => 0,
            (None, _) => own.len().checked_sub(1)?,
        };
        (place < own.len()).then_some(first + place)
    }

    /// The places of those that lie at least partly in `span`.
    pub fn within(&self, span: Range<f32>) -> Range<usize> {
        let first = self.all.partition_point(|column| column.span.end <= span.start);
        first..self.all.partition_point(|column| column.span.start < span.end).max(first)
    }
}

fn group_length(commands: &[Command]) -> usize {
    match &commands[0] {
        Command::BeginRendering(_) => {
            commands.iter().position(|command| *command == Command::EndRendering).map_or(commands.len(), |end| end + 1)
        }
        Command::Pass(first) => commands
            .iter()
            .take_while(|command| matches!(command, Command::Pass(pass) if pass.name == first.name))
            .count(),
        _ => 1,
    }
}

fn kind_of(command: &Command) -> ColumnKind {
    match command {
        Command::Pass(_) | Command::BeginRendering(_) => ColumnKind::Pass,
        Command::Barrier(_) => ColumnKind::Barrier,
        Command::SetEvent { .. } | Command::WaitEvent { .. } | Command::ResetEvent { .. } => ColumnKind::Event,
        Command::NextSubpass | Command::EndRendering => ColumnKind::Bound,
    }
}
