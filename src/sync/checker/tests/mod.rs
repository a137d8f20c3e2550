mod advice;
mod images;
mod order;
mod queues;
pub mod sketch;
mod switches;
