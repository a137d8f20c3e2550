//! The 200 passes of a frame: a deferred renderer with shadows, a reflection probe and asynchronous compute.

use fastrand::Rng;

use crate::{
    barriers::Usage,
    gpu::Role,
    graph::{Draw, Graph, Rendering, Work},
    pipelines::{Descriptor, Kernel, PERMUTATIONS, Technique},
    resources::{Buffer, View},
    scene::{CHARACTERS, MESH_VERTICES, Scene, UNIFORM_STRIDE},
    staging::level_copy,
    targets::{LIGHTS, SCREEN_SIZE, Slot, Targets},
};

/// Every compute shader's workgroup is this wide, and those for images are as high.
const WORKGROUP: u32 = 8;
const CASCADES: usize = 4;

/// An attachment or several, and whether the pass clears them.
type Attached<T> = (T, bool);

/// Adds the passes that follow a frame's uploads. A rendering's `share` is its part of the draws, in thousandths.
pub struct Frame<'a, 'gpu> {
    pub graph: &'a mut Graph<'gpu>,
    pub scene: &'a Scene,
    pub targets: &'a Targets,
    pub slot: &'a Slot,
    pub random: &'a mut Rng,
    pub number: usize,
    pub draws: usize,
    /// The sum of the shares so far.
    pub shared_out: usize,
}

impl Frame<'_, '_> {
    pub fn build(mut self) {
        self.graph.begin_batch(Role::Compute);
        self.animate();
        self.graph.begin_batch(Role::Graphics);
        self.opaque();
        self.graph.begin_batch(Role::Compute);
        self.ambient_light();
        self.graph.begin_batch(Role::Graphics);
        self.shadows();
        self.graph.begin_batch(Role::Graphics);
        self.probe();
        self.shade();
        self.post_process();
        assert_eq!(self.shared_out, 1000);
    }

    fn animate(&mut self) {
        let groups = [MESH_VERTICES as u32 / WORKGROUP, 1];
        let (characters, emitters) = self.slot.animated.split_at(CHARACTERS);
        for (index, (rest, posed)) in self.scene.rest_poses.iter().zip(characters).enumerate() {
            let bindings = vec![self.read(rest), self.read(&self.slot.bones), self.write(posed)];
            self.graph.pass(format!("skin {index}"), Work::Dispatch(Kernel::Skin, bindings, groups));
        }
        for (index, (state, vertices)) in self.scene.particles.iter().zip(emitters).enumerate() {
            self.graph.uses(&state.tracked, Usage::ComputeUpdate);
            let bindings = vec![Descriptor::StorageBuffer(state.handle), self.write(vertices)];
            self.graph.pass(format!("particles {index}"), Work::Dispatch(Kernel::Particles, bindings, groups));
        }
    }

    fn opaque(&mut self) {
        let Targets { depth, gbuffer, depth_pyramid, .. } = self.targets;
        self.slot.replaced.iter().for_each(|&(index, _)| self.scene.materials[index].declare(self.graph));
        for index in 0..4 {
            self.render(format!("depth {index}"), Technique::Depth, (&[], false), (depth.view(), index == 0), 40);
        }
        let colors: Vec<_> = gbuffer.iter().map(|image| image.view()).collect();
        for index in 0..8 {
            let colors = (&colors[..], index == 0);
            self.render(format!("G-buffer {index}"), Technique::GBuffer, colors, (depth.view(), false), 40);
        }
        self.downsample("depth pyramid", depth.view(), &depth_pyramid.views);
    }

    fn ambient_light(&mut self) {
        let Targets { gbuffer, depth_pyramid, ambient, .. } = self.targets;
        let Slot { lights, visible_lights, .. } = self.slot;
        let bindings = vec![self.sample(&depth_pyramid.views[3]), self.read(lights), self.write(visible_lights)];
        self.graph.pass("cull lights", Work::Dispatch(Kernel::CullLights, bindings, [LIGHTS as u32 / WORKGROUP, 1]));
        let mut source = gbuffer[1].view();
        for (index, image) in ambient.iter().enumerate() {
            let guide = &depth_pyramid.views[index % depth_pyramid.views.len()];
            self.filter(format!("ambient {index}"), source, guide, image.view());
            source = image.view();
        }
    }

    fn shadows(&mut self) {
        for (index, map) in self.targets.shadow_maps.views.iter().enumerate() {
            let share = if index < CASCADES { 40 } else { 4 };
            self.render(format!("shadow {index}"), Technique::Depth, (&[], false), (map, true), share);
        }
    }

    fn probe(&mut self) {
        let Targets { probe_faces, probe_depth, .. } = self.targets;
        for (index, face) in probe_faces.iter().enumerate() {
            let depth = (probe_depth.view(), true);
            self.render(format!("probe face {index}"), Technique::Forward, (&[face.view()], true), depth, 10);
        }
        for (index, face) in probe_faces.iter().enumerate() {
            self.downsample(&format!("probe face {index}"), face.view(), &face.views[1..]);
        }
    }

    fn shade(&mut self) {
        let Targets { gbuffer, depth, ambient, shadow_maps, lit, .. } = self.targets;
        let inputs = [&gbuffer[0], &gbuffer[1], depth, &ambient[ambient.len() - 1]];
        let mut bindings: Vec<_> = inputs.iter().map(|image| self.sample(image.view())).collect();
        shadow_maps.views.iter().for_each(|map| self.graph.uses(&map.tracked, Usage::ComputeSampled));
        bindings.push(Descriptor::Sampled(shadow_maps.array));
        bindings.extend([self.read(&self.slot.visible_lights), self.store(lit.view())]);
        self.graph.pass("lighting", Work::Dispatch(Kernel::Lighting, bindings, [SCREEN_SIZE / WORKGROUP; 2]));
        for index in 0..12 {
            let colors = (&[lit.view()][..], false);
            self.render(format!("forward {index}"), Technique::Forward, colors, (depth.view(), false), 9);
        }
    }

    fn post_process(&mut self) {
        let Targets { lit, history, gbuffer, probe_faces, bloom_down, bloom_up, post, .. } = self.targets;
        let resolved = history[self.number % 2].view();
        let earlier = if self.number == 0 { lit.view() } else { history[(self.number + 1) % 2].view() };
        self.filter("anti-aliasing".into(), lit.view(), earlier, resolved);
        self.downsample("bloom down", resolved, &bloom_down.views);
        let mut bloom = &bloom_down.views[bloom_up.views.len()];
        for (level, result) in bloom_up.views.iter().enumerate().rev() {
            self.filter(format!("bloom up {level}"), bloom, &bloom_down.views[level], result);
            bloom = result;
        }
        let reflections = probe_faces.iter().map(|face| ("reflections", &face.views[face.views.len() - 1]));
        let effects = [("motion blur", gbuffer[2].view()), ("bloom", bloom), ("tone mapping", &bloom_down.views[5])];
        let mut source = resolved;
        let mut last = &post[0];
        for (index, (name, guide)) in reflections.chain(effects).chain([("sharpen", resolved)]).enumerate() {
            last = &post[index % 2];
            self.filter(name.into(), source, guide, last.view());
            source = last.view();
        }
        let picture = &self.slot.picture;
        self.graph.uses(&source.tracked, Usage::CopySource);
        self.graph.replaces(&picture.tracked, Usage::CopyDestination);
        self.graph.pass("read back", Work::CopyFromImage(last.handle, picture.handle, level_copy(0, SCREEN_SIZE)));
        self.graph.uses(&picture.tracked, Usage::HostRead);
        self.graph.pass("show to the host", Work::Nothing);
    }

    fn render(
        &mut self,
        name: String,
        technique: Technique,
        (colors, clear_colors): Attached<&[&View]>,
        (depth, clear_depth): Attached<&View>,
        share: usize,
    ) {
        let (graph, slot) = (&mut *self.graph, self.slot);
        colors.iter().for_each(|color| graph.declare(&color.tracked, Usage::ColorAttachment, clear_colors));
        graph.declare(&depth.tracked, Usage::DepthAttachment, clear_depth);
        graph.uses(&slot.positions.tracked, Usage::VertexStorage);
        slot.animated.iter().for_each(|vertices| graph.uses(&vertices.tracked, Usage::Vertices));
        if technique == Technique::Forward {
            graph.uses(&slot.visible_lights.tracked, Usage::FragmentStorage);
            self.targets.shadow_maps.views.iter().for_each(|map| graph.uses(&map.tracked, Usage::FragmentSampled));
        }
        let rendering = Rendering {
            technique,
            colors: colors.iter().map(|color| color.handle).collect(),
            clear_colors,
            depth: depth.handle,
            clear_depth,
            size: depth.size,
            draw_set: slot.draw_set,
            lights_set: slot.lights_set,
            draws: self.visible(share),
        };
        self.graph.pass(name, Work::Render(rendering));
    }

    /// Stands in for culling: picks objects at random, and sorts them so that the state changes least.
    fn visible(&mut self, share: usize) -> Vec<Draw> {
        let Scene { objects, meshes, materials, .. } = self.scene;
        let first = self.draws * self.shared_out / 1000;
        self.shared_out += share;
        let places = first..self.draws * self.shared_out / 1000;
        let mut visible: Vec<_> = places.clone().map(|_| self.random.usize(..objects.len())).collect();
        visible.sort_unstable_by_key(|&index| {
            let object = &objects[index];
            (object.material % PERMUTATIONS, object.material, object.mesh)
        });
        let draw = |(index, place): (usize, usize)| {
            let object = &objects[index];
            let mesh = &meshes[object.mesh];
            Draw {
                permutation: object.material % PERMUTATIONS,
                material: materials[object.material].set,
                vertices: object.animation.map_or(&mesh.vertices, |animation| &self.slot.animated[animation]).handle,
                indices: mesh.indices.handle,
                index_count: mesh.indices.size as u32 / 2,
                object: index as u32,
                uniform_offset: (place as u64 * UNIFORM_STRIDE) as u32,
            }
        };
        visible.into_iter().zip(places).map(draw).collect()
    }

    fn downsample<'v>(&mut self, name: &str, mut source: &'v View, levels: &'v [View]) {
        for level in levels {
            self.filter(format!("{name} at {}", level.size), source, source, level);
            source = level;
        }
    }

    fn filter(&mut self, name: String, source: &View, guide: &View, result: &View) {
        let bindings = vec![self.sample(source), self.sample(guide), self.store(result)];
        self.graph.pass(name, Work::Dispatch(Kernel::Filter, bindings, [result.size.div_ceil(WORKGROUP); 2]));
    }

    fn sample(&mut self, view: &View) -> Descriptor {
        self.graph.uses(&view.tracked, Usage::ComputeSampled);
        Descriptor::Sampled(view.handle)
    }

    fn store(&mut self, view: &View) -> Descriptor {
        self.graph.replaces(&view.tracked, Usage::ComputeWrite);
        Descriptor::StorageImage(view.handle)
    }

    fn read(&mut self, buffer: &Buffer) -> Descriptor {
        self.graph.uses(&buffer.tracked, Usage::ComputeRead);
        Descriptor::StorageBuffer(buffer.handle)
    }

    fn write(&mut self, buffer: &Buffer) -> Descriptor {
        self.graph.replaces(&buffer.tracked, Usage::ComputeWrite);
        Descriptor::StorageBuffer(buffer.handle)
    }
}
