//! Everything that calls Vulkan, and the only code that may be `unsafe`.
//!
//! Two rules make the calls sound, and the `SAFETY` comments lean on them. Every handle is [`owned::Owned`], which keeps
//! its device alive and destroys it once. And a submitted frame holds all that it uses until the host has waited for it.
//!
//! What this module offers checks what its calls assume, with two exceptions that are the point of the lab: a plan may
//! race, and the shaders of `--shader-dir` run as they are written.
#![allow(unsafe_code)]

pub mod adapter;
mod cache;
pub mod capture;
mod claim;
pub mod copies;
pub mod device;
pub mod executor;
mod failure;
pub mod formats;
pub mod info;
pub mod instance;
mod layer_settings;
mod maintenance;
pub mod memory;
pub mod overlay;
mod owned;
pub mod pipelines;
mod raster;
mod render_pass;
pub mod shaders;
mod split_layer;
pub mod stamps;
pub mod surface;
pub mod swapchain;
#[cfg(test)]
mod tests;
pub mod validation;
pub mod work;
