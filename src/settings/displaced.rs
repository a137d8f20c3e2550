//! The user's own values of the settings that a named fault has changed.

use super::table::{DECLARATIONS, Settings};
use std::collections::HashMap;

/// What faults have set, so that it can be put back, and be left out of a saved config.
#[derive(Clone, Debug, Default)]
pub struct Displaced(HashMap<&'static str, Displacement>);

#[derive(Clone, Debug)]
struct Displacement {
    own: String,
    by_fault: String,
}

impl Displaced {
    /// Takes note that a fault turns the settings `before` into `after`.
    pub fn note(&mut self, before: &Settings, after: &Settings) {
        let own = self.put_back(before);
        for declared in DECLARATIONS.iter().filter(|declared| declared.get(before) != declared.get(after)) {
            self.0.insert(declared.key, Displacement { own: declared.get(&own), by_fault: declared.get(after) });
        }
    }

    /// The user has chosen this setting since.
    pub fn forget(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `running`, with the user's own value wherever a fault's still stands.
    pub fn put_back(&self, running: &Settings) -> Settings {
        let mut settings = running.clone();
        for declared in DECLARATIONS {
            if let Some(entry) = self.0.get(declared.key).filter(|entry| entry.by_fault == declared.get(running)) {
                (declared.set)(&mut settings, &entry.own);
            }
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_values_come_back_after_several_faults_unless_they_were_changed_since() {
        let own = Settings { bloom: false, lights: 9, frames_in_flight: 2, ..Settings::default() };
        let first = Settings { bloom: true, lights: 1, frames_in_flight: 1, ..own.clone() };
        let second = Settings { frames_in_flight: 3, ..first.clone() };
        let mut displaced = Displaced::default();
        displaced.note(&own, &first);
        displaced.note(&first, &second);
        assert_eq!(displaced.put_back(&second), own);
        displaced.forget("bloom");
        assert_eq!(displaced.put_back(&Settings { lights: 5, ..second }), Settings { bloom: true, lights: 5, ..own });
    }
}
