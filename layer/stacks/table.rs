//! Numbers a process's stacks and modules, and writes each down once.

use crate::format::{Record, StackId};
use crate::process::{Process, StackTable};
use crate::raw::lock;
use crate::system;

/// Recursion can make any number of stacks. Past this many, new ones are cut short, and past twice as many, unknown.
const WHOLE_STACKS: usize = 1 << 16;
const SHORT_FRAMES: usize = 4;

pub fn intern(process: &Process, mut returns: &[usize]) -> StackId {
    let count = {
        let table = lock(&process.stacks);
        if table.stacks.len() >= WHOLE_STACKS && !table.stacks.contains_key(returns) {
            returns = &returns[..returns.len().min(SHORT_FRAMES)];
        }
        if let Some(&id) = table.stacks.get(returns) {
            return id;
        }
        table.stacks.len()
    };
    if returns.is_empty() || count >= 2 * WHOLE_STACKS {
        return 0;
    }
    // The dynamic linker has a lock of its own, so it is asked without the table's. Generated code is in no module.
    let located: Vec<_> = returns.iter().filter_map(|&at| Some((system::module_at(at)?, at))).collect();
    let StackTable { stacks, modules } = &mut *lock(&process.stacks);
    let id = stacks.len() as StackId + 1;
    *stacks.entry(returns.to_vec()).or_insert_with(|| {
        let in_file = located.into_iter().map(|(module, address)| {
            let count = modules.len() as u32;
            let number = modules.entry(module.path).or_insert_with_key(|path| {
                process.write(0, Record::Module { path: path.to_string_lossy().into_owned() });
                count
            });
            (*number, address.wrapping_sub(module.bias) as u64)
        });
        process.write(0, Record::Stack { id, returns: in_file.collect() });
        id
    })
}
