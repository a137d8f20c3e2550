//! Prints a snippet as C++.

use super::snippet::{BARRIER_ARRAYS, FieldValue, Snippet, SnippetCall, Struct, USE_ALL_STAGES, block};

pub fn print(snippet: &Snippet) -> String {
    let comments = snippet.comments.iter().map(|comment| format!("// {comment}"));
    let arrays = snippet.arrays.iter().map(|array| {
        let open = format!("const Vk{} {}[] = {{", array.elements[0].name, camel_case(array.name));
        block(&open, array.elements.iter().map(literal), "};")
    });
    let call =
        snippet.call.iter().map(|call| if snippet.legacy { legacy_call(snippet, call) } else { call2(snippet, call) });
    comments.chain(arrays).chain(call).map(|line| line + "\n").collect()
}

fn call2(snippet: &Snippet, call: &SnippetCall) -> String {
    let mut fields = vec![".sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO".to_owned()];
    fields.extend(snippet.use_all_stages.then(|| format!(".dependencyFlags = {USE_ALL_STAGES}")));
    for array in &snippet.arrays {
        let (name, pointer) = (camel_case(array.name), camel_case(&format!("p_{}", array.name)));
        fields.push(format!(".{}Count = {}", name.trim_end_matches('s'), array.elements.len()));
        fields.push(format!(".{pointer} = {name}"));
    }
    let call = match call {
        SnippetCall::Barrier => "vkCmdPipelineBarrier2(cmd, &dependency);".into(),
        SnippetCall::SetEvent(event) => format!("vkCmdSetEvent2(cmd, {event}, &dependency);"),
        SnippetCall::WaitEvent(event) => format!("vkCmdWaitEvents2(cmd, 1, &{event}, &dependency);"),
    };
    format!("{}\n{call}", block("const VkDependencyInfo dependency = {", fields, "};"))
}

fn legacy_call(snippet: &Snippet, call: &SnippetCall) -> String {
    let [src, dst] = snippet.stages.each_ref().map(value);
    let array =
        |name| snippet.length_of(name).map_or("0, nullptr".into(), |length| format!("{length}, {}", camel_case(name)));
    let arrays = BARRIER_ARRAYS.map(array).join(", ");
    let flags = if snippet.use_all_stages { USE_ALL_STAGES } else { "0" };
    match call {
        SnippetCall::Barrier => format!("vkCmdPipelineBarrier(cmd,\n    {src},\n    {dst},\n    {flags}, {arrays});"),
        SnippetCall::SetEvent(event) => format!("vkCmdSetEvent(cmd, {event}, {src});"),
        SnippetCall::WaitEvent(event) => {
            format!("vkCmdWaitEvents(cmd, 1, &{event},\n    {src},\n    {dst},\n    {arrays});")
        }
    }
}

fn literal(structure: &Struct) -> String {
    let name = &structure.name;
    let is_typed = name.contains("Barrier") || name.ends_with('2');
    let tag = is_typed.then(|| {
        let word_start = |letter: char| if letter.is_lowercase() { "" } else { "_" };
        let shouted: String =
            name.chars().map(|letter| format!("{}{}", word_start(letter), letter.to_uppercase())).collect();
        format!(".sType = VK_STRUCTURE_TYPE{shouted}")
    });
    let fields = structure.fields.iter().map(|(name, field)| format!(".{} = {}", camel_case(name), value(field)));
    block("{", tag.into_iter().chain(fields), "}")
}

fn value(value: &FieldValue) -> String {
    match value {
        FieldValue::Plain(text) => text.clone(),
        FieldValue::Constant(name) => format!("VK_{name}"),
        FieldValue::Layout(layout) => format!("VK_IMAGE_LAYOUT_{layout:?}"),
        FieldValue::Flags(_, prefix, names) => {
            names.split('|').map(|name| flag(prefix, name)).collect::<Vec<_>>().join(" | ")
        }
        FieldValue::Struct(structure) => literal(structure),
        FieldValue::Chained(index) => format!("&memoryBarriers[{index}]"),
    }
}

fn flag(prefix: &str, name: &str) -> String {
    match name.rsplit_once('_') {
        Some((stem, vendor @ ("KHR" | "EXT" | "NV"))) => format!("VK_{prefix}_{stem}_BIT_{vendor}"),
        _ if name == "NONE" => format!("VK_{prefix}_NONE"),
        _ => format!("VK_{prefix}_{name}_BIT"),
    }
}

fn camel_case(snake_case: &str) -> String {
    let mut words = snake_case.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |text, word| text + &word[..1].to_uppercase() + &word[1..])
}
