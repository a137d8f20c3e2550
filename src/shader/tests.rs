//! The scan of accesses, on compiled GLSL and on hand-assembled modules.

use super::accesses::{Footprint, ShaderAccesses};
use super::interface::ShaderInterface;
use crate::gpu::shaders::ShaderSource;
use ash::vk::ShaderStageFlags;
use spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass, Word};

const COMPUTE: u32 = ShaderStageFlags::COMPUTE.as_raw();

const DECLARATIONS: &str = "#version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_EXT_ray_query : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x_id = 0, local_size_y = 2) in;
    layout(constant_id = 1) const uint MODE = 0;
    layout(buffer_reference) buffer Far { uint value; };
    layout(push_constant) uniform Constants { uint first, count; Far far; };
    layout(binding = 0) buffer Data { uint data[]; };
    layout(binding = 0) buffer Floats { float floats[]; };
    layout(binding = 1) buffer Mixed { uint head; vec4 four[4]; mat4 columns; layout(row_major) mat4 rows; uint tail[]; };
    layout(binding = 2, r32ui) uniform uimage2D images[MODE + 3];
    layout(binding = 3) uniform texture2D textures[];
    layout(binding = 4) uniform sampler nearest;
    layout(binding = 5) uniform accelerationStructureEXT scene;
    layout(set = 1, binding = 6) uniform Camera { vec4 eye, target; } cameras[2];
    vec4 look(texture2D it) { return textureLod(sampler2D(it, nearest), vec2(0), 0); }
    void change(inout uint it) { it = data[9]; }
    void put() { data[gl_GlobalInvocationID.x] = 1; }";

pub fn compile(file: &str, glsl: &str, debug_info: bool) -> Vec<Word> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), glsl).unwrap();
    ShaderSource { folder: Some(folder.path().into()), debug_info }.compile(file, &[]).unwrap()
}

fn compute(body: &str, debug_info: bool) -> Vec<Word> {
    compile(
        "it.comp",
        &format!("{DECLARATIONS} void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"),
        debug_info,
    )
}

fn scan(body: &str, mode: u64) -> ShaderAccesses {
    let [plain, debug] = [false, true]
        .map(|debug| ShaderAccesses::read(&compute(body, debug), "main", COMPUTE, &[(0, 64), (1, mode)]).unwrap());
    assert_eq!(summary(&plain), summary(&debug), "{body}");
    plain
}

/// Each access as `binding[element] kinds bytes`.
fn summary(accesses: &ShaderAccesses) -> String {
    let letter = |holds, letter| if holds { letter } else { "" };
    let bindings = accesses.bindings.iter().map(|it| {
        let element = it.element.map_or("?".into(), |element| element.to_string());
        let kinds = [letter(it.reads, "r"), letter(it.writes, "w"), letter(it.is_atomic, "a")].concat();
        let end = if it.bytes.end == u64::MAX { String::new() } else { it.bytes.end.to_string() };
        format!("{}[{element}] {kinds} {}..{end}", it.binding, it.bytes.start)
    });
    let addresses = [(accesses.reads_addresses, "reads addresses"), (accesses.writes_addresses, "writes addresses")];
    bindings.chain(addresses.iter().filter(|it| it.0).map(|it| it.1.into())).collect::<Vec<_>>().join(", ")
}

#[test]
fn accesses_are_the_ones_that_the_source_makes() {
    for (body, expected) in [
        ("i = data.length() + imageSize(images[0]).x;", ""),
        ("data[i] = head;", "0[0] w 0.., 1[0] r 0..4"),
        ("put(); floats[2] = 1;", "0[0] w 0.., 0[0] w 8..12"),
        ("four[i].y = 1;", "1[0] w 20..72"),
        ("columns[1][2] = 1;", "1[0] w 104..108"),
        ("rows[1][2] = 1;", "1[0] w 144..208"),
        ("tail[i] += 1;", "1[0] rw 208.."),
        ("atomicAdd(floats[1], 1.0);", "0[0] rwa 4..8"),
        ("atomicAdd(data[1], data[0]);", "0[0] rw 0..8"),
        ("atomicStore(head, atomicLoad(data[0], 1, 0, 0), 1, 0, 0);", "0[0] ra 0..4, 1[0] wa 0..4"),
        ("modf(1.5, floats[1]);", "0[0] w 4..8"),
        ("imageStore(images[MODE + 1], ivec2(0), imageLoad(images[i], ivec2(0)));", "2[?] r 0.., 2[1] w 0.."),
        ("imageAtomicAdd(images[2], ivec2(0), 1);", "2[2] rwa 0.."),
        ("look(textures[7]); look(textures[nonuniformEXT(i)]);", "3[?] r 0.., 3[7] r 0.."),
        ("vec4 it = cameras[1].target;", "6[1] r 16..32"),
        ("rayQueryEXT it; rayQueryInitializeEXT(it, scene, 0, 1, vec3(0), 0, vec3(1), 1);", "5[0] r 0.."),
        (
            "rayQueryEXT it; rayQueryInitializeEXT(it, accelerationStructureEXT(uvec2(i)), 0, 1, vec3(0), 0, vec3(1), 1);",
            "reads addresses",
        ),
        ("i = far.value;", "reads addresses"),
        ("far.value = 1;", "writes addresses"),
        // A local that changes is no constant.
        ("uint at = 0; change(at); tail[at] = 1;", "0[0] r 36..40, 1[0] w 208.."),
        ("uvec2 at = uvec2(0); at.y = i; if (at.y > 0) head = 1;", "1[0] w 0..4"),
        ("for (uint at = 0; at < 4; at++) if (at == 3) head = 1;", "1[0] w 0..4"),
        ("if (i > 0 && count == 0) head = 1;", "1[0] w 0..4"),
    ] {
        assert_eq!(summary(&scan(body, 0)), expected, "{body}");
    }
}

#[test]
fn a_constant_offset_is_told_from_a_chosen_one() {
    for (body, fixed) in
        [("tail[i] = 1;", None), ("tail[i] = head;", Some((0, false))), ("tail[2] = head;", Some((216, true)))]
    {
        assert_eq!(scan(body, 0).bindings[0].fixed_byte, fixed, "{body}");
    }
}

#[test]
fn specialization_gives_sizes_and_prunes_branches() {
    for body in [
        "if (MODE * 2 > 3) head = 1; else put();",
        "if (int(MODE) - 1 < 0 || (MODE == 7 && data[0] > 0)) { put(); return; } head = 1;",
        "uint mode = MODE; switch (mode) { case 2: head = 1; break; default: put(); }",
    ] {
        assert_eq!([0, 2].map(|mode| summary(&scan(body, mode))), ["0[0] w 0..", "1[0] w 0..4"], "{body}");
    }
    let accesses = scan("imageLoad(images[i], ivec2(0));", 2);
    assert_eq!((accesses.workgroup_size, accesses.bindings[0].array_length), (Some([64, 2, 1]), Some(5)));
}

#[test]
fn footprints_agree_only_where_two_dispatches_must_meet() {
    let footprint = |body| scan(body, 0).bindings[0].footprint;
    let plain = footprint("data[i] += 1;").unwrap();
    let guarded = Footprint { is_guarded: true, ..plain };
    assert!(!plain.is_guarded);
    for (body, expected) in [
        ("floats[int(gl_GlobalInvocationID.yx.y)] = 2;", Some(plain)),
        ("put();", Some(plain)),
        ("if (i >= data.length()) return; data[i] = 1;", Some(plain)),
        ("if (i < 512) put();", Some(plain)),
        ("if (i < count) put();", Some(guarded)),
        ("if (i >= count) return; uint sum = 0; while (sum < head) sum++; data[i] = sum;", Some(guarded)),
        ("if (i >= 512) put();", None),
        ("if (i < 512) return; data[i] = 1;", None),
        ("data[i + 512] = 1;", None),
        ("data[i + first] = 1;", None),
        ("data[head] = 1;", None),
        ("if (head > i) put();", None),
        ("if (head > 0) return; put();", None),
        ("if (far.value > i) put();", None),
        ("if (count == 1) put();", None),
        ("atomicAdd(data[0], data[1]);", None),
    ] {
        assert_eq!(footprint(body), expected, "{body}");
    }
    assert_ne!(footprint("data[1] = 1;").unwrap(), plain);
    let beyond = footprint("if (i >= count) put();").unwrap();
    assert!(beyond.is_guarded && beyond != guarded);

    let texel = footprint("imageStore(images[0], ivec2(gl_GlobalInvocationID.xy), uvec4(1));").unwrap();
    let checked = "ivec2 at = ivec2(i, gl_GlobalInvocationID.y), size = imageSize(images[0]);
        if (at.x >= size.x || at.y >= imageSize(images[0]).y || any(lessThan(at, ivec2(0)))) return;
        imageStore(images[0], at, imageLoad(images[0], at));";
    assert_eq!(footprint(checked), Some(texel));
    assert_ne!(footprint("imageStore(images[0], ivec2(i, 1), uvec4(1));"), Some(texel));
}

#[test]
fn the_entry_point_is_found_by_name_and_stage() {
    let code =
        compile("it.frag", "#version 460\nlayout(binding = 0) buffer B { uint b; }; void main() { b = 1; }", false);
    let fragment = ShaderStageFlags::FRAGMENT.as_raw();
    let accesses = ShaderAccesses::read(&code, "main", fragment, &[]).unwrap();
    assert_eq!(
        (&*summary(&accesses), accesses.workgroup_size, accesses.bindings[0].footprint),
        ("0[0] w 0..4", None, None)
    );
    assert_eq!(ShaderAccesses::read(&code, "main", COMPUTE, &[]), None);
    assert_eq!(ShaderAccesses::read(&code, "mai", fragment, &[]), None);
    assert_eq!(ShaderAccesses::read(&code[..code.len() - 1], "main", fragment, &[]), None);
}

macro_rules! assemble {
    ($($op:ident $($operand:expr),*;)*) => {
        [$({
            let operands: &[Word] = &[$($operand as Word),*];
            [&[(operands.len() as Word + 1) << 16 | Op::$op as Word], operands].concat()
        }),*].concat()
    };
}

const UINT: Word = 10;
const BLOCK: Word = 11;
const BLOCK_POINTER: Word = 12;
const UINT_POINTER: Word = 13;
const LOCAL_POINTER: Word = 14;
const UNTYPED_POINTER: Word = 15;
const ZERO: Word = 20;
const ONE: Word = 21;
const MAYBE: Word = 22;
/// Blocks of two numbers, at bindings 0 and 1. The second is read-only, and a group decorates it.
const FIRST: Word = 30;
const SECOND: Word = 31;
/// A function that returns the pointer that it is given.
const IDENTITY: Word = 40;

fn assembled(capability: Capability, body: &[Word]) -> Vec<Word> {
    let start = assemble! {
        Capability capability; EntryPoint ExecutionModel::GLCompute, 1, b'm';
        Decorate FIRST, Decoration::Binding, 0;
        Decorate 2, Decoration::Binding, 1; Decorate 2, Decoration::NonWritable; DecorationGroup 2; GroupDecorate 2, SECOND;
        MemberDecorate BLOCK, 0, Decoration::Offset, 0; MemberDecorate BLOCK, 1, Decoration::Offset, 4;
        TypeVoid 3; TypeFunction 4, 3; TypeBool 5; TypeInt UINT, 32, 0; TypeStruct BLOCK, UINT, UINT;
        TypePointer BLOCK_POINTER, StorageClass::StorageBuffer, BLOCK; TypePointer UINT_POINTER, StorageClass::StorageBuffer, UINT;
        TypePointer LOCAL_POINTER, StorageClass::Function, BLOCK_POINTER; TypeUntypedPointerKHR UNTYPED_POINTER, StorageClass::StorageBuffer;
        TypeFunction 6, BLOCK_POINTER, BLOCK_POINTER; Constant UINT, ZERO, 0; Constant UINT, ONE, 1; Undef 5, MAYBE;
        Variable BLOCK_POINTER, FIRST, StorageClass::StorageBuffer; Variable BLOCK_POINTER, SECOND, StorageClass::StorageBuffer;
        Function BLOCK_POINTER, IDENTITY, 0, 6; FunctionParameter BLOCK_POINTER, 41; Label 42; ReturnValue 41; FunctionEnd;
        Function 3, 1, 0, 4; Label 50;
    };
    [&[spirv::MAGIC_NUMBER, 0x10600, 0, 100, 0], &start[..], body, &assemble! { Return; FunctionEnd; }].concat()
}

fn assembled_cases() -> Vec<(Vec<Word>, &'static str)> {
    let read_60 = assemble! { AccessChain UINT_POINTER, 70, 60, ONE; Load UINT, 71, 70; };
    let then_read = |start: Vec<Word>| [start, read_60.clone()].concat();
    let both = "0[0] r 4..8, 1[0] r 4..8";
    vec![
        (then_read(assemble! { Select BLOCK_POINTER, 60, MAYBE, FIRST, SECOND; }), both),
        (
            then_read(
                assemble! { BranchConditional MAYBE, 51, 52; Label 51; Branch 52; Label 52; Phi BLOCK_POINTER, 60, FIRST, 50, SECOND, 51; },
            ),
            both,
        ),
        (then_read(assemble! { FunctionCall BLOCK_POINTER, 60, IDENTITY, SECOND; }), "1[0] r 4..8"),
        (
            then_read(assemble! {
                Variable LOCAL_POINTER, 61, StorageClass::Function; CopyObject LOCAL_POINTER, 62, 61; Store 62, FIRST; Load BLOCK_POINTER, 60, 61;
            }),
            "0[0] r 4..8",
        ),
        // The only way to block 51 comes after it.
        (
            assemble! { Branch 52; Label 51; CopyMemory FIRST, SECOND; Return; Label 52; Branch 51; Label 53; },
            "0[0] w 0..8, 1[0] r 0..8",
        ),
        (
            assemble! { UntypedAccessChainKHR UNTYPED_POINTER, 60, BLOCK, FIRST, ONE; Load BLOCK, 61, 60; },
            "0[0] r 4..12",
        ),
        (
            assemble! { AccessChain UINT_POINTER, 60, FIRST, ZERO; PtrAccessChain UINT_POINTER, 61, 60, ONE; Store 61, ONE; },
            "0[0] w 0..",
        ),
        (
            assemble! { AccessChain UINT_POINTER, 60, FIRST, ONE; CooperativeMatrixStoreKHR 60, ONE, ZERO; },
            "0[0] w 4..",
        ),
        (vec![3 << 16 | 0xfff0, FIRST, SECOND], "0[0] rw 0.., 1[0] r 0.."),
    ]
}

#[test]
fn pointers_are_followed_wherever_they_go() {
    for (body, expected) in assembled_cases() {
        let read = |capability| ShaderAccesses::read(&assembled(capability, &body), "m", COMPUTE, &[]);
        assert_eq!(summary(&read(Capability::Shader).unwrap()), expected, "{body:?}");
        assert_eq!(read(Capability::DescriptorHeapEXT), None);
    }
}

#[test]
fn a_damaged_module_is_scanned_to_an_end() {
    let body = "if (i >= count || MODE % 3 > 1) return; switch (head) { case 1: put(); } while (data[i] > 0) change(i);
        rows[i] = columns[1].yxzw * look(textures[i]); imageAtomicAdd(images[1], ivec2(gl_GlobalInvocationID.xy), far.value);";
    let mut modules: Vec<_> =
        assembled_cases().iter().map(|(body, _)| (assembled(Capability::Shader, body), "m")).collect();
    modules.extend(vec![(compute(body, false), "main"); 4]);
    let (mut rng, mut answers) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let (mut code, entry_point) = rng.choice(&modules).unwrap().clone();
        for _ in 0..rng.usize(1..4) {
            let (at, other) = (rng.usize(..code.len()), code[rng.usize(..code.len())]);
            code[at] =
                rng.choice([rng.clone().u32(..), other, other % 64, code[at] & !0xffff | other & 0xffff]).unwrap();
        }
        ShaderInterface::read(&code);
        if let Some(accesses) = ShaderAccesses::read(&code, entry_point, COMPUTE, &[(1, rng.u64(..))]) {
            assert!(accesses.bindings.iter().all(|it| (it.reads || it.writes) && it.bytes.start <= it.bytes.end));
            answers += 1;
        }
    }
    assert!(answers > 300, "too few damaged modules got past the first checks: {answers}");
}
