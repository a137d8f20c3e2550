//! What tells the lab's passes, resources and dependencies apart from one plan to the next.
//!
//! An id is a place in one plan, and any two things may have one name. A key says who declared a thing and as what, so
//! it is unique in a frame and outlasts a change of settings.

use super::ids::Name;
use std::sync::Arc;

/// Where a pass or a resource comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// A config file declares it, under an identifier that is unique in that file.
    Config(Name),
    /// The lab's source declares it, under an identifier that is unique there.
    Lab(Name),
    /// It is made for something else: its second instance, say, or the pass that fills its third copy.
    Derived { from: Arc<Key>, purpose: &'static str, index: usize },
}

/// The key of a pass. Presentation, the host and a resource's creation count as passes of the lab.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassKey(pub Key);

/// The key of a buffer or an image. It stays when the resource is recreated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceKey(pub Key);

/// Two passes that must be ordered because of a resource, whichever calls a strategy orders them with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DependencyKey {
    pub resource: ResourceKey,
    pub producer: PassKey,
    pub consumer: PassKey,
}

/// A key, with the name that people see. Plain text converts to one of the lab's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label<K> {
    pub key: K,
    pub name: Name,
}

/// A pass's key and name.
pub type PassLabel = Label<PassKey>;
/// A resource's key and name.
pub type ResourceLabel = Label<ResourceKey>;

impl Key {
    /// What it is derived from in the end, or itself.
    pub fn root(&self) -> &Self {
        if let Self::Derived { from, .. } = self { from.root() } else { self }
    }
}

impl<K: From<Key> + AsRef<Key>> Label<K> {
    pub fn of_config(name: &str) -> Self {
        Self { key: Key::Config(name.into()).into(), name: name.into() }
    }

    /// Something that is made for this one. No two such things may have the same `purpose` and `index`.
    pub fn derive<D: From<Key>>(&self, purpose: &'static str, index: usize, name: String) -> Label<D> {
        let from = Arc::new(self.key.as_ref().clone());
        Label { key: Key::Derived { from, purpose, index }.into(), name: name.into() }
    }

    /// One of several alike. The first is this one itself, so that faults find it whatever the count.
    pub fn instance(self, index: usize) -> Self {
        if index == 0 { self } else { self.derive("instance", index, format!("{} {}", self.name, index + 1)) }
    }
}

impl<K: From<Key>> From<&str> for Label<K> {
    fn from(name: &str) -> Self {
        let name = Name::from(name);
        Self { key: Key::Lab(name.clone()).into(), name }
    }
}

impl<K: From<Key>> From<String> for Label<K> {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

macro_rules! wraps_key {
    ($($wrapper:ident),+) => {$(
        impl From<Key> for $wrapper {
            fn from(key: Key) -> Self {
                Self(key)
            }
        }

        impl AsRef<Key> for $wrapper {
            fn as_ref(&self) -> &Key {
                &self.0
            }
        }
    )+};
}
wraps_key!(PassKey, ResourceKey);
