pub mod bench;
mod one_queue;
mod random;
mod styles;
mod two_queues;
