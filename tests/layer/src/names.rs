//! Objects' debug names, and what the recording needs to remember about them.

use std::{collections::BTreeMap, sync::Mutex};

use ash::vk::{self, Handle};
use serde_json::{Value, json};

use crate::record;

hooks! {
    PFN_vkSetDebugUtilsObjectNameEXT => set_name,
}

#[derive(Default)]
struct Object {
    name: Option<String>,
    /// Whether the application made it, and so should name it.
    created: bool,
    details: Value,
    /// The line about its creation, which waits for its name.
    announcement: Option<Value>,
}

struct Objects {
    by_handle: BTreeMap<(vk::ObjectType, u64), Object>,
    never_named: BTreeMap<vk::ObjectType, u32>,
}

static OBJECTS: Mutex<Objects> = Mutex::new(Objects { by_handle: BTreeMap::new(), never_named: BTreeMap::new() });

impl Object {
    fn announce(&mut self) {
        if let Some(line) = self.announcement.take() {
            record::line(record::merge(line, json!({"name": self.name})));
        }
    }
}

impl Objects {
    /// An object is known to be gone when its handle is given out again, or its device is destroyed.
    fn retire(&mut self, kind: vk::ObjectType, mut object: Object) {
        object.announce();
        if object.created && object.name.is_none() {
            *self.never_named.entry(kind).or_default() += 1;
        }
    }
}

fn insert<H: Handle>(handle: H, object: Object) {
    let mut objects = OBJECTS.lock().unwrap();
    if let Some(previous) = objects.by_handle.insert((H::TYPE, handle.as_raw()), object) {
        objects.retire(H::TYPE, previous);
    }
}

fn read<H: Handle>(handle: H, field: impl FnOnce(&Object) -> Value) -> Value {
    OBJECTS.lock().unwrap().by_handle.get(&(H::TYPE, handle.as_raw())).map(field).unwrap_or_default()
}

pub fn created(handle: impl Handle, details: Value) {
    insert(handle, Object { created: true, details, ..Object::default() });
}

/// As `created`, and records `line` once the object has a name or is gone.
pub fn announced(handle: impl Handle, line: Value) {
    insert(handle, Object { created: true, announcement: Some(line), ..Object::default() });
}

/// Null for an object without a name.
pub fn name(handle: impl Handle) -> Value {
    read(handle, |object| json!(object.name))
}

pub fn details(handle: impl Handle) -> Value {
    read(handle, |object| object.details.clone())
}

/// Forgets everything, and counts by type the objects that never had a name.
pub fn take_unnamed() -> Value {
    let mut objects = OBJECTS.lock().unwrap();
    for ((kind, _), object) in std::mem::take(&mut objects.by_handle) {
        objects.retire(kind, object);
    }
    let counts = std::mem::take(&mut objects.never_named);
    Value::Object(counts.into_iter().map(|(kind, count)| (format!("{kind:?}"), json!(count))).collect())
}

/// Names stop here: the driver has no use for them, and would take a fake queue for one of its own.
unsafe extern "system" fn set_name(_: vk::Device, info: *const vk::DebugUtilsObjectNameInfoEXT) -> vk::Result {
    let info = &*info;
    let mut objects = OBJECTS.lock().unwrap();
    let object = objects.by_handle.entry((info.object_type, info.object_handle)).or_default();
    object.name = info.object_name_as_c_str().filter(|name| !name.is_empty()).map(|name| name.to_string_lossy().into());
    object.announce();
    vk::Result::SUCCESS
}

pub unsafe fn label(label: *const vk::DebugUtilsLabelEXT) -> Value {
    json!({"text": (*label).label_name_as_c_str().map(|text| text.to_string_lossy()), "color": (*label).color})
}
