//! A program, with what it needs and what must be said of it.

use crate::{expectation::Expectation, toolkit::Gpu};

/// What a program must run on.
#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    /// The test layer, with a graphics and a compute family.
    TwoFamilies,
    /// The same, with the compute queue run as late as it can be. A wait before its signal would otherwise block the
    /// one real queue.
    LateCompute,
    /// lavapipe itself. The test layer serves one device, and has no sparse binding.
    Driver,
    /// lavapipe itself, with a feature that changes the rules of barriers and of ownership.
    Maintenance9,
}

pub struct Program {
    pub name: &'static str,
    body: unsafe fn(&Gpu, bool),
    pub machine: Machine,
    pub right: Vec<Expectation>,
    pub wrong: Vec<Expectation>,
    /// The rules of valid usage that the wrong form's mistake breaks, as parts of validation's names for them.
    pub broken_rules: Vec<&'static str>,
    /// Validation sees the wrong form's mistake in the right form too, where the specification has none.
    pub is_misjudged: bool,
}

impl Program {
    pub(crate) fn new(name: &'static str, body: unsafe fn(&Gpu, bool)) -> Self {
        let (right, wrong, broken_rules) = Default::default();
        Self { name, body, machine: Machine::TwoFamilies, right, wrong, broken_rules, is_misjudged: false }
    }

    pub(crate) fn right(mut self, expectation: Expectation) -> Self {
        self.right.push(expectation);
        self
    }

    pub(crate) fn wrong(mut self, expectation: Expectation) -> Self {
        self.wrong.push(expectation);
        self
    }

    pub(crate) fn both(self, expectation: Expectation) -> Self {
        self.right(expectation.clone()).wrong(expectation)
    }

    pub(crate) fn on(self, machine: Machine) -> Self {
        Self { machine, ..self }
    }

    pub(crate) fn breaks(mut self, rule: &'static str) -> Self {
        self.broken_rules.push(rule);
        self
    }

    pub(crate) fn misjudged_by_validation(self) -> Self {
        Self { is_misjudged: true, ..self }
    }

    pub fn run(&self, right: bool) {
        // SAFETY: see the crate's contract.
        unsafe { (self.body)(&Gpu::with_maintenance9(self.machine == Machine::Maintenance9), right) }
    }
}
