//! The level: its meshes, materials and objects.

use std::{mem, sync::Arc};

use ash::vk::{self, BufferUsageFlags as Flags};
use fastrand::Rng;
use synclab_recording_bench::Result;

use crate::{
    barriers::Usage,
    gpu::{Gpu, Role},
    graph::{Graph, Work},
    pipelines::{self, Descriptor, ELEMENT_BYTES, Pipelines},
    resources::{Buffer, Image},
    staging::{Staging, TEXTURE_BYTES},
};

pub const MESH_VERTICES: u64 = 24;
pub const MESH_BYTES: u64 = MESH_VERTICES * ELEMENT_BYTES;
pub const CHARACTERS: usize = 24;
pub const EMITTERS: usize = 8;
/// How many materials get new textures in each frame.
pub const STREAMED_MATERIALS: usize = 4;
/// The largest alignment of uniform buffers that a device may ask for.
pub const UNIFORM_STRIDE: u64 = 256;

/// The size of the level.
#[derive(clap::Args, Clone, Copy)]
pub struct SceneSize {
    /// Objects in the level, of which each pass draws some
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub objects: u32,
    /// Materials, with two textures each
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(4..=100_000))]
    pub materials: u32,
    /// Meshes, with a vertex buffer and an index buffer each
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub meshes: u32,
}

/// A mesh that never changes.
pub struct Mesh {
    pub vertices: Buffer,
    pub indices: Buffer,
}

/// Two textures, and the set that binds them.
pub struct Material {
    pub set: vk::DescriptorSet,
    textures: [Image; 2],
}

/// Something to draw.
pub struct Object {
    pub mesh: usize,
    pub material: usize,
    /// A character or an emitter, whose vertices a compute pass writes in place of the mesh's.
    pub animation: Option<usize>,
}

/// Everything that is loaded before the first frame.
pub struct Scene {
    gpu: Arc<Gpu>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub objects: Vec<Object>,
    pub rest_poses: Vec<Buffer>,
    pub particles: Vec<Buffer>,
    tints: Buffer,
    pool: vk::DescriptorPool,
    next_streamed: usize,
}

impl Scene {
    /// The staging buffer must be kept until the graph has run.
    pub fn load(
        gpu: &Arc<Gpu>,
        pipelines: &Pipelines,
        graph: &mut Graph,
        size: SceneSize,
        random: &mut Rng,
    ) -> Result<(Self, Staging)> {
        let (meshes, materials) = (size.meshes as usize, size.materials as usize);
        let mesh_bytes = (2 * meshes + CHARACTERS + EMITTERS) as u64 * MESH_BYTES;
        let mut staging = Staging::new(gpu, mesh_bytes + materials as u64 * (2 * TEXTURE_BYTES + UNIFORM_STRIDE))?;
        graph.begin_batch(Role::Transfer);
        let mut load = |name: String, size, usage| -> Result<Buffer> {
            let buffer = Buffer::local(gpu, &name, size, usage)?;
            staging.upload_random(graph, &name, &buffer, random);
            Ok(buffer)
        };
        let tints = load("tints".into(), materials as u64 * UNIFORM_STRIDE, Flags::UNIFORM_BUFFER)?;
        let mut load_all = |name: &str, count, usage| -> Result<Vec<_>> {
            (0..count).map(|index| load(format!("{name} {index}"), MESH_BYTES, usage)).collect()
        };
        let rest_poses = load_all("rest pose", CHARACTERS, Flags::STORAGE_BUFFER)?;
        let particles = load_all("particles", EMITTERS, Flags::STORAGE_BUFFER)?;
        let vertices = load_all("vertices", meshes, Flags::VERTEX_BUFFER)?;
        let mesh = |(index, vertices)| -> Result<Mesh> {
            let list: Vec<_> = (0..3 * random.usize(4..=12)).map(|_| random.u16(..MESH_VERTICES as u16)).collect();
            let name = format!("indices {index}");
            let indices = Buffer::local(gpu, &name, 2 * list.len() as u64, Flags::INDEX_BUFFER)?;
            staging.upload(graph, &name, &indices, bytemuck::cast_slice(&list));
            Ok(Mesh { vertices, indices })
        };
        let mut scene = Self {
            gpu: gpu.clone(),
            meshes: vertices.into_iter().enumerate().map(mesh).collect::<Result<_>>()?,
            materials: Vec::new(),
            objects: (0..size.objects).map(|_| Object::random(meshes, materials, random)).collect(),
            rest_poses,
            particles,
            tints,
            pool: pipelines::descriptor_pool(
                gpu,
                size.materials + 64,
                vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET,
            )?,
            next_streamed: 0,
        };
        for index in 0..materials {
            let material = scene.load_material(pipelines, graph, &mut staging, index, random)?;
            scene.materials.push(material);
        }
        scene.hand_over(graph);
        Ok((scene, staging))
    }

    /// Gives what was loaded to the queues that will use it, so that frames need not declare it.
    fn hand_over(&self, graph: &mut Graph) {
        graph.begin_batch(Role::Compute);
        self.rest_poses.iter().for_each(|pose| graph.uses(&pose.tracked, Usage::ComputeRead));
        self.particles.iter().for_each(|state| graph.uses(&state.tracked, Usage::ComputeUpdate));
        graph.pass("receive animations", Work::Nothing);
        graph.begin_batch(Role::Graphics);
        graph.uses(&self.tints.tracked, Usage::FragmentUniform);
        for mesh in &self.meshes {
            graph.uses(&mesh.vertices.tracked, Usage::Vertices);
            graph.uses(&mesh.indices.tracked, Usage::Indices);
        }
        self.materials.iter().for_each(|material| material.declare(graph));
        graph.pass("receive the level", Work::Nothing);
    }

    fn load_material(
        &self,
        pipelines: &Pipelines,
        graph: &mut Graph,
        staging: &mut Staging,
        index: usize,
        random: &mut Rng,
    ) -> Result<Material> {
        let albedo = staging.load_texture(&self.gpu, graph, &format!("albedo map {index}"), random)?;
        let normal = staging.load_texture(&self.gpu, graph, &format!("normal map {index}"), random)?;
        let descriptors = [
            Descriptor::Sampled(albedo.view().handle),
            Descriptor::Sampled(normal.view().handle),
            Descriptor::Uniform(self.tints.handle, index as u64 * UNIFORM_STRIDE),
        ];
        let set = pipelines.descriptor_set(&self.gpu, self.pool, pipelines.material_set, &descriptors)?;
        Ok(Material { set, textures: [albedo, normal] })
    }

    /// Replaces some materials by new ones. Gives their places, and the old ones, which frames in flight still use.
    pub fn stream(
        &mut self,
        pipelines: &Pipelines,
        graph: &mut Graph,
        staging: &mut Staging,
        random: &mut Rng,
    ) -> Result<Vec<(usize, Material)>> {
        let replace = |_| -> Result<_> {
            let index = self.next_streamed;
            self.next_streamed = (index + 1) % self.materials.len();
            let material = self.load_material(pipelines, graph, staging, index, random)?;
            Ok((index, mem::replace(&mut self.materials[index], material)))
        };
        (0..STREAMED_MATERIALS).map(replace).collect()
    }

    /// The frames that used the material must have finished.
    pub fn unload(&self, material: Material) -> Result<()> {
        // SAFETY: no pending command uses the set, and only this thread uses the pool.
        Ok(unsafe { self.gpu.device.free_descriptor_sets(self.pool, &[material.set]) }?)
    }
}

impl Material {
    pub fn declare(&self, graph: &mut Graph) {
        self.textures.iter().for_each(|texture| graph.uses(&texture.view().tracked, Usage::FragmentSampled));
    }
}

impl Object {
    fn random(meshes: usize, materials: usize, random: &mut Rng) -> Self {
        let animation = (random.usize(..20) == 0).then(|| random.usize(..CHARACTERS + EMITTERS));
        Self { mesh: random.usize(..meshes), material: random.usize(..materials), animation }
    }
}
