//! What a report must hold, as data. Whatever is not listed must not be there: no other hazard, no other advice and no
//! other cause of incomplete coverage.

pub const READ_AFTER_WRITE: &str = "read-after-write";
pub const WRITE_AFTER_READ: &str = "write-after-read";
pub const WRITE_AFTER_WRITE: &str = "write-after-write";
pub const OWNERSHIP: &str = "ownership";
pub const LAYOUT: &str = "layout";
pub const LOST_CONTENTS: &str = "lost-contents";
pub const INVALID: &str = "invalid";
/// The resource of a global barrier.
pub const GLOBAL: &str = "null";

/// A part of the JSON report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Hazards,
    Advice,
    /// The causes in `coverage.unseen`, each as an entry with a `cause`.
    Unseen,
    /// `coverage` itself, as a single entry.
    Totals,
}

/// An entry that one list of the report must have.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub list: List,
    /// Fields and their values. `a|b` is either.
    pub fields: Vec<(&'static str, String)>,
    /// Fields that hold a call site, each with some text from the line of source that one of its frames must point at.
    pub call_sites: Vec<(&'static str, &'static str)>,
    /// The source and destination that advice must offer, each as `STAGES / ACCESSES`.
    pub narrower: Option<[&'static str; 2]>,
    /// Words that a hazard's fix must hold.
    pub in_fix: &'static str,
    /// False where the rules allow the entry but do not call for it.
    pub required: bool,
}

impl Expectation {
    fn new(list: List) -> Self {
        Self { list, fields: Vec::new(), call_sites: Vec::new(), narrower: None, in_fix: "", required: true }
    }

    pub(crate) fn with(mut self, field: &'static str, value: impl ToString) -> Self {
        self.fields.push((field, value.to_string()));
        self
    }

    /// The labels of a hazard's two accesses.
    pub(crate) fn between(self, earlier: &str, later: &str) -> Self {
        self.with("earlier", earlier).with("later", later)
    }

    pub(crate) fn at(mut self, source: &'static str) -> Self {
        self.call_sites.push(("call_site", source));
        self
    }

    pub(crate) fn after(mut self, source: &'static str) -> Self {
        self.call_sites.push(("earlier_call_site", source));
        self
    }

    pub(crate) fn narrowed_to(self, src: &'static str, dst: &'static str) -> Self {
        Self { narrower: Some([src, dst]), ..self }
    }

    pub(crate) fn fixed_by(self, in_fix: &'static str) -> Self {
        Self { in_fix, ..self }
    }

    pub(crate) fn optional(self) -> Self {
        Self { required: false, ..self }
    }
}

/// A hazard that may be certain or possible.
pub fn hazard(kind: &str, resource: &str) -> Expectation {
    Expectation::new(List::Hazards).with("kind", kind).with("resource", resource)
}

pub fn certain(kind: &str, resource: &str) -> Expectation {
    hazard(kind, resource).with("certain", true)
}

pub fn possible(kind: &str, resource: &str) -> Expectation {
    hazard(kind, resource).with("certain", false)
}

/// Advice on the barrier whose line ends in `// needless`.
pub fn needless(resource: &str) -> Expectation {
    advice("needless", resource).at("// needless")
}

/// Advice on the barrier whose line ends in `// too wide`.
pub fn wider(resource: &str) -> Expectation {
    advice("wider", resource).at("// too wide")
}

pub fn advice(kind: &str, resource: &str) -> Expectation {
    Expectation::new(List::Advice).with("kind", kind).with("resource", resource)
}

pub fn unseen(cause: &str) -> Expectation {
    Expectation::new(List::Unseen).with("cause", cause)
}

/// A count in `coverage`, such as `devices`.
pub fn total(field: &'static str, count: u32) -> Expectation {
    Expectation::new(List::Totals).with(field, count)
}
