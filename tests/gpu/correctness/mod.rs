//! Every strategy is correct and makes the calls that it claims to, and every fault is caught.

mod calls;
mod faults;
mod lab;
mod labels;
mod ownership;
mod recording;
mod strategies;
