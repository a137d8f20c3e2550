//! A Plan in words, for the terminal, the inspector and the labels of a capture.

use crate::sync::masks::mask_names;
use crate::sync::plan::{
    Barrier, Command, HostWait, Pass, Plan, QueueId, Range, Reason, Region, Rendering, ResourceKind, SemaphoreId,
    Signal, Submit, Use, Wait,
};
use std::fmt::{self, Write};

pub fn frames_ago_suffix(frames_ago: u32) -> String {
    match frames_ago {
        0 => String::new(),
        1 => " (1 frame ago)".into(),
        frames => format!(" ({frames} frames ago)"),
    }
}

impl Plan {
    /// Names a region as people would: `bloom mip 2`, `trails (1 frame ago)`.
    pub fn describe(&self, region: &Region) -> String {
        let resource = &self.resources[region.resource];
        let span = |unit: &str, first: u32, count: u32, all: u32| match count {
            _ if count == all => String::new(),
            1 => format!(" {unit} {first}"),
            _ => format!(" {unit}s {first}-{}", first + count - 1),
        };
        let part = match (region.range, &resource.kind) {
            (range, kind) if range == kind.whole() => String::new(),
            (Range::Bytes { offset, size }, _) if offset.saturating_add(size) == u64::MAX => {
                format!(" bytes {offset}..")
            }
            (Range::Bytes { offset, size }, _) => format!(" bytes {offset}..{}", offset + size),
            (
                Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
                ResourceKind::Image { mips, layers, aspects: all, .. },
            ) => {
                let aspect = if aspects == *all { String::new() } else { format!(" {aspects:?}").to_lowercase() };
                span(if resource.has_planes { "plane" } else { "mip" }, base_mip, mip_count, *mips)
                    + &span("layer", base_layer, layer_count, *layers)
                    + &aspect
            }
            (Range::Image { .. }, _) => String::new(),
        };
        format!("{}{part}{}", resource.name, frames_ago_suffix(region.frames_ago))
    }

    fn describe_semaphore(&self, semaphore: SemaphoreId, value: u64) -> String {
        let name = &self.semaphores[semaphore].name;
        if value == 1 { format!("\"{name}\"") } else { format!("\"{name}\" = {value}") }
    }

    pub fn describe_wait(&self, wait: &Wait) -> String {
        let semaphore = self.describe_semaphore(wait.semaphore, wait.value);
        format!("wait for {semaphore}{} at {}", frames_ago_suffix(wait.frames_ago), mask_names(wait.stages))
    }

    pub fn describe_signal(&self, signal: &Signal) -> String {
        format!("signal {} at {}", self.describe_semaphore(signal.semaphore, signal.value), mask_names(signal.stages))
    }

    pub fn describe_host_wait(&self, wait: HostWait) -> String {
        let (what, frames_ago) = match wait {
            HostWait::Fence { fence, frames_ago } => (format!("fence \"{}\"", self.fences[fence]), frames_ago),
            HostWait::Semaphore { semaphore, value, frames_ago } => {
                (self.describe_semaphore(semaphore, value), frames_ago)
            }
            HostWait::QueueIdle(queue) => (format!("the {} queue to go idle", self.queues[queue].name), 0),
            HostWait::DeviceIdle => ("the device to go idle".into(), 0),
        };
        format!("the host waits for {what}{}", frames_ago_suffix(frames_ago))
    }

    pub fn describe_command(&self, command: &Command) -> String {
        match command {
            Command::Pass(Pass { name, subpass: None, .. }) => format!("pass {name}"),
            Command::Pass(Pass { name, .. }) => format!("render pass {name}"),
            Command::Barrier(_) => "barrier".into(),
            Command::SetEvent { event, .. } => format!("set event \"{}\"", self.events[*event].name),
            Command::WaitEvent { event, .. } => format!("wait for event \"{}\"", self.events[*event].name),
            Command::ResetEvent { event, stages } => {
                format!("reset event \"{}\" at {}", self.events[*event].name, mask_names(stages))
            }
            Command::BeginRendering(Rendering { name, dependencies: None, .. }) => format!("begin rendering {name}"),
            Command::BeginRendering(Rendering { name, .. }) => format!("begin render pass {name}"),
            Command::NextSubpass => "next subpass".into(),
            Command::EndRendering => "end rendering".into(),
        }
    }

    pub fn describe_use(&self, used: &Use) -> String {
        let layout = if used.layout == Default::default() { String::new() } else { format!(" in {:?}", used.layout) };
        format!("{}: {}{layout}", self.describe(&used.region), used.scope)
    }

    /// What the entry covers and, in a submit to `queue`, which half of a transfer it is.
    pub fn describe_subject(&self, barrier: &Barrier, queue: QueueId) -> String {
        let subject = barrier.region.map_or("all memory".into(), |region| self.describe(&region));
        match barrier.transfer {
            Some(transfer) if barrier.is_release_on(self.queues[queue].family) => {
                format!("release {subject} to family {}", transfer.dst_family)
            }
            Some(transfer) => format!("acquire {subject} from family {}", transfer.src_family),
            None => subject,
        }
    }

    pub fn describe_masks(barrier: &Barrier) -> Vec<String> {
        let mut lines = vec![format!("src {}", barrier.src), format!("dst {}", barrier.dst)];
        if barrier.changes_layout() {
            lines.push(format!("layout {:?} -> {:?}", barrier.old_layout, barrier.new_layout));
        }
        if barrier.transfer.is_some_and(|transfer| transfer.use_all_stages) {
            lines.push("flag QUEUE_FAMILY_OWNERSHIP_TRANSFER_USE_ALL_STAGES".into());
        }
        lines
    }

    /// A few lines for each pass and dependency, for comparing two plans.
    pub fn dependency_lines(&self) -> Vec<Vec<String>> {
        let mut all = Vec::new();
        for submit in &self.submits {
            let queue = &self.queues[submit.queue].name;
            all.extend(submit.waits.iter().map(|wait| vec![format!("{queue}: {}", self.describe_wait(wait))]));
            for command in &submit.commands {
                let call = format!("{queue}: {}", self.describe_command(command));
                all.extend(matches!(command, Command::Pass(_)).then(|| vec![call.clone()]));
                all.extend(command.barriers().map(|barrier| {
                    let title = format!("{call}, {}", self.describe_subject(barrier, submit.queue));
                    [title].into_iter().chain(Self::describe_masks(barrier)).collect()
                }));
            }
        }
        all
    }

    fn write_submit(&self, out: &mut impl Write, submit: &Submit) -> fmt::Result {
        let reasons = |out: &mut dyn Write, indent: &str, reasons: &[Reason]| {
            reasons.iter().try_for_each(|reason| writeln!(out, "{indent}because of {reason}"))
        };
        submit.host_waits.iter().try_for_each(|&wait| writeln!(out, "  first {}", self.describe_host_wait(wait)))?;
        for wait in &submit.waits {
            writeln!(out, "  {}", self.describe_wait(wait))?;
            reasons(out, "      ", &wait.reasons)?;
        }
        for command in &submit.commands {
            writeln!(out, "  {}", self.describe_command(command))?;
            if let Command::Pass(pass) = command {
                pass.uses.iter().try_for_each(|used| writeln!(out, "    uses {}", self.describe_use(used)))?;
            }
            let kind = if matches!(command, Command::Pass(_)) { "subpass dependency on " } else { "" };
            for barrier in command.barriers() {
                writeln!(out, "    {kind}{}", self.describe_subject(barrier, submit.queue))?;
                Self::describe_masks(barrier).iter().try_for_each(|line| writeln!(out, "      {line}"))?;
                reasons(out, "      ", &barrier.reasons)?;
            }
        }
        submit.signals.iter().try_for_each(|signal| writeln!(out, "  {}", self.describe_signal(signal)))?;
        if self.serialize { writeln!(out, "  the host waits for the queue to go idle") } else { Ok(()) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(frames) = self.frames_in_flight {
            writeln!(out, "The host waits for frame f - {frames} before it submits frame f.")?;
        }
        for (index, submit) in self.submits.iter().enumerate() {
            let queue = &self.queues[submit.queue];
            writeln!(out, "\nsubmit {} to the {} queue (family {})", index + 1, queue.name, queue.family)?;
            self.write_submit(out, submit)?;
        }
        Ok(())
    }
}
