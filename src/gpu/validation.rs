//! Collects what the Khronos validation layer says.

use crate::spelling::{counted, visible};
use ash::vk;
use serde::Serialize;
use std::ffi::c_void;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, Mutex};

/// A fault repeats its messages every frame. All are counted; this many kinds are kept and printed.
const KINDS_KEPT: usize = 20;

/// Whether the layer is there, and what it has said so far.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ValidationReport {
    /// The layer is loaded, even if the environment loaded it and the lab does not hear its messages.
    pub available: bool,
    /// Why the layer is unavailable, or what it cannot see.
    pub note: Option<String>,
    pub version: Option<String>,
    /// Absent while the lab does not hear the layer: that is not the same as none.
    pub errors: Option<u64>,
    pub warnings: Option<u64>,
    /// The latest message of each kind, the very latest last.
    pub messages: Vec<Message>,
}

/// One message of the layer.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub id: String,
    pub text: String,
}

impl fmt::Display for ValidationReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.errors.zip(self.warnings) {
            Some((errors, 0)) => write!(out, "{}", counted(errors, "error"))?,
            Some((errors, warnings)) => write!(out, "{}, {}", counted(errors, "error"), counted(warnings, "warning"))?,
            None if self.available => write!(out, "not counted")?,
            None => write!(out, "unavailable")?,
        }
        self.note.iter().try_for_each(|note| write!(out, " ({note})"))
    }
}

/// It outlives the instance, so that objects leaked at exit are counted too.
#[derive(Clone, Default)]
pub struct ValidationLog(Arc<Mutex<ValidationReport>>);

impl ValidationLog {
    pub fn verdict(&self) -> ValidationReport {
        self.update(|verdict| verdict.clone())
    }

    pub fn has_errors(&self) -> bool {
        self.update(|verdict| verdict.errors > Some(0))
    }

    /// Records that the layer is loaded. If the environment loaded it, its messages stay where the user sends them.
    pub(super) fn note_presence(&self) {
        self.update(|verdict| {
            if !std::mem::replace(&mut verdict.available, true) {
                verdict.note = Some("turned on from outside; run with --validate to count its messages".into());
            }
        });
    }

    pub(super) fn update<T>(&self, change: impl FnOnce(&mut ValidationReport) -> T) -> T {
        change(&mut self.0.lock().expect("nothing panics while it holds the log"))
    }

    /// The instance must keep a clone of this log for as long as the messenger lives.
    pub(super) fn messenger(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

/// # Safety
/// `data` must be valid for the call, and `log` must point to the mutex of a live [`ValidationLog`].
unsafe extern "system" fn receive(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and `log` is the mutex that the instance keeps alive.
    let (log, id, text) = unsafe {
        (&*log.cast::<Mutex<ValidationReport>>(), (*data).message_id_name_as_c_str(), (*data).message_as_c_str())
    };
    let [id, text] = [id, text].map(|text| text.unwrap_or_default().to_string_lossy());
    if let Ok(mut verdict) = log.lock() {
        let is_error = severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR);
        let count = if is_error { &mut verdict.errors } else { &mut verdict.warnings };
        *count.get_or_insert(0) += 1;
        let known = verdict.messages.extract_if(.., |known| known.id == id).count() > 0;
        if verdict.messages.len() < KINDS_KEPT {
            if !known {
                let _ = writeln!(std::io::stderr(), "{}", visible(&format!("validation: {id}: {text}")));
            }
            verdict.messages.push(Message { id: id.into(), text: text.into() });
        }
    }
    vk::FALSE
}
