//! Every strategy is correct and makes the calls that it claims to, and every fault is caught.

mod calls;
mod declared;
mod edits;
mod faults;
mod instruments;
mod lab;
mod labels;
mod names;
mod ownership;
mod recorded_lab;
mod recording;
mod shaders;
mod strategies;
mod transfer_queue;
mod validation;
