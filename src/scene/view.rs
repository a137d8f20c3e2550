//! The camera and the attractor: what the mouse moves.

use glam::{Mat3, Vec2, Vec3, Vec4};

const FOCAL_LENGTH: f32 = 2.2;
/// The galaxy lies a little aslant on the screen.
const ROLL: f32 = 0.22;
const ATTRACTOR_MASS: f32 = 0.0016;
const ATTRACTOR_REACH: f32 = 2.5;

/// How the user is looking at the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    yaw: f32,
    pitch: f32,
    distance: f32,
    /// Where the origin appears, from -1 to 1 across and down the screen: the middle of what the panel leaves free.
    pub centre: Vec2,
    /// Shrinks the scene to fit there.
    pub scale: f32,
    pub upright: bool,
    attractor: Vec3,
}

impl Default for View {
    fn default() -> Self {
        Self {
            yaw: 0.6,
            pitch: 0.56,
            distance: 3.5,
            centre: Vec2::ZERO,
            scale: 1.0,
            upright: false,
            attractor: Vec3::new(1.0, 0.0, -0.9),
        }
    }
}

impl View {
    pub fn orbit(&mut self, radians: Vec2) {
        self.yaw -= radians.x;
        self.pitch = (self.pitch + radians.y).clamp(-1.5, 1.5);
    }

    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(0.6, 12.0);
    }

    /// Whether both put the scene in the same part of the window.
    pub fn is_framed_as(&self, other: &Self) -> bool {
        (self.centre, self.scale) == (other.centre, other.scale)
    }

    /// The x, y and w rows of the projection onto a screen of this aspect ratio.
    pub fn rows(&self, aspect: f32) -> [Vec4; 3] {
        let roll = Mat3::from_rotation_z(if self.upright { 0.0 } else { -ROLL });
        let axes = Mat3::from_rotation_y(self.yaw) * Mat3::from_rotation_x(-self.pitch) * roll;
        let depth = (-axes.z_axis).extend(self.distance);
        let across = (axes.x_axis * self.scale * FOCAL_LENGTH / aspect).extend(0.0);
        let down = (-axes.y_axis * self.scale * FOCAL_LENGTH).extend(0.0);
        [across + depth * self.centre.x, down + depth * self.centre.y, depth]
    }

    /// The attractor's position and mass.
    pub fn attractor(&self) -> Vec4 {
        self.attractor.extend(ATTRACTOR_MASS)
    }

    pub fn attractor_on_screen(&self, aspect: f32) -> Option<Vec2> {
        let [x, y, w] = self.rows(aspect).map(|row| row.dot(self.attractor.extend(1.0)));
        (w > 0.0).then(|| Vec2::new(x, y) / w)
    }

    /// Moves the attractor, within the galaxy's plane, to under a point of the screen.
    pub fn drag_attractor(&mut self, point: Vec2, aspect: f32) {
        let [x, y, w] = self.rows(aspect);
        let unproject = Mat3::from_cols(x.truncate(), y.truncate(), w.truncate()).transpose().inverse();
        let (eye, ray) = (unproject * -Vec3::new(x.w, y.w, w.w), unproject * point.extend(1.0));
        let distance = -eye.y / ray.y;
        if distance > 0.0 && distance.is_finite() {
            self.attractor = (eye + ray * distance).with_y(0.0).clamp_length_max(ATTRACTOR_REACH);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_attractor_lands_under_the_pointer() {
        let mut view = View { centre: Vec2::new(0.2, -0.1), ..View::default() };
        view.orbit(Vec2::new(1.0, 0.3));
        let pointer = Vec2::new(-0.1, 0.4);
        view.drag_attractor(pointer, 1.6);
        assert!(view.attractor_on_screen(1.6).unwrap().abs_diff_eq(pointer, 1e-4));
    }
}
