//! Prints a snippet as Rust for ash.

use super::snippet::{BARRIER_ARRAYS, FieldValue, Snippet, SnippetCall, Struct, USE_ALL_STAGES, block};

pub fn print(snippet: &Snippet) -> String {
    let comments = snippet.comments.iter().map(|comment| format!("// {comment}"));
    let arrays = snippet
        .arrays
        .iter()
        .map(|array| block(&format!("let {} = [", array.name), array.elements.iter().map(literal), "];"));
    let call =
        snippet.call.iter().map(|call| if snippet.legacy { legacy_call(snippet, call) } else { call2(snippet, call) });
    comments.chain(arrays).chain(call).map(|line| line + "\n").collect()
}

fn flags(snippet: &Snippet) -> Option<String> {
    snippet.use_all_stages.then(|| format!("vk::DependencyFlags::from_raw({USE_ALL_STAGES})"))
}

fn call2(snippet: &Snippet, call: &SnippetCall) -> String {
    let arrays = snippet.arrays.iter().map(|array| format!("\n    .{0}(&{0})", array.name));
    let setters: String =
        flags(snippet).map(|flags| format!("\n    .dependency_flags({flags})")).into_iter().chain(arrays).collect();
    let call = match call {
        SnippetCall::Barrier => "cmd_pipeline_barrier2(cmd, &dependency)".into(),
        SnippetCall::SetEvent(event) => format!("cmd_set_event2(cmd, {event}, &dependency)"),
        SnippetCall::WaitEvent(event) => format!("cmd_wait_events2(cmd, &[{event}], &[dependency])"),
    };
    format!("let dependency = vk::DependencyInfo::default(){setters};\nunsafe {{ device.{call} }};")
}

fn legacy_call(snippet: &Snippet, call: &SnippetCall) -> String {
    let [src, dst] = snippet.stages.each_ref().map(value);
    let arrays =
        BARRIER_ARRAYS.map(|name| snippet.length_of(name).map_or("&[]".into(), |_| format!("&{name}"))).join(", ");
    let flags = flags(snippet).unwrap_or("vk::DependencyFlags::empty()".into());
    let call = match call {
        SnippetCall::Barrier => format!("cmd_pipeline_barrier(cmd, src, dst, {flags}, {arrays})"),
        SnippetCall::SetEvent(event) => return format!("unsafe {{ device.cmd_set_event(cmd, {event}, {src}) }};"),
        SnippetCall::WaitEvent(event) => format!("cmd_wait_events(cmd, &[{event}], src, dst, {arrays})"),
    };
    format!("let src = {src};\nlet dst = {dst};\nunsafe {{ device.{call} }};")
}

fn literal(structure: &Struct) -> String {
    let fields = structure.fields.iter().map(|(name, field)| format!("{name}: {}", value(field)));
    let is_complete = structure.name == "ImageSubresourceRange";
    block(&format!("vk::{} {{", structure.name), fields, if is_complete { "}" } else { "    ..Default::default()\n}" })
}

fn value(value: &FieldValue) -> String {
    match value {
        FieldValue::Plain(text) => text.clone(),
        FieldValue::Constant(name) => format!("vk::{name}"),
        FieldValue::Layout(layout) => format!("vk::ImageLayout::{layout:?}"),
        FieldValue::Flags(kind, _, names) => {
            names.split('|').map(|name| format!("vk::{kind}::{name}")).collect::<Vec<_>>().join(" | ")
        }
        FieldValue::Struct(structure) => literal(structure),
        FieldValue::Chained(index) => format!("std::ptr::from_ref(&memory_barriers[{index}]).cast()"),
    }
}
