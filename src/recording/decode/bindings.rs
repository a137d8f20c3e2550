//! What is bound at one bind point, and what the shaders there access through it.

use super::batch::{BatchBuilder, Touch};
use super::descriptors::{
    BindingLayout, DescriptorResolver, DescriptorSet, DescriptorValue, Descriptors, SMALL_ARRAY, SetLayout,
};
use super::pipelines::{ShaderSet, StageShader};
use super::resources::ResourcePart;
use super::views::Views;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{DescriptorWrite, RawHandle};
use crate::shader::accesses::BindingAccess;
use crate::sync::checker::Unseen;
use crate::sync::masks::{Accesses, Layout, Scope, Stages};
use crate::sync::plan::{Range, Reach};
use ash::vk::{DescriptorType, ShaderStageFlags};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::rc::Rc;

/// No device has more sets in a pipeline layout.
const MOST_SETS: usize = 64;

/// Where the descriptors of one set number come from.
#[derive(Clone, Default)]
enum SetSource<'a> {
    #[default]
    Unbound,
    Set(&'a DescriptorSet),
    Pushed(DescriptorSet),
    DescriptorBuffer,
}

/// One bind point of a command buffer.
#[derive(Default)]
pub struct BindPoint<'a> {
    pub shaders: Rc<ShaderSet>,
    /// Each with its dynamic offsets.
    sets: Vec<(SetSource<'a>, Vec<u32>)>,
}

/// What is known of one command that runs shaders.
#[derive(Clone, Copy, Default)]
pub struct Invocations {
    /// The bound stages that it does not run.
    pub idle_stages: Stages,
    /// For a direct dispatch: how many workgroups, and a hash of where they begin.
    pub groups: Option<(u64, u64)>,
    /// A hash of the push constants.
    pub constants: u64,
}

/// What its shaders turned out to do.
#[derive(Default)]
pub struct ShaderEffects {
    pub writes: bool,
    pub input_attachments: Vec<ResourcePart>,
}

impl<'a> BindPoint<'a> {
    pub fn bind_shader(&mut self, stage: ShaderStageFlags, shader: Option<Option<&Rc<StageShader>>>) {
        let set = Rc::make_mut(&mut self.shaders);
        set.shaders.retain(|bound| bound.flag != stage);
        set.shaders.extend(shader.flatten().cloned());
        (set.name, set.is_incomplete) = (None, matches!(shader, Some(None)));
    }

    fn slot(&mut self, number: u32) -> Option<&mut (SetSource<'a>, Vec<u32>)> {
        let number = Some(number as usize).filter(|&number| number < MOST_SETS)?;
        self.sets.resize_with(self.sets.len().max(number + 1), Default::default);
        self.sets.get_mut(number)
    }

    pub fn bind_sets(&mut self, descriptors: &'a Descriptors, first: u32, handles: &[RawHandle], mut offsets: &[u32]) {
        for (number, handle) in (first..u32::MAX).zip(handles) {
            let Some((source, own)) = self.slot(number) else { return };
            let set = descriptors.sets.get(handle);
            let taken;
            (taken, offsets) = offsets.split_at(set.map_or(0, |set| set.layout.dynamic_offsets.min(offsets.len())));
            *source = set.map_or(SetSource::Unbound, SetSource::Set);
            taken.clone_into(own);
        }
    }

    /// What was pushed before stays, unless its layout was another.
    pub fn push(
        &mut self,
        resolver: &mut DescriptorResolver,
        number: u32,
        layout: Option<&Rc<SetLayout>>,
        writes: &[DescriptorWrite],
    ) {
        let Some((source, _)) = self.slot(number) else { return };
        let Some(layout) = layout else { return *source = SetSource::Unbound };
        if !matches!(source, SetSource::Pushed(set) if set.layout == *layout) {
            *source = SetSource::Pushed(DescriptorSet::new(layout.clone(), 0));
        }
        if let SetSource::Pushed(set) = source {
            writes.iter().for_each(|write| set.write(resolver, write));
        }
    }

    pub fn use_descriptor_buffers(&mut self, first: u32, count: u32) {
        for number in (first..u32::MAX).take(MOST_SETS.min(count as usize)) {
            self.slot(number).into_iter().for_each(|slot| slot.0 = SetSource::DescriptorBuffer);
        }
    }

    /// Adds the accesses of the shaders to the command that is being decoded.
    pub fn run(&self, batch: &mut BatchBuilder, views: &Views, invocations: Invocations) -> ShaderEffects {
        let mut effects = ShaderEffects::default();
        if self.shaders.is_incomplete || self.shaders.shaders.is_empty() {
            batch.miss(Unseen::Anything, BlindSpot::UnknownShaders);
        }
        let generates = |shader: &&Rc<StageShader>| shader.flag == ShaderStageFlags::RAYGEN_KHR;
        for shader in self.shaders.shaders.iter().filter(|shader| !invocations.idle_stages.contains(shader.stage)) {
            let Some(accesses) = shader.accesses() else {
                batch.miss(Unseen::Anything, BlindSpot::UnknownShaders);
                continue;
            };
            if accesses.reads_addresses || accesses.writes_addresses {
                batch.miss(
                    if accesses.writes_addresses { Unseen::Writes } else { Unseen::Reads },
                    BlindSpot::DeviceAddresses,
                );
            }
            // The binding table and the rays choose which of a ray tracing pipeline's shaders run.
            let must_run = shader.stage != Stages::RAY_TRACING_SHADER_KHR
                || (generates(&shader) && self.shaders.shaders.iter().filter(generates).count() == 1);
            let size =
                accesses.workgroup_size.map(|size| size.iter().fold(1u64, |all, &it| all.saturating_mul(it.into())));
            let count = invocations.groups.zip(size).map(|((groups, _), size)| groups.saturating_mul(size));
            let mut run =
                ShaderRun { batch, views, effects: &mut effects, stage: shader.stage, must_run, count, invocations };
            accesses.bindings.iter().for_each(|access| self.access(&mut run, access));
        }
        effects
    }

    fn access(&self, run: &mut ShaderRun, access: &BindingAccess) {
        let (set, offsets) = match self.sets.get(access.set as usize) {
            Some((SetSource::Set(set), offsets)) => (*set, &offsets[..]),
            Some((SetSource::Pushed(set), _)) => (set, &[][..]),
            Some((SetSource::DescriptorBuffer, _)) => {
                return run.batch.miss(Unseen::Anything, BlindSpot::DescriptorBuffers);
            }
            _ => return run.unresolved(),
        };
        let Some(binding) = set.layout.binding(access.binding) else { return run.unresolved() };
        if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
            return;
        }
        let offset =
            |element: u32| binding.first_dynamic.and_then(|first| offsets.get(first + element as usize)).copied();
        let length = access.array_length.map_or(binding.count, |declared| declared.min(binding.count));
        if let Some(element) = access.element.or((length == 1).then_some(0)) {
            return run.descriptor(binding, access, set.get(binding, element), offset(element), true);
        }
        let values = (0..length).map(|element| set.get(binding, element));
        let is_there = |value| match value {
            DescriptorValue::Bound(target, _) => run.batch.resources.get(target.key).is_some(),
            other => other == DescriptorValue::Empty,
        };
        if length <= SMALL_ARRAY && values.clone().all(is_there) {
            return (0..length)
                .zip(values)
                .for_each(|(element, value)| run.descriptor(binding, access, value, offset(element), false));
        }
        // The elements of a large array were exposed as they were written.
        for value in values.take(SMALL_ARRAY as usize).take_while(|_| binding.count <= SMALL_ARRAY) {
            if let DescriptorValue::Bound(target, _) = value {
                run.batch.resources.expose(run.batch.model, target.key);
            }
        }
        run.batch.miss(if access.writes { Unseen::Writes } else { Unseen::Reads }, BlindSpot::LargeDescriptorArrays);
    }
}

/// One shader of one command, while it is decoded.
struct ShaderRun<'a, 'b> {
    batch: &'a mut BatchBuilder<'b>,
    views: &'a Views,
    effects: &'a mut ShaderEffects,
    stage: Stages,
    must_run: bool,
    /// Of its invocations, if that is known.
    count: Option<u64>,
    invocations: Invocations,
}

impl ShaderRun<'_, '_> {
    fn unresolved(&mut self) {
        self.batch.miss(Unseen::Anything, BlindSpot::UnresolvedDescriptors);
    }

    fn descriptor(
        &mut self,
        binding: &BindingLayout,
        access: &BindingAccess,
        value: DescriptorValue,
        offset: Option<u32>,
        is_chosen: bool,
    ) {
        let (target, layout) = match value {
            DescriptorValue::Bound(target, layout) if self.batch.resources.get(target.key).is_some() => {
                (target, layout)
            }
            DescriptorValue::Empty => return,
            _ => return self.unresolved(),
        };
        let Some(accesses) = accesses_of(binding.kind, access) else { return self.unresolved() };
        let Some(target) = self.reachable(target, offset, access, binding.kind) else { return };
        let reach = if is_chosen && self.must_run && !binding.is_partially_bound {
            Reach::Part { footprint: self.footprint(target, access) }
        } else {
            Reach::Perhaps
        };
        let (writes, is_atomic) = (accesses.contains(Accesses::SHADER_STORAGE_WRITE), access.is_atomic);
        let fixed_byte = match target.range {
            Range::Bytes { offset, .. } => access
                .fixed_byte
                .map(|(byte, writes)| (offset.saturating_add(byte.saturating_sub(access.bytes.start)), writes)),
            Range::Image { .. } => None,
        };
        let is_partial = writes && self.leaves_texels(target);
        let layout = if matches!(target.range, Range::Bytes { .. }) { Layout::UNDEFINED } else { layout };
        self.batch.touch(Touch {
            layout,
            writes,
            is_partial,
            is_atomic,
            fixed_byte,
            ..Touch::read(target, Scope::new(self.stage, accesses), reach)
        });
        self.effects.writes |= writes;
        match binding.kind {
            DescriptorType::INPUT_ATTACHMENT => self.effects.input_attachments.push(target),
            DescriptorType::ACCELERATION_STRUCTURE_KHR => read_bottom_levels(self.batch, self.views, self.stage),
            _ => {}
        }
    }

    /// The bytes of a buffer that the shader can reach, after its dynamic offset.
    fn reachable(
        &self,
        target: ResourcePart,
        offset: Option<u32>,
        access: &BindingAccess,
        kind: DescriptorType,
    ) -> Option<ResourcePart> {
        let is_block =
            offset.is_some() || matches!(kind, DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER);
        let (Range::Bytes { offset: start, size }, true) = (target.range, is_block) else { return Some(target) };
        let whole = ResourcePart { range: self.batch.resources.get(target.key)?.whole, ..target };
        let bound = whole.bytes(start.saturating_add(offset.unwrap_or(0).into()), size)?;
        bound.bytes(access.bytes.start, access.bytes.end.saturating_sub(access.bytes.start))
    }

    fn footprint(&self, target: ResourcePart, access: &BindingAccess) -> Option<u64> {
        let (footprint, (_, base)) = access.footprint.zip(self.invocations.groups)?;
        let start = if let Range::Bytes { offset, .. } = target.range { Ok(offset) } else { Err(target.range) };
        Some(FxBuildHasher.hash_one((
            footprint.pattern,
            base,
            start,
            footprint.is_guarded.then_some(self.invocations.constants),
        )))
    }

    /// Whether it has too few invocations to write a texel of the image each.
    fn leaves_texels(&self, target: ResourcePart) -> bool {
        let shape = self.batch.resources.get(target.key).and_then(|tracked| tracked.shape);
        shape.zip(self.count).is_some_and(|(shape, count)| {
            let [width, height, _] = shape.extent_of(target.range);
            count < u64::from(width) * u64::from(height)
        })
    }
}

/// A top-level structure refers to bottom-level ones by their addresses.
pub fn read_bottom_levels(batch: &mut BatchBuilder, views: &Views, stage: Stages) {
    let scope = Scope::new(stage, Accesses::ACCELERATION_STRUCTURE_READ_KHR);
    let is_alive = |target: &&ResourcePart| batch.resources.get(target.key).is_some();
    let fresh: Vec<_> = views.fresh_structures.borrow().iter().filter(is_alive).copied().collect();
    fresh.into_iter().for_each(|target| batch.touch(Touch::read(target, scope, Reach::Perhaps)));
    batch.miss(Unseen::Reads, BlindSpot::DeviceAddresses);
}

/// Absent for a type that may be any of several, or that is not known.
fn accesses_of(kind: DescriptorType, access: &BindingAccess) -> Option<Accesses> {
    use DescriptorType as Type;
    let any = |holds, accesses| if holds { accesses } else { Accesses::NONE };
    Some(match kind {
        Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => Accesses::UNIFORM_READ,
        Type::SAMPLED_IMAGE | Type::COMBINED_IMAGE_SAMPLER | Type::UNIFORM_TEXEL_BUFFER => {
            Accesses::SHADER_SAMPLED_READ
        }
        Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC | Type::STORAGE_IMAGE | Type::STORAGE_TEXEL_BUFFER => {
            any(access.reads, Accesses::SHADER_STORAGE_READ) | any(access.writes, Accesses::SHADER_STORAGE_WRITE)
        }
        Type::INPUT_ATTACHMENT => Accesses::INPUT_ATTACHMENT_READ,
        Type::ACCELERATION_STRUCTURE_KHR => Accesses::ACCELERATION_STRUCTURE_READ_KHR,
        _ => return None,
    })
}
