//! Shortens the demangled names of Rust and C++ functions.

/// A function's path and name, without a return type, arguments, generic arguments or a compiler's suffix.
///
/// Rust's `<Type as Trait>::method` becomes `Type::method`, or `Trait::method` if the type is a mere parameter.
pub fn short_name(function: &str) -> String {
    let function = function.replace("(anonymous namespace)::", "");
    let bare = match function.strip_prefix('<').map(outside_brackets) {
        Some((implementer, method)) => {
            let (kind, contract) = implementer.split_once(" as ").unwrap_or((&implementer, &implementer));
            let owner = if kind.contains("::") { kind } else { contract };
            let owner = owner.split([' ', '&']).find(|word| word.contains("::")).unwrap_or(owner);
            format!("{owner}{}", outside_brackets(method).0)
        }
        None => outside_brackets(&function).0,
    };
    let bare = bare.replace(" const::", "::").replace("::::", "::");
    let is_qualifier = |word: &&str| ["const", "volatile", "&", "&&"].contains(word);
    let name = bare.split_whitespace().rfind(|word| !is_qualifier(word)).unwrap_or(&function);
    name.split('.').next().unwrap_or(name).trim_end_matches("::").into()
}

/// The text that no brackets enclose, up to a closing bracket that nothing opened; and what follows that bracket.
fn outside_brackets(mut text: &str) -> (String, &str) {
    let (mut outside, mut depth) = (String::new(), 0);
    while let Some(first) = text.chars().next() {
        let (token, rest) = text.split_at(token_length(text).unwrap_or(first.len_utf8()));
        match token {
            "<" | "(" | "[" => depth += 1,
            ">" | ")" | "]" if depth == 0 => return (outside, rest),
            ">" | ")" | "]" => depth -= 1,
            _ if depth == 0 => outside += token,
            _ => {}
        }
        text = rest;
    }
    (outside, text)
}

/// The length of an arrow or an operator's name at the start of `text`. Their marks are no brackets.
fn token_length(text: &str) -> Option<usize> {
    let operators = ["operator()", "operator[]", "operator<=>", "operator<<", "operator>>", "operator<", "operator>"];
    ["->"].iter().chain(&operators).find(|token| text.starts_with(**token)).map(|token| token.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_path_and_the_name_alone() {
        for (long, short) in [
            ("main", "main"),
            ("draw.constprop.0", "draw"),
            ("Pass::draw(VkCommandBuffer_T*, std::vector<int, std::allocator<int> > const&) const", "Pass::draw"),
            ("std::pair<int, int> const& gfx::Graph<float>::run<3>(void (*)(int)) &&", "gfx::Graph::run"),
            ("(anonymous namespace)::upload[abi:cxx11](int) [clone .cold]", "upload"),
            ("A::f(int) const::{lambda(int)#1}::operator()(int) const", "A::f::{lambda#1}::operator()"),
            ("Stream::operator<<(Barrier const&)", "Stream::operator<<"),
            ("RawHandle<int>::operator->()", "RawHandle::operator->"),
            ("game::frame::{{closure}}", "game::frame::{{closure}}"),
            ("game::run::<fn(u8) -> u8>::{closure#0}", "game::run::{closure#0}"),
            ("game::run::<[u8; 4]>", "game::run"),
            ("<game::Pass<ash::Device>>::draw", "game::Pass::draw"),
            ("<&mut game::Pass<T> as core::ops::Drop>::drop", "game::Pass::drop"),
            ("<&F as core::ops::FnOnce<A>>::call_once", "core::ops::FnOnce::call_once"),
            ("game::api::<impl game::Api for game::Vulkan>::submit", "game::api::submit"),
        ] {
            assert_eq!(short_name(long), short, "{long}");
        }
    }
}
