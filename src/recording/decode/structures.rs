//! Builds and copies of acceleration structures, and the tables of a trace.
//!
//! These name memory by its address, mostly with no size. The first byte of each is then all that is certain.

use super::batch::{BatchBuilder, Touch};
use super::bindings::read_bottom_levels;
use super::resources::ResourcePart;
use super::views::Views;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{RawHandle, StackId, StructureBuild};
use crate::sync::checker::Unseen;
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::Reach;

const BUILD: Stages = Stages::ACCELERATION_STRUCTURE_BUILD_KHR;
const READ: Accesses = Accesses::ACCELERATION_STRUCTURE_READ_KHR;
const WRITE: Accesses = Accesses::ACCELERATION_STRUCTURE_WRITE_KHR;
/// How many bottom-level structures are followed while their builds may be running.
const MOST_FRESH: usize = 1024;

fn touch(batch: &mut BatchBuilder, target: Option<ResourcePart>, scope: Scope, reach: Reach) {
    if let Some(target) = batch.known(target) {
        let writes = scope.accesses.intersects(WRITE | Accesses::TRANSFER_WRITE);
        batch.touch(Touch { writes, ..Touch::read(target, scope, reach) });
    }
}

fn at_address(batch: &mut BatchBuilder, views: &Views, [address, size]: [u64; 2], scope: Scope, reach: Reach) {
    if address != 0 && size != 0 {
        touch(batch, views.at_address(batch.resources, address, size), scope, reach);
    }
}

fn structure(batch: &mut BatchBuilder, views: &Views, handle: RawHandle, scope: Scope) {
    if handle != 0 {
        touch(batch, views.structures.get(&handle).copied(), scope, Reach::All);
    }
}

fn note_fresh(views: &Views, handle: RawHandle) {
    let mut fresh = views.fresh_structures.borrow_mut();
    if let Some(&target) = views.structures.get(&handle).filter(|target| !fresh.contains(target)) {
        let excess = (fresh.len() + 1).saturating_sub(MOST_FRESH);
        fresh.drain(..excess);
        fresh.push(target);
    }
}

pub fn build(batch: &mut BatchBuilder, views: &Views, builds: &[StructureBuild], stack: StackId) {
    for build in builds {
        structure(batch, views, build.src, Scope::new(BUILD, READ));
        structure(batch, views, build.dst, Scope::new(BUILD, WRITE));
        at_address(batch, views, [build.scratch, 1], Scope::new(BUILD, READ | WRITE), Reach::All);
        at_address(batch, views, [build.indirect, 1], Scope::new(BUILD, Accesses::INDIRECT_COMMAND_READ), Reach::All);
        for &input in &build.inputs {
            at_address(
                batch,
                views,
                [input, 1],
                Scope::new(BUILD, Accesses::SHADER_STORAGE_READ),
                Reach::Part { footprint: None },
            );
        }
    }
    if builds.iter().any(|build| build.is_top_level) {
        read_bottom_levels(batch, views, BUILD);
    }
    builds.iter().filter(|build| !build.is_top_level).for_each(|build| note_fresh(views, build.dst));
    batch.miss(Unseen::Writes, BlindSpot::DeviceAddresses);
    batch.end_pass("vkCmdBuildAccelerationStructuresKHR", None, stack);
}

pub fn copy(batch: &mut BatchBuilder, views: &Views, [src, dst]: [RawHandle; 2], address: u64, stack: StackId) {
    let stage = Stages::ACCELERATION_STRUCTURE_COPY_KHR;
    structure(batch, views, src, Scope::new(stage, READ));
    structure(batch, views, dst, Scope::new(stage, WRITE));
    let access = if src == 0 { Accesses::TRANSFER_READ } else { Accesses::TRANSFER_WRITE };
    at_address(batch, views, [address, 1], Scope::new(stage, access), Reach::All);
    note_fresh(views, dst);
    if address != 0 {
        batch.miss(Unseen::Writes, BlindSpot::DeviceAddresses);
    }
    batch.end_pass("vkCmdCopyAccelerationStructureKHR", None, stack);
}

/// Adds what a trace reads beside its shaders' descriptors.
pub fn read_tables(batch: &mut BatchBuilder, views: &Views, tables: &[(u64, u64)], indirect: u64) {
    let scope = Scope::new(Stages::RAY_TRACING_SHADER_KHR, Accesses::SHADER_BINDING_TABLE_READ_KHR);
    for (place, &(address, size)) in tables.iter().enumerate() {
        at_address(
            batch,
            views,
            [address, size],
            scope,
            if place == 0 { Reach::Part { footprint: None } } else { Reach::Perhaps },
        );
    }
    at_address(
        batch,
        views,
        [indirect, 12],
        Scope::new(Stages::DRAW_INDIRECT, Accesses::INDIRECT_COMMAND_READ),
        Reach::All,
    );
    if tables.is_empty() {
        batch.miss(Unseen::Reads, BlindSpot::DeviceAddresses);
    }
}
