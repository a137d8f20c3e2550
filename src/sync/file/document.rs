//! A plan in the shape of a plan file, for JSON and TOML alike.

use crate::sync::masks::{Aspects, Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Barrier, Command, Plan, Range, Reason, Region, Resource, ResourceKind, Submit, Use};
use serde_json::{Map, Value};

/// Every field is stated, and each mask or layout also as a number, under its key with `_bits` appended.
pub fn to_json(plan: &Plan) -> Value {
    Writer { plan, explicit: true }.plan()
}

/// Without the numbers, and without what a reader would assume.
pub fn tidy(plan: &Plan) -> Value {
    Writer { plan, explicit: false }.plan()
}

struct Writer<'a> {
    plan: &'a Plan,
    explicit: bool,
}

struct Fields {
    map: Map<String, Value>,
    explicit: bool,
}

impl Fields {
    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.map.insert(key.into(), value.into());
        self
    }

    fn unless<T: Into<Value> + PartialEq>(self, key: &str, value: T, default: T) -> Self {
        if self.explicit || value != default { self.with(key, value) } else { self }
    }

    fn list(self, key: &str, values: impl Iterator<Item = Value>) -> Self {
        self.unless(key, values.collect(), Vec::new())
    }

    fn named(self, key: &str, name: String, bits: impl Into<Value>) -> Self {
        let named = self.with(key, name);
        if named.explicit { named.with(&format!("{key}_bits"), bits) } else { named }
    }

    fn stages(self, key: &str, stages: Stages) -> Self {
        self.named(key, mask_names(stages), stages.as_raw())
    }

    fn scope(self, side: &str, Scope { stages, accesses }: Scope) -> Self {
        self.stages(&format!("{side}stage"), stages).named(
            &format!("{side}access"),
            mask_names(accesses),
            accesses.as_raw(),
        )
    }

    fn layout(self, key: &str, layout: Layout) -> Self {
        self.named(key, format!("{layout:?}"), layout.as_raw())
    }

    fn aspects(self, key: &str, aspects: Aspects, default: Aspects) -> Self {
        if self.explicit || aspects != default { self.named(key, mask_names(aspects), aspects.as_raw()) } else { self }
    }

    fn why(self, reasons: &[Reason]) -> Value {
        self.list("why", reasons.iter().map(|reason| reason.to_string().into())).into()
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        fields.map.into()
    }
}

impl Writer<'_> {
    fn fields(&self) -> Fields {
        Fields { map: Map::new(), explicit: self.explicit }
    }

    fn plan(&self) -> Value {
        let plan = self.plan;
        let queues = plan.queues.iter().fold(self.fields(), |all, queue| {
            all.with(&queue.name, self.fields().with("kind", queue.kind.to_string()).with("family", queue.family))
        });
        let resources = plan.resources.iter().fold(self.fields(), |all, one| all.with(&one.name, self.resource(one)));
        self.fields()
            .with("version", super::VERSION)
            .unless("frames_in_flight", plan.frames_in_flight, None)
            .unless("serialize", plan.serialize, false)
            .unless("legacy", plan.legacy, false)
            .unless("maintenance9", plan.maintenance9, false)
            .with("queues", queues)
            .with("resources", resources)
            .list("submit", plan.submits.iter().map(|submit| self.submit(submit)))
            .into()
    }

    fn resource(&self, resource: &Resource) -> Fields {
        let kind = |name: &str| self.fields().with("kind", name);
        let fields = match resource.kind {
            ResourceKind::Buffer { size } => kind("buffer").unless("size", size, u64::MAX),
            ResourceKind::Image { mips, layers, aspects, implicit_transfer } => kind("image")
                .unless("mips", mips, 1)
                .unless("layers", layers, 1)
                .aspects("aspects", aspects, Aspects::COLOR)
                .unless("implicit_transfer", implicit_transfer, false),
            ResourceKind::Swapchain { ref acquired, ref presented } => {
                kind("swapchain").with("acquired", &**acquired).with("presented", &**presented)
            }
        };
        fields.unless("sharing", resource.sharing.to_string(), "exclusive".into()).unless("copies", resource.copies, 1)
    }

    fn submit(&self, submit: &Submit) -> Value {
        let semaphore = |name: &str, stages| self.fields().with("semaphore", name).stages("stage", stages);
        let waits = submit.waits.iter().map(|wait| {
            semaphore(&wait.semaphore, wait.stages).unless("frames_ago", wait.frames_ago, 0).why(&wait.reasons)
        });
        self.fields()
            .with("queue", &*self.plan.queues[submit.queue].name)
            .list("wait", waits)
            .list("signal", submit.signals.iter().map(|signal| semaphore(&signal.semaphore, signal.stages).into()))
            .list("command", submit.commands.iter().map(|command| self.command(command).into()))
            .into()
    }

    fn command(&self, command: &Command) -> Fields {
        let entries = |barriers: &[Barrier]| barriers.iter().map(|barrier| self.barrier(barrier)).collect::<Value>();
        let fields = self.fields();
        match command {
            Command::Pass(pass) => {
                let uses: Value = pass.uses.iter().map(|usage| self.usage(usage)).collect();
                let subpass = pass.subpass.as_ref();
                fields
                    .with("pass", &*pass.name)
                    .unless("incoming", subpass.map(|subpass| entries(&subpass.incoming)), None)
                    .with("uses", uses)
                    .unless("outgoing", subpass.map(|subpass| entries(&subpass.outgoing)), None)
            }
            Command::Barrier(barriers) => fields.with("barrier", entries(barriers)),
            Command::SetEvent { event, barriers } => {
                fields.with("set_event", &**event).with("barrier", entries(barriers))
            }
            Command::WaitEvent { event, barriers } => {
                fields.with("wait_event", &**event).with("barrier", entries(barriers))
            }
        }
    }

    fn usage(&self, usage: &Use) -> Fields {
        let fields = self.region(usage.region).scope("", usage.scope);
        let fields = if is_image(usage.region) { fields.layout("layout", usage.layout) } else { fields };
        fields.unless("discard", usage.discard, false)
    }

    fn barrier(&self, barrier: &Barrier) -> Value {
        let start = barrier
            .region
            .map_or_else(|| self.fields().unless("resource", Value::Null, Value::Null), |region| self.region(region));
        let mut fields = start.scope("src_", barrier.src).scope("dst_", barrier.dst);
        let layouts = [barrier.old_layout, barrier.new_layout];
        if barrier.region.is_some_and(is_image) && (self.explicit || layouts != [Layout::UNDEFINED; 2]) {
            fields = fields.layout("old_layout", layouts[0]).layout("new_layout", layouts[1]);
        }
        fields
            .unless("src_family", barrier.transfer.map(|transfer| transfer.src_family), None)
            .unless("dst_family", barrier.transfer.map(|transfer| transfer.dst_family), None)
            .unless("use_all_stages", barrier.transfer.is_some_and(|transfer| transfer.use_all_stages), false)
            .why(&barrier.reasons)
    }

    fn region(&self, region: Region) -> Fields {
        let resource = &self.plan.resources[region.resource];
        let fields = self.fields().with("resource", &*resource.name).unless("frames_ago", region.frames_ago, 0);
        match (region.range, resource.kind.whole()) {
            (Range::Bytes { offset, size }, Range::Bytes { size: all, .. }) => {
                fields.unless("offset", offset, 0).unless("size", size, all.saturating_sub(offset))
            }
            (
                Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
                Range::Image { mip_count: mips, layer_count: layers, aspects: all, .. },
            ) => fields
                .unless("base_mip", base_mip, 0)
                .unless("mip_count", mip_count, mips.saturating_sub(base_mip))
                .unless("base_layer", base_layer, 0)
                .unless("layer_count", layer_count, layers.saturating_sub(base_layer))
                .aspects("aspect", aspects, all),
            _ => fields,
        }
    }
}

fn is_image(region: Region) -> bool {
    matches!(region.range, Range::Image { .. })
}
