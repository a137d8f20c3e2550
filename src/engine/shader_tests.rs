//! Looks for the instruments in the SPIR-V of the lab's real frames, with no GPU.

use super::planning::{runnable, steady_state};
use crate::gpu::executor::pipeline_keys;
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::gpu::memory::Format;
use crate::gpu::shaders::ShaderSource;
use crate::scene::Output;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::shader::interface::{ShaderInterface, instructions};
use crate::sync::strategy::QueueLayout;
use spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use std::collections::{BTreeSet, HashSet};

/// A sign of an instrument in a shader or its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    ReportBinding,
    CountersBinding,
    RasterStorageWrite,
    FragDepth,
    ClockRead,
}

fn writes_a_storage_buffer(code: &[Word]) -> bool {
    let (mut pointer_types, mut pointers) = (HashSet::new(), HashSet::new());
    instructions(code).any(|instruction| {
        match instruction {
            (Op::TypePointer, &[id, class, _]) if class == StorageClass::StorageBuffer as Word => {
                pointer_types.insert(id)
            }
            (Op::AccessChain, &[kind, id, ..]) if pointer_types.contains(&kind) => pointers.insert(id),
            (Op::Store, [pointer, ..]) | (Op::AtomicIAdd | Op::AtomicExchange, [_, _, pointer, ..]) => {
                return pointers.contains(pointer);
            }
            _ => false,
        };
        false
    })
}

fn signs_in_code(file: &str, code: &[Word]) -> impl Iterator<Item = Sign> {
    let frag_depth = [Decoration::BuiltIn as Word, BuiltIn::FragDepth as Word];
    let signs = instructions(code).filter_map(move |(op, operands)| match op {
        Op::Decorate if operands[1..] == frag_depth => Some(Sign::FragDepth),
        Op::ReadClockKHR => Some(Sign::ClockRead),
        _ => None,
    });
    signs.chain((!file.ends_with(".comp") && writes_a_storage_buffer(code)).then_some(Sign::RasterStorageWrite))
}

/// The signs in all shaders of frames that between them use every file but the state's hash.
fn signs(instruments: [&str; 2]) -> Vec<Sign> {
    let gpu = Capabilities::imagined(QueueLayout::Split);
    let cpu = Capabilities { kind: DeviceKind::Software, ..gpu.clone() };
    let output = Output { window: Some(Format::B8G8R8A8_UNORM), ..Output::default() };
    let own_passes = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/correctness/own-passes.toml");
    let mut keys = HashSet::new();
    for (scene, device) in
        [("fetch=storage_buffer", &gpu), ("renderer=splat", &gpu), ("renderer=splat", &cpu), ("scene=deferred", &gpu)]
    {
        let mut settings = Config::load(own_passes.as_ref()).unwrap().over(Settings::default());
        instruments.iter().chain([&scene]).for_each(|assignment| settings.assign(assignment).unwrap());
        let (frame, planned) = steady_state(&settings, device, &output, &[]).unwrap();
        keys.extend(pipeline_keys(&runnable(frame, &planned).unwrap()).into_iter().flatten());
    }
    let (mut signs, mut files) = (BTreeSet::new(), BTreeSet::new());
    for (key, file) in keys.iter().flat_map(|key| key.files().into_iter().map(move |file| (key, file))) {
        let code = ShaderSource::default().compile(file, &key.defines).unwrap();
        let declared = ShaderInterface::read(&code).bindings.into_iter().map(|it| it.binding);
        let bindings = declared.chain(key.descriptors.iter().map(|(binding, _)| *binding));
        signs.extend(bindings.filter_map(|binding| [Sign::ReportBinding, Sign::CountersBinding].get(binding as usize)));
        signs.extend(signs_in_code(file, &code));
        files.insert(file);
    }
    let all = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap();
    let all = all.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let unseen: Vec<_> = all.filter(|file| !file.ends_with(".glsl") && !files.contains(file.as_str())).collect();
    assert_eq!(unseen, ["hash.comp"], "no frame above uses these shaders: add the setting that turns their pass on");
    signs.into_iter().collect()
}

#[test]
fn an_instrument_that_is_off_is_absent_from_every_shader() {
    use Sign::*;
    assert_eq!(signs(["tags=off", "timing=off"]), []);
    assert_eq!(signs(["tags=off", "timing=frame"]), []);
    assert_eq!(signs(["tags=off", "timing=passes"]), [ReportBinding, RasterStorageWrite, ClockRead]);
    assert_eq!(signs(["tags=on", "timing=frame"]), [ReportBinding, CountersBinding, RasterStorageWrite, FragDepth]);
}
