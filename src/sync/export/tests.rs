use super::{ash, cpp};
use crate::sync::checker::{knows_access, knows_stage, tests::sketch};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::{Barrier, Command, Hazard, Plan, Reason};
use std::{path::Path, process};

const HANDLES: [(&str, &str); 3] =
    [("Buffer", "ago1_buffer_data"), ("Image", "image1______error__"), ("Event", "event_class")];

/// Every kind of command, every known mask bit, and names that would be code if they got out.
fn plan() -> Plan {
    let mut plan = sketch::plan(
        "buffer data copies=2
        image target mips=4 aspects=depth|stencil
        submit graphics
        barrier data copy/transfer_write none frames_ago=1 src_family=0 dst_family=1 use_all_stages=true
        barrier target none all_graphics/memory_read undefined read_only_optimal base_mip=1; * host none
        set_event class data clear/transfer_write index_input/index_read frames_ago=1 offset=4 size=5000000000
        wait_event class data clear/transfer_write index_input/index_read frames_ago=1 offset=4 size=5000000000
        pass draw < target none fragment_shader/shader_sampled_read undefined general > * all_graphics none
        pass plain",
    );
    plan.resources[1].name = "*/\n\"#error \\".into();
    let bits = || (0..64).map(|bit| 1 << bit);
    let everything = Scope::new(
        Stages::from_raw(bits().filter(|&bit| knows_stage(Stages::from_raw(bit))).sum()),
        Accesses::from_raw(bits().filter(|&bit| knows_access(Accesses::from_raw(bit))).sum()),
    );
    let name = plan.resources[1].name.clone();
    let reason = Reason::new(Hazard::Layout, (*name).into(), (*name).into(), (*name).into());
    plan.submits[0].commands.push(Command::Barrier(vec![Barrier {
        src: everything,
        reasons: vec![reason],
        ..Barrier::default()
    }]));
    plan
}

fn snippets(print: fn(&Plan, &Command) -> String) -> String {
    let plans = [false, true].map(|legacy| Plan { legacy, ..plan() });
    plans
        .iter()
        .flat_map(|plan| plan.commands().map(move |command| format!("{{\n{}}}\n", print(plan, command))))
        .collect()
}

fn assert_compiles(compiler: &mut process::Command, file: &str, source: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), source).unwrap();
    let output = compiler.arg(file).current_dir(&folder).output().expect("the compiler should be installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_cpp_compiles() {
    let handles = HANDLES.map(|(kind, name)| format!("Vk{kind} {name}")).join(", ");
    let source =
        format!("#include <vulkan/vulkan.h>\nvoid record(VkCommandBuffer cmd, {handles}) {{\n{}}}\n", snippets(cpp));
    assert_compiles(
        process::Command::new("c++").args(["-std=c++20", "-pedantic-errors", "-fsyntax-only"]),
        "export.cpp",
        &source,
    );
}

#[test]
fn the_rust_compiles() {
    // Cargo puts a test next to the libraries that it was built with.
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let is_ash = |path: &Path| {
        path.file_name().unwrap().to_string_lossy().starts_with("libash-") && path.extension().unwrap() == "rlib"
    };
    let built = libraries.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| is_ash(path));
    let library = built.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let handles = HANDLES.map(|(kind, name)| format!("{name}: vk::{kind}")).join(", ");
    let source = format!(
        "use ash::vk;\npub fn record(device: &ash::Device, cmd: vk::CommandBuffer, {handles}) {{\n{}}}\n",
        snippets(ash)
    );
    let mut rustc = process::Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "-L"]).arg(&libraries);
    assert_compiles(rustc.arg(format!("--extern=ash={}", library.display())), "export.rs", &source);
}

#[test]
fn the_code_says_what_the_plan_says() {
    let code = snippets(cpp);
    for expected in [
        ".sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,\n        .srcStageMask = VK_PIPELINE_STAGE_2_COPY_BIT,",
        ".srcQueueFamilyIndex = 0,\n        .dstQueueFamilyIndex = 1,",
        ".baseMipLevel = 1,\n            .levelCount = 3,",
        "(cmd,\n    VK_PIPELINE_STAGE_TRANSFER_BIT,\n    VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,\n    0x20",
    ] {
        assert!(code.contains(expected), "{expected}\n{code}");
    }
}
