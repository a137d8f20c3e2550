//! A Plan in words, for the terminal, the inspector and the labels of a capture.

use super::masks::mask_names;
use super::plan::{Barrier, Command, Pass, Plan, Reason, Signal, Submit, Use, Wait, frames_ago_suffix};
use std::fmt::{self, Write};

impl Plan {
    pub fn describe_wait(wait: &Wait) -> String {
        format!("wait for \"{}\"{} at {}", wait.semaphore, frames_ago_suffix(wait.frames_ago), mask_names(wait.stages))
    }

    pub fn describe_signal(signal: &Signal) -> String {
        format!("signal \"{}\" at {}", signal.semaphore, mask_names(signal.stages))
    }

    pub fn describe_command(command: &Command) -> String {
        match command {
            Command::Pass(Pass { name, subpass: None, .. }) => format!("pass {name}"),
            Command::Pass(Pass { name, .. }) => format!("render pass {name}"),
            Command::Barrier(_) => "barrier".into(),
            Command::SetEvent { event, .. } => format!("set event \"{event}\""),
            Command::WaitEvent { event, .. } => format!("wait for event \"{event}\""),
        }
    }

    pub fn describe_use(&self, used: &Use) -> String {
        let layout = if used.layout == Default::default() { String::new() } else { format!(" in {:?}", used.layout) };
        format!("{}: {}{layout}", self.describe(&used.region), used.scope)
    }

    /// What the entry covers and, in a submit to `queue`, which half of a transfer it is.
    pub fn describe_subject(&self, barrier: &Barrier, queue: usize) -> String {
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
            all.extend(submit.waits.iter().map(|wait| vec![format!("{queue}: {}", Self::describe_wait(wait))]));
            for command in &submit.commands {
                let call = format!("{queue}: {}", Self::describe_command(command));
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
        for wait in &submit.waits {
            writeln!(out, "  {}", Self::describe_wait(wait))?;
            reasons(out, "      ", &wait.reasons)?;
        }
        for command in &submit.commands {
            writeln!(out, "  {}", Self::describe_command(command))?;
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
        submit.signals.iter().try_for_each(|signal| writeln!(out, "  {}", Self::describe_signal(signal)))?;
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
