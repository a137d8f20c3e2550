mod advice;
mod images;
mod mends;
mod oracle;
mod order;
mod queues;
pub mod sketch;
mod switches;
