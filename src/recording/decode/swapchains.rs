//! Swapchains and their images.

use super::model::Model;
use super::resources::{ObjectKey, ResourcePart, ResourceTable};
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{ImageInfo, RawHandle};
use crate::sync::checker::Milestone;
use crate::sync::plan::Region;
use rustc_hash::FxHashMap;

/// One image of a swapchain.
pub struct PresentableImage {
    handle: RawHandle,
    pub key: ObjectKey,
    /// What its last present waited for.
    pub presented: Milestone,
}

/// Those of one device: how each describes its images, and those images.
#[derive(Default)]
pub struct SwapchainTable(FxHashMap<RawHandle, (ImageInfo, Vec<PresentableImage>)>);

impl SwapchainTable {
    pub fn add(&mut self, info: ImageInfo) {
        self.0.insert(info.handle, (info, Vec::new()));
    }

    /// A program may ask for them again.
    pub fn list_images(&mut self, resources: &mut ResourceTable, swapchain: RawHandle, handles: &[RawHandle]) {
        let Some((info, images)) = self.0.get_mut(&swapchain) else { return };
        for (index, &handle) in handles.iter().enumerate().skip(images.len()) {
            let key = resources.add_image(&ImageInfo { handle, ..*info }, Some(format!("swapchain image {index}")));
            images.push(PresentableImage { handle, key, presented: Milestone::default() });
        }
    }

    /// The program has bound images of its own to the swapchain's memory, and what it does to those is not seen here.
    pub fn share(&self, resources: &mut ResourceTable, swapchain: RawHandle) {
        for image in self.0.get(&swapchain).into_iter().flat_map(|swapchain| &swapchain.1) {
            resources.get_mut(image.key).into_iter().for_each(|it| it.blind_spot = Some(BlindSpot::ExternalMemory));
        }
    }

    /// Returns the keys that its images had.
    pub fn destroy(
        &mut self,
        model: &mut Model,
        resources: &mut ResourceTable,
        swapchain: RawHandle,
    ) -> Vec<ObjectKey> {
        let images = self.0.remove(&swapchain).map(|swapchain| swapchain.1).unwrap_or_default();
        images.iter().for_each(|image| resources.destroy(model, image.key, image.handle));
        images.iter().map(|image| image.key).collect()
    }

    pub fn image(
        &mut self,
        model: &mut Model,
        resources: &mut ResourceTable,
        (swapchain, index): (RawHandle, u32),
    ) -> Option<(Region, &mut PresentableImage)> {
        let image = self.0.get_mut(&swapchain).and_then(|swapchain| swapchain.1.get_mut(index as usize));
        let found = image.and_then(|image| {
            let whole = ResourcePart { key: image.key, range: resources.get(image.key)?.whole };
            Some((resources.region(model, whole)?, image))
        });
        if found.is_none() {
            model.miss(BlindSpot::UnknownObjects);
        }
        found
    }
}
