mod advice;
mod images;
mod oracle;
mod order;
mod queues;
pub mod sketch;
mod switches;
