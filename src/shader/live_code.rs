//! Which blocks an entry point can run, and which of them an invocation is sure to run.

use super::effects::inputs;
use super::module::{BasicBlock, Function, Instruction, ModuleIndex, UNKNOWN_OP};
use super::values::{Invocation, StaticValue, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, Word};

/// What may keep the invocation from a block.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Doubt {
    None,
    /// A comparison of its position with push constants or sizes.
    Position,
    /// Anything else. That includes a push constant on its own, which can turn every invocation away.
    Data,
}

/// One pass over the functions that an entry point reaches, which leaves out the dead side of each known branch.
pub struct LiveCode<'a> {
    pub values: Values<'a>,
    module: &'a ModuleIndex<'a>,
    /// Each block that can run, with its function.
    blocks: Vec<(Word, &'a BasicBlock<'a>)>,
    /// The branches that can be taken, by the labels at their two ends.
    edges: FxHashSet<(Word, Word)>,
    /// By label: the block's function, and the doubt within one call of it.
    block_doubts: FxHashMap<Word, (Word, Doubt)>,
    function_doubts: FxHashMap<Word, Doubt>,
}

impl<'a> LiveCode<'a> {
    /// Absent if a branch or a call leads nowhere.
    pub fn new(
        module: &'a ModuleIndex<'a>,
        entry_point: Word,
        specialization: &[(u32, u64)],
        invocation: Invocation,
    ) -> Option<Self> {
        let mut live = Self {
            values: Values::of_globals(module, specialization, invocation),
            module,
            blocks: Vec::new(),
            edges: FxHashSet::default(),
            block_doubts: FxHashMap::default(),
            function_doubts: FxHashMap::default(),
        };
        let mut calls = FxHashMap::default();
        let mut pending = vec![(entry_point, Doubt::None)];
        // A function comes up again only with less doubt, so three times at most.
        while let Some((id, doubt)) = pending.pop() {
            match live.function_doubts.get(&id) {
                Some(&earlier) if earlier <= doubt => continue,
                Some(_) => {}
                None => _ = calls.insert(id, live.walk(id, module.functions.get(&id)?)?),
            }
            live.function_doubts.insert(id, doubt);
            pending.extend(calls[&id].iter().map(|&(callee, at_call)| (callee, doubt.max(at_call))));
        }
        Some(live)
    }

    /// Each instruction that can run, after its block's label and its function.
    pub fn instructions(&self) -> impl Iterator<Item = (Word, Word, Instruction<'a>)> {
        self.blocks
            .iter()
            .flat_map(|&(function, block)| block.instructions.iter().map(move |&it| (block.label, function, it)))
    }

    pub fn can_branch(&self, from: Word, to: Word) -> bool {
        self.edges.contains(&(from, to))
    }

    pub fn doubt(&self, label: Word) -> Doubt {
        self.block_doubts
            .get(&label)
            .map_or(Doubt::Data, |(function, doubt)| self.function_doubts[function].max(*doubt))
    }

    /// Goes through the blocks in order, and returns the calls. A block is sure to run if it is reached and no branch
    /// so far leads past it.
    fn walk(&mut self, id: Word, function: &'a Function<'a>) -> Option<Vec<(Word, Doubt)>> {
        let positions: FxHashMap<_, _> =
            function.blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect();
        let is_ordered = self.is_ordered(function, &positions)?;
        let mut reached = vec![!is_ordered; function.blocks.len()];
        *reached.first_mut()? = true;
        let mut calls = Vec::new();
        // The furthest blocks that the ways from undecided branches lead to, for each kind of doubt.
        let (mut by_position, mut by_data) = (0, if is_ordered { 0 } else { usize::MAX });
        for (position, block) in function.blocks.iter().enumerate() {
            if !reached[position] {
                continue;
            }
            let mut doubt = if by_data > position {
                Doubt::Data
            } else if by_position > position {
                Doubt::Position
            } else {
                Doubt::None
            };
            self.blocks.push((id, block));
            self.block_doubts.insert(block.label, (id, doubt));
            for &instruction in &block.instructions {
                match instruction {
                    (Op::Phi, &[_, result, ref choices @ ..]) => {
                        let choices =
                            choices.as_chunks().0.iter().filter_map(|&[value, parent]| match positions.get(&parent) {
                                Some(&at) if at < position => {
                                    self.can_branch(parent, block.label).then(|| self.values.get(value))
                                }
                                _ => Some(StaticValue::UNKNOWN),
                            });
                        let value = choices.reduce(StaticValue::join).unwrap_or(StaticValue::UNKNOWN);
                        self.values.set(result, if by_data >= position { value.chosen_by_data() } else { value });
                    }
                    (Op::FunctionCall, &[_, _, callee, ..]) => calls.push((callee, doubt)),
                    // These call back, and an unknown instruction might.
                    (
                        Op::CooperativeMatrixLoadTensorNV
                        | Op::CooperativeMatrixPerElementOpNV
                        | Op::CooperativeMatrixReduceNV
                        | UNKNOWN_OP,
                        _,
                    ) => {
                        let callees =
                            inputs(self.module, instruction).iter().filter(|it| self.module.functions.contains_key(it));
                        calls.extend(callees.map(|&callee| (callee, Doubt::Data)));
                    }
                    _ => self.values.evaluate(instruction),
                }
            }
            let terminator = *block.instructions.last()?;
            let targets = self.targets(terminator, is_ordered);
            let mut furthest = if targets.is_empty() { usize::MAX } else { 0 };
            if targets.len() > 1 {
                let follows_position = self.values.get(terminator.1[0]).follows_position();
                doubt = doubt.max(if follows_position { Doubt::Position } else { Doubt::Data });
            }
            for target in targets {
                let at = *positions.get(&target)?;
                if at < position && !reached[at] {
                    return None;
                }
                (reached[at], furthest) = (true, furthest.max(at));
                self.edges.insert((block.label, target));
            }
            if doubt == Doubt::Position || by_position > position {
                by_position = by_position.max(furthest);
            }
            if doubt == Doubt::Data {
                by_data = by_data.max(furthest);
            }
        }
        Some(calls)
    }

    /// Only loops branch backwards, as in all that compilers emit. One pass then meets each block after the ways to it.
    fn is_ordered(&self, function: &Function, positions: &FxHashMap<Word, usize>) -> Option<bool> {
        for (position, block) in function.blocks.iter().enumerate() {
            for target in self.targets(*block.instructions.last()?, false) {
                let at = *positions.get(&target)?;
                if at <= position && !matches!(function.blocks[at].instructions[..], [.., (Op::LoopMerge, _), _]) {
                    return Some(false);
                }
            }
        }
        Some(true)
    }

    /// The labels that a block's last instruction can lead to.
    fn targets(&self, terminator: Instruction, prunes: bool) -> Vec<Word> {
        let known = |id| self.values.known(id).filter(|_| prunes);
        match terminator {
            (Op::Branch, &[target]) => vec![target],
            (Op::BranchConditional, &[condition, yes, no, ..]) => match known(condition) {
                Some(0) => vec![no],
                Some(_) => vec![yes],
                None => vec![yes, no],
            },
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                let bits = self
                    .module
                    .definition(self.module.type_of(selector))
                    .1
                    .first()
                    .map_or(32, |&bits| bits.clamp(1, 64));
                let words = bits.div_ceil(32) as usize;
                let mut cases = cases.chunks_exact(words + 1).map(|case| {
                    let literal = case[..words].iter().rfold(0, |high, &low| high << 32 | u64::from(low));
                    (literal & (u64::MAX >> (64 - bits)), case[words])
                });
                match known(selector) {
                    Some(value) => {
                        vec![cases.find(|&(literal, _)| literal == value).map_or(default, |(_, target)| target)]
                    }
                    None => cases.map(|(_, target)| target).chain([default]).collect(),
                }
            }
            _ => Vec::new(),
        }
    }
}
