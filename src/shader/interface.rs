//! Reads from a SPIR-V module what it expects of its pipeline: descriptors, push constants and the workgroup size.
//!
//! The module is taken to have one entry point. A malformed one gives a meaningless answer, and never a panic.

use super::module::ModuleIndex;
pub use super::module::instructions;
use super::sizes::TypeSizes;
use super::values::{Invocation, Values};
use ash::vk::DescriptorType;
use rustc_hash::FxHashSet;
use spirv::{Decoration, Op, StorageClass, Word};

/// What a shader needs from its pipeline layout and its dispatch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderInterface {
    /// The shader's descriptors, in the order of set and binding.
    pub bindings: Vec<ShaderBinding>,
    /// Where the push constant block ends; 0 without one.
    pub push_constant_bytes: u32,
    /// Absent outside compute shaders.
    pub workgroup_size: Option<[u32; 3]>,
}

/// A descriptor that a shader declares.
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderBinding {
    pub set: u32,
    pub binding: u32,
    /// The variable's name, or else its block's; empty in a module without names.
    pub name: String,
    /// Absent for a kind that this scan does not know.
    pub descriptor_type: Option<DescriptorType>,
    /// The length of an array of descriptors, 1 for a single one, and 0 for an array without a length.
    pub count: u32,
    /// Some instruction refers to it. Only then must the layout have it.
    pub is_used: bool,
}

impl ShaderInterface {
    pub fn read(code: &[Word]) -> Self {
        let module = ModuleIndex::new(code);
        let values = Values::of_globals(&module, &[], Invocation::Any);
        let (sizes, used) = (TypeSizes::new(&module, &values), pointers_used(code));
        let entry_point =
            module.globals.iter().find_map(|it| if let (Op::EntryPoint, &[_, id, ..]) = *it { Some(id) } else { None });
        let mut interface =
            Self { workgroup_size: entry_point.and_then(|id| values.workgroup_size(id)), ..Self::default() };
        for &instruction in &module.globals {
            let (Op::Variable, &[_, variable, class, ..]) = instruction else { continue };
            let Some(pointee) = module.pointee(variable) else { continue };
            if class == StorageClass::PushConstant as Word {
                interface.push_constant_bytes = sizes.of(pointee, None).try_into().unwrap_or(u32::MAX);
            }
            let Some(binding) = module.decoration(variable, None, Decoration::Binding) else { continue };
            let (element, count) = match module.definition(pointee) {
                (Op::TypeArray, &[element, length]) => (element, values.known(length).unwrap_or(0) as u32),
                (Op::TypeRuntimeArray, &[element]) => (element, 0),
                _ => (pointee, 1),
            };
            interface.bindings.push(ShaderBinding {
                binding,
                set: module.decoration(variable, None, Decoration::DescriptorSet).unwrap_or(0),
                name: module.name(variable).or_else(|| module.name(element)).unwrap_or_default(),
                descriptor_type: module.descriptor_type(class, element),
                count,
                is_used: used.contains(&variable),
            });
        }
        interface.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        interface
    }
}

/// The ids that instructions take as pointers.
fn pointers_used(code: &[Word]) -> FxHashSet<Word> {
    let mut used = FxHashSet::default();
    for instruction in instructions(code) {
        match instruction {
            (Op::Store, [pointer, ..])
            | (
                Op::Load
                | Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::ArrayLength
                | Op::ImageTexelPointer
                | Op::CopyObject,
                [_, _, pointer, ..],
            ) => _ = used.insert(*pointer),
            (Op::CopyMemory, &[target, source, ..]) => used.extend([target, source]),
            (Op::FunctionCall, [_, _, _, arguments @ ..]) => used.extend(arguments),
            _ => {}
        }
    }
    used
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shader::tests::compile;

    fn compiled(debug_info: bool) -> Vec<Word> {
        let glsl = "#version 460
            layout(local_size_x = 4, local_size_y = 2) in;
            layout(push_constant) uniform Constants { uint first; vec2 pair[3]; mat3x4 last; };
            layout(binding = 0) buffer Sums { vec4 sums[]; };
            layout(binding = 1) uniform Camera { vec4 eye; } camera;
            layout(binding = 2) uniform sampler2D layers[3];
            layout(binding = 3, rgba8) uniform image2D idle;
            layout(binding = 4) uniform samplerBuffer texels;
            layout(set = 1, binding = 0) uniform texture2D bare;
            void main() { sums[first] = camera.eye + texelFetch(layers[1], ivec2(0), 0) + texelFetch(texels, 0); }";
        compile("all.comp", glsl, debug_info)
    }

    #[test]
    fn the_interface_is_the_one_that_the_source_declares() {
        for debug_info in [false, true] {
            let interface = ShaderInterface::read(&compiled(debug_info));
            assert_eq!((interface.push_constant_bytes, interface.workgroup_size), (80, Some([4, 2, 1])));
            let bindings = interface.bindings.iter();
            let bindings =
                bindings.map(|it| (it.set, it.binding, &*it.name, it.descriptor_type.unwrap(), it.count, it.is_used));
            let expected = [
                (0, 0, "Sums", DescriptorType::STORAGE_BUFFER, 1, true),
                (0, 1, "camera", DescriptorType::UNIFORM_BUFFER, 1, true),
                (0, 2, "layers", DescriptorType::COMBINED_IMAGE_SAMPLER, 3, true),
                (0, 3, "idle", DescriptorType::STORAGE_IMAGE, 1, false),
                (0, 4, "texels", DescriptorType::UNIFORM_TEXEL_BUFFER, 1, true),
                (1, 0, "bare", DescriptorType::SAMPLED_IMAGE, 1, false),
            ];
            assert_eq!(bindings.collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_damaged_module_is_read_to_an_end() {
        let (whole, mut rng) = (compiled(false), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let mut code = whole[..rng.usize(1..=whole.len())].to_vec();
            let damaged = rng.usize(..code.len());
            code[damaged] = if rng.bool() { rng.u32(..) } else { rng.u32(..64) };
            assert!(ShaderInterface::read(&code).bindings.len() <= 6);
        }
    }
}
