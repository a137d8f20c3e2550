//! The shape of src/: no files import each other, and no type name is defined twice.
//!
//! It reads the source as rustfmt leaves it. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The segments of a path, from the crate's root if it is absolute.
type ModulePath = Vec<String>;
/// The tokens of each file, by its module.
type Sources = BTreeMap<ModulePath, Vec<String>>;

/// Words, `::` and single marks, without comments, strings and a file's tests.
fn tokens(source: &str) -> Vec<String> {
    let mut rest = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let through = |start: usize, end: &str| start + rest[start..].find(end).unwrap() + end.len();
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => through(2, "\n"),
            [b'r', b'#', b'"', ..] => through(3, "\"#"),
            [b'\'', b'\\', _, b'\'', ..] => 4,
            [b'\'', _, b'\'', ..] => 3,
            [b'"', ..] => {
                let mut end = 1;
                while rest.as_bytes()[end] != b'"' {
                    end += if rest.as_bytes()[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            [b':', b':', ..] => 2,
            _ if is_in_word(first) => rest.find(|letter| !is_in_word(letter)).unwrap(),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        if !first.is_whitespace() && !token.starts_with("//") {
            tokens.push(token.into());
        }
        rest = after;
    }
    tokens
}

/// Reads the file of `module`, and those of the modules that it declares.
fn read(module: ModulePath, sources: &mut Sources) {
    let base = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module.join("/"));
    let files = [base.join("lib.rs"), base.join("mod.rs"), base.with_extension("rs")];
    let text = files.iter().find_map(|file| fs::read_to_string(file).ok()).unwrap();
    for (before, line) in [""].into_iter().chain(text.lines()).zip(text.lines()) {
        if let Some([.., "mod", child]) = line.strip_suffix(';').map(|it| Vec::from_iter(it.split(' '))).as_deref()
            && before != "#[cfg(test)]"
        {
            read([&module[..], &[child.to_string()]].concat(), sources);
        }
    }
    sources.insert(module, tokens(&text));
}

fn sources() -> Sources {
    let mut sources = Sources::new();
    read(Vec::new(), &mut sources);
    assert!(sources.len() > 100, "only {} files were found", sources.len());
    sources
}

/// A path that a file mentions.
struct Mention {
    path: ModulePath,
    is_reexport: bool,
}

/// Each path in a file, with the trees of its `use` items spelled out.
fn mentions(tokens: &[String]) -> Vec<Mention> {
    let (mut found, mut prefixes, mut path, mut is_reexport) = (Vec::new(), Vec::new(), ModulePath::new(), false);
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |index| &tokens[index]);
        match token.as_str() {
            "::" => {}
            "{" if before == "::" => prefixes.push(std::mem::take(&mut path)),
            "self" if !prefixes.is_empty() => path = prefixes.last().unwrap().clone(),
            _ if before == "::" => path.push(token.clone()),
            _ => {
                let ended = std::mem::take(&mut path);
                found.extend((!ended.is_empty()).then_some(Mention { path: ended, is_reexport }));
                match token.as_str() {
                    "use" => is_reexport = ["pub", ")"].contains(&before),
                    ";" => is_reexport = false,
                    "}" => drop(prefixes.pop()),
                    word if word.starts_with(char::is_alphabetic) && before != "." => {
                        path = prefixes.last().into_iter().flatten().chain([token]).cloned().collect();
                    }
                    _ => {}
                }
            }
        }
    }
    found
}

/// Follows paths to the files that define what they name.
struct Resolver(BTreeMap<ModulePath, Vec<Mention>>);

impl Resolver {
    /// The module in which `path`, written in `from`, ends. Nothing if it leaves the crate or names only a module.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ModulePath> {
        let (first, rest) = path.split_first()?;
        let child = [from, &path[..1]].concat();
        match first.as_str() {
            "crate" => self.resolve(&[], rest),
            "super" => self.resolve(from.split_last()?.1, rest),
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.resolve(&child, rest),
            _ => {
                let is_import = |it: &&Mention| {
                    let is_rooted = it.is_reexport || ["crate", "super"].contains(&&*it.path[0]);
                    is_rooted && it.path.len() > 1 && it.path.last() == Some(first) && it.path[0] != *first
                };
                match self.0[from].iter().find(is_import) {
                    Some(import) => self.resolve(from, &[&import.path[..], rest].concat()),
                    None if self.0.contains_key(&child) => None,
                    None => Some(self.behind_glob(from, first).unwrap_or(from.into())),
                }
            }
        }
    }

    /// The child whose items `from` re-exports with `*`, if it mentions `name`.
    fn behind_glob(&self, from: &[String], name: &str) -> Option<ModulePath> {
        let globs = self.0[from].iter().filter(|it| it.is_reexport && it.path.ends_with(&["*".into()]));
        let mut children = globs.map(|glob| [from, &glob.path[..1]].concat());
        children.find(|child| self.0.get(child).is_some_and(|all| all.iter().any(|it| it.path == [name])))
    }
}

/// Each file that imports itself through others, as the shortest such chain.
fn circles(sources: &Sources) -> Vec<String> {
    let resolver = Resolver(sources.iter().map(|(module, tokens)| (module.clone(), mentions(tokens))).collect());
    let imports_of = |(module, mentions): (&ModulePath, &Vec<Mention>)| {
        let used: BTreeSet<_> = mentions.iter().filter(|it| !it.is_reexport).map(|it| &it.path).collect();
        let others = used.into_iter().filter_map(|path| resolver.resolve(module, path)).filter(|it| it != module);
        (module.join("::"), others.map(|other| other.join("::")).collect())
    };
    let imports: BTreeMap<String, BTreeSet<String>> = resolver.0.iter().map(imports_of).collect();
    let circle_from = |start: &String| {
        let (mut chains, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(chain) = chains.pop_front() {
            for next in imports[*chain.last().unwrap()].iter().filter(|next| seen.insert(*next)) {
                if next == start {
                    return Some(chain.iter().map(|module| format!("{module} -> ")).collect::<String>() + start);
                }
                chains.push_back([&chain[..], &[next]].concat());
            }
        }
        None
    };
    imports.keys().filter_map(circle_from).collect()
}

/// Each type name that is defined more than once, with its modules. A trait's associated types are no definitions.
fn repeated_types(sources: &Sources) -> Vec<String> {
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (module, tokens) in sources {
        let mut depth = 0;
        for (index, pair) in tokens.windows(2).enumerate() {
            depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
            let defines = match &*pair[0] {
                "struct" | "enum" | "trait" | "union" => true,
                "type" => depth == 0,
                // The macro that declares a switch's values.
                "(" => tokens[..index].ends_with(&["choice".into(), "!".into()]),
                _ => false,
            };
            if defines && pair[1].starts_with(char::is_uppercase) {
                modules.entry(&pair[1]).or_default().push(module.join("::"));
            }
        }
    }
    modules.iter().filter(|(_, all)| all.len() > 1).map(|(name, all)| format!("{name}: {}", all.join(", "))).collect()
}

#[test]
fn no_files_import_each_other() {
    assert_eq!(circles(&sources()), [""; 0]);
}

#[test]
fn no_type_name_is_defined_twice() {
    assert_eq!(repeated_types(&sources()), [""; 0]);
}

#[test]
fn both_checks_find_what_they_look_for() {
    let crate_with = |last: &str| -> Sources {
        let files = [
            ("", "mod a; mod b;"),
            ("a", "mod inner; mod other; pub use inner::Inner; pub use other::Other;"),
            ("a inner", "use crate::{b::{self}}; pub struct Inner; fn f() { b::g(\"crate::a::Other\"); }"),
            ("a other", "use super::Inner; pub struct Other;"),
            ("b", last),
        ];
        files.iter().map(|(path, text)| (path.split_whitespace().map(Into::into).collect(), tokens(text))).collect()
    };
    let sound = crate_with("pub fn g() {} // crate::a::Other\n");
    assert!(circles(&sound).is_empty() && repeated_types(&sound).is_empty());
    let faulty = crate_with("pub fn g(_: crate::a::Other) {} enum Inner {}");
    assert_eq!(circles(&faulty)[0], "a::inner -> b -> a::other -> a::inner");
    assert_eq!(repeated_types(&faulty), ["Inner: a::inner, b"]);
}
