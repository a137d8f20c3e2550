//! Makes each pipeline variant once, on whichever thread asks first.

use super::cache::Cache;
use super::device::Device;
use super::memory::Format;
use super::owned::Owned;
use super::raster;
use super::render_pass::{self, RenderPassKey};
use super::shaders::ShaderSource;
use super::work::{Constants, Raster};
use crate::error::{Error, Result};
use crate::shader::interface::{ShaderBinding, ShaderInterface};
use ash::vk;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

pub(super) const ALL_SHADERS: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

/// All that a pipeline is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub(super) shaders: Shaders,
    pub defines: Vec<(String, String)>,
    /// Each with its binding number.
    pub descriptors: Vec<(u32, vk::DescriptorType)>,
}

/// The shaders of a pipeline, with what a graphics one draws to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shaders {
    Compute(&'static str),
    /// A pipeline fits only render passes with the same dependencies, so those are part of the key.
    Graphics {
        raster: Raster,
        formats: Vec<Format>,
        writes_depth: bool,
        render_pass: Option<RenderPassKey>,
    },
}

/// A pipeline with its layouts.
pub(super) struct Pipeline {
    pub raw: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub set_layout: Owned<vk::DescriptorSetLayout>,
    pub render_pass: Option<Owned<vk::RenderPass>>,
    /// The workgroup size that its compute shader declares.
    pub workgroup_size: Option<[u32; 3]>,
}

struct ShaderModule {
    raw: Owned<vk::ShaderModule>,
    interface: ShaderInterface,
}

type ModuleKey = (&'static str, Vec<(String, String)>);

/// A device's pipelines, each made when it is first needed.
pub struct Pipelines {
    pub device: Arc<Device>,
    pub source: ShaderSource,
    modules: Cache<ModuleKey, ShaderModule>,
    pipelines: Cache<PipelineKey, Pipeline>,
}

impl PipelineKey {
    /// The shaders' files, in the order of their stages.
    pub fn files(&self) -> Vec<&'static str> {
        match self.shaders {
            Shaders::Compute(file) => vec![file],
            Shaders::Graphics { raster, .. } => vec![raster.vertex, raster.fragment],
        }
    }

    /// Fails with what the shader needs and a pipeline of this key would not give it.
    fn provides(&self, shader: &ShaderInterface) -> Result<(), String> {
        let (needed, given) = (shader.push_constant_bytes as usize, size_of::<Constants>());
        if needed > given {
            return Err(format!("its push constants take {needed} bytes, but a pass provides {given}"));
        }
        for ShaderBinding { set, binding, name, descriptor_type, count, .. } in
            shader.bindings.iter().filter(|it| it.is_used)
        {
            let given = self.descriptors.iter().find(|(number, _)| (0, number) == (*set, binding));
            let problem = match given.map(|(_, given)| *given) {
                None => "its pass provides nothing there".into(),
                Some(given) if Some(given) != *descriptor_type => format!("its pass provides a {given:?} there"),
                Some(_) if *count != 1 => "its pass provides one descriptor there, and no array".into(),
                Some(_) => continue,
            };
            let kind = descriptor_type.map_or("resource".into(), |kind| format!("{kind:?}"));
            return Err(format!("it uses the {kind} `{name}` at set {set}, binding {binding}, but {problem}"));
        }
        Ok(())
    }
}

impl Pipelines {
    pub fn new(device: &Arc<Device>, source: ShaderSource) -> Self {
        Self { device: device.clone(), source, modules: Cache::new(), pipelines: Cache::new() }
    }

    pub fn count(&self) -> usize {
        self.pipelines.count()
    }

    /// Makes the pipelines that are missing, on all cores.
    pub(super) fn prepare<'a>(&self, keys: impl IntoIterator<Item = &'a PipelineKey>) -> Result<()> {
        let missing: HashSet<_> = keys.into_iter().filter(|key| !self.pipelines.contains(key)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        self.forget_excess_variants();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(missing.len());
        let queue = Mutex::new(missing.into_iter());
        let next = || queue.lock().expect("no panic under the lock").next();
        std::thread::scope(|scope| {
            let work = || std::iter::from_fn(next).try_for_each(|key| self.get(key).map(drop));
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("making a pipeline does not panic"))
        })
    }

    /// Each new set of subpass dependencies makes another variant, so those alone could fill memory in a long run.
    /// Programs keep the ones that they use.
    fn forget_excess_variants(&self) {
        const MOST_FOR_RENDER_PASSES: usize = 100;
        let is_variant = |key: &PipelineKey| matches!(key.shaders, Shaders::Graphics { render_pass: Some(_), .. });
        self.pipelines.forget_excess(MOST_FOR_RENDER_PASSES, is_variant);
    }

    pub(super) fn get(&self, key: &PipelineKey) -> Result<Arc<Pipeline>> {
        self.pipelines.get(key, || self.create(key))
    }

    /// Refuses a shader that does not fit the layout of `key`, which a driver might answer with a crash.
    fn module(&self, file: &'static str, key: &PipelineKey) -> Result<Arc<ShaderModule>> {
        let module = self.modules.get(&(file, key.defines.clone()), || {
            let code = self.source.compile(file, &key.defines)?;
            let info = vk::ShaderModuleCreateInfo::default().code(&code);
            // SAFETY: the code is SPIR-V for Vulkan 1.3, fresh from the compiler.
            let raw = unsafe { self.device.own(file, self.device.raw.create_shader_module(&info, None)) }?;
            Ok(ShaderModule { raw, interface: ShaderInterface::read(&code) })
        })?;
        key.provides(&module.interface).map_err(|cause| Error::Input(format!("{file}: {cause}")))?;
        Ok(module)
    }

    fn create(&self, key: &PipelineKey) -> Result<Pipeline> {
        let device = &self.device;
        let name = match &key.shaders {
            Shaders::Compute(file) => file,
            Shaders::Graphics { raster, .. } => raster.fragment,
        };
        let modules = key.files().into_iter().map(|file| self.module(file, key)).collect::<Result<Vec<_>>>()?;
        let set_layout = create_set_layout(device, name, &key.descriptors, ALL_SHADERS)?;
        let constants = [vk::PushConstantRange::default().stage_flags(ALL_SHADERS).size(size_of::<Constants>() as u32)];
        let sets = [*set_layout];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&constants);
        // SAFETY: the set layout is alive, and the constants fit the 128 bytes that every device has.
        let layout = unsafe { device.own(&format!("{name} layout"), device.raw.create_pipeline_layout(&info, None)) }?;

        let (created, render_pass) = match &key.shaders {
            Shaders::Compute(_) => {
                let info = vk::ComputePipelineCreateInfo::default()
                    .stage(stage(vk::ShaderStageFlags::COMPUTE, *modules[0].raw))
                    .layout(*layout);
                // SAFETY: the module and the layout are alive.
                (unsafe { device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }, None)
            }
            Shaders::Graphics { raster, formats, writes_depth, render_pass } => {
                let render_pass = render_pass.as_ref().map(|key| render_pass::create(device, name, key)).transpose()?;
                let stages = [
                    stage(vk::ShaderStageFlags::VERTEX, *modules[0].raw),
                    stage(vk::ShaderStageFlags::FRAGMENT, *modules[1].raw),
                ];
                let info = vk::GraphicsPipelineCreateInfo::default()
                    .stages(&stages)
                    .layout(*layout)
                    .render_pass(render_pass.as_deref().copied().unwrap_or_default());
                // SAFETY: the modules, the layout and the render pass are alive.
                (unsafe { raster::create_pipeline(device, info, raster, formats, *writes_depth) }, render_pass)
            }
        };
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code);
        // SAFETY: this device has just made it.
        let raw = unsafe { device.own(&format!("{name} pipeline"), created) }?;
        Ok(Pipeline { raw, layout, set_layout, render_pass, workgroup_size: modules[0].interface.workgroup_size })
    }
}

pub(super) fn create_set_layout(
    device: &Arc<Device>,
    name: &str,
    descriptors: &[(u32, vk::DescriptorType)],
    stages: vk::ShaderStageFlags,
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let binding = |&(number, kind)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(number)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(stages)
    };
    let bindings: Vec<_> = descriptors.iter().map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the bindings outlive the call.
    unsafe { device.own(&format!("{name} set layout"), device.raw.create_descriptor_set_layout(&info, None)) }
}

fn stage(stage: vk::ShaderStageFlags, module: vk::ShaderModule) -> vk::PipelineShaderStageCreateInfo<'static> {
    vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
}
