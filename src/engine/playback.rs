//! How far the scene has run, and from where it is seen.

use crate::gpu::work::Constants;
use crate::measure::tags::tag_of;
use crate::scene::view::View;
use crate::settings::{Scene, Settings};

/// What changes from frame to frame without changing the plan. It reaches the shaders as push constants.
#[derive(Default)]
pub struct Playback {
    pub view: View,
    pub paused: bool,
    /// Absent until a frame has run since the last rewind.
    last_step: Option<u32>,
    last_frame_was_tagged: bool,
    last_view: View,
}

impl Playback {
    /// Takes the scene back to its first step.
    pub fn rewind(&mut self) {
        self.last_step = None;
    }

    pub(super) fn is_at_start(&self) -> bool {
        self.last_step.is_none()
    }

    /// Moves on to frame `number`, and returns its constants.
    pub(super) fn advance(&mut self, number: u64, settings: &Settings) -> Constants {
        let Settings { size, seed, scene, tags, .. } = *settings;
        let step = self.last_step.map_or(0, |last| last.wrapping_add(u32::from(!self.paused)));
        let flag = |is_set, bit| if is_set { bit } else { 0 };
        let flags = flag(self.last_frame_was_tagged, Constants::LAST_FRAME_TAGGED)
            | flag(self.paused, Constants::PAUSED)
            | flag(!self.view.is_framed_as(&self.last_view), Constants::REFRAMED);
        (self.last_step, self.last_frame_was_tagged, self.last_view) = (Some(step), tags, self.view);
        let mut view = self.view;
        view.upright = scene == Scene::Deferred;
        Constants {
            view: view.rows(size[0] as f32 / size[1] as f32).map(Into::into),
            attractor: view.attractor().into(),
            scene_size: size,
            tag: tag_of(number),
            step,
            flags,
            seed,
            ..Constants::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trails_are_dropped_for_the_one_frame_in_which_a_pane_moves_the_scene() {
        let mut playback = Playback::default();
        let mut drops_trails = |change: fn(&mut View)| {
            change(&mut playback.view);
            playback.advance(1, &Settings::default()).flags & Constants::REFRAMED != 0
        };
        assert!(!drops_trails(|view| view.orbit(glam::Vec2::ONE)));
        assert!(drops_trails(|view| view.centre.x = 0.3) && drops_trails(|view| view.scale = 0.5));
        assert!(!drops_trails(|_| ()));
    }
}
