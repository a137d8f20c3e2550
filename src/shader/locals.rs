//! Finds the local variables that only name one value, which is how unoptimized code holds its temporaries.

use super::effects::inputs;
use super::module::ModuleIndex;
use rustc_hash::FxHashMap;
use spirv::{Op, Word};

/// How often each local variable is stored to, counting any other way to change it as twice.
pub fn count_stores(module: &ModuleIndex) -> FxHashMap<Word, u32> {
    let (mut stores, mut roots) = (FxHashMap::<Word, u32>::default(), FxHashMap::default());
    let variables = module.globals.iter().filter(|(op, _)| *op == Op::Variable);
    let bodies = module.functions.values().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions);
    for &instruction in variables.chain(bodies) {
        let mut others = inputs(module, instruction);
        match instruction {
            (Op::Load, _) => continue,
            (Op::Variable, &[_, id, _, ref initializer @ ..]) if module.is_local(id) => {
                stores.insert(id, initializer.len() as u32);
                roots.insert(id, id);
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, id, base, ..]) => {
                roots.extend(roots.get(&base).map(|&root| (id, root)));
                continue;
            }
            (Op::Store, [pointer, _, ..]) if let Some(count) = stores.get_mut(pointer) => {
                *count = count.saturating_add(1);
                others = &others[1..];
            }
            _ => {}
        }
        stores.extend(others.iter().filter_map(|other| Some((*roots.get(other)?, 2))));
    }
    stores
}
