//! Small independent dispatches, one for each light, and one more that gathers their haze for the tone mapper.

use super::frame::{Frame, HDR, numbered};
use super::handles::Image;
use crate::gpu::memory::ImageShape;
use crate::sync::usage::ShaderStage::Compute;

const GRID: [u32; 2] = [64, 40];
const BYTES_PER_LIGHT: u64 = (GRID[0] * GRID[1] * 16) as u64;

pub fn declare(frame: &mut Frame) -> Option<Image> {
    let count = Some(frame.settings.lights).filter(|&count| count > 0)?;
    let scattered = frame.buffer("scattered light", u64::from(count) * BYTES_PER_LIGHT);
    frame.declared(scattered).parts = count;
    for light in 0..count {
        (frame.per_pixel(numbered("light", light as usize), "light.comp", GRID))
            .binds("SCATTERED", scattered.part(light, BYTES_PER_LIGHT).storage_write(Compute))
            .arguments(&[light, count]);
    }
    let haze = frame.shaped_image("haze", ImageShape::plain(GRID, HDR));
    (frame.per_pixel("gather lights", "gather.comp", GRID))
        .binds("SCATTERED", scattered.storage_read(Compute))
        .binds("HAZE", haze.storage_write(Compute))
        .arguments(&[count]);
    Some(haze)
}
