//! The links of a dependency chain, and the things at a plan's sites, in a line each.

use crate::sync::checker::LinkKind;
use crate::sync::masks::mask_names;
use crate::sync::plan::{Command, Item, Plan, Site};

impl Plan {
    /// Such as `barrier on hdr`, `release particles to family 0` or `wait for "compute" at VERTEX_SHADER`.
    pub fn describe_site(&self, site: Site) -> String {
        let submit = &self.submits[site.submit];
        match (self.command_at(site), self.barrier_at(site), site.item) {
            (Some(command), Some(entry), _) => {
                let subject = self.describe_subject(entry, submit.queue);
                match command {
                    _ if entry.transfer.is_some() => subject,
                    Command::Pass(_) => format!("subpass dependency on {subject}"),
                    Command::Barrier(_) => format!("barrier on {subject}"),
                    _ => format!("{} on {subject}", self.describe_command(command)),
                }
            }
            (Some(command), ..) => {
                command.name().map_or_else(|| self.describe_command(command), |name| name.to_string())
            }
            (None, _, Some(Item::Wait(index))) => self.describe_wait(&submit.waits[index]),
            (None, _, Some(Item::Signal(index))) => self.describe_signal(&submit.signals[index]),
            (None, _, Some(Item::HostWait(index))) => self.describe_host_wait(submit.host_waits[index]),
            (None, ..) => format!("submit {} to {}", site.submit + 1, self.queues[submit.queue].name),
        }
    }

    pub fn describe_link(&self, link: LinkKind) -> String {
        match link {
            LinkKind::Call(site) => match self.barrier_at(site) {
                Some(entry) => {
                    let [src, dst] = [entry.src, entry.dst].map(|side| mask_names(side.stages));
                    format!("{}: {src} to {dst}", self.describe_site(site))
                }
                None => self.describe_site(site),
            },
            LinkKind::Subpass { begin, from, to } => {
                let [from, to] =
                    [from, to].map(|side| side.map_or("outside".into(), |index| format!("subpass {index}")));
                format!("the dependency of {} from {from} to {to}", self.describe_site(begin))
            }
            LinkKind::Signal(site) | LinkKind::Wait(site) | LinkKind::HostWait(site) => self.describe_site(site),
            LinkKind::FramesInFlight => {
                format!("the host waits for frame f - {} before it submits frame f", self.frames_in_flight.unwrap_or(0))
            }
            LinkKind::Serialize(site) => format!("the host waits for the queue after {}", self.describe_site(site)),
            LinkKind::Submit(site) => format!("only then comes {}", self.describe_site(site)),
            LinkKind::RasterizationOrder => "rasterization order, within one subpass".into(),
            LinkKind::LoadOperation(begin) => {
                format!("the load operation of {} comes first", self.describe_site(begin))
            }
            LinkKind::StoreOperation(begin) => {
                format!("the store operation of {} comes last", self.describe_site(begin))
            }
        }
    }
}

impl LinkKind {
    /// What stands for it in the plan, if anything does.
    pub fn site(self) -> Option<Site> {
        match self {
            Self::Call(site) | Self::Signal(site) | Self::Wait(site) | Self::HostWait(site) => Some(site),
            Self::Subpass { begin, .. } | Self::LoadOperation(begin) | Self::StoreOperation(begin) => Some(begin),
            Self::FramesInFlight | Self::Serialize(_) | Self::Submit(_) | Self::RasterizationOrder => None,
        }
    }
}
