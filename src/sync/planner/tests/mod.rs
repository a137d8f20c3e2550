pub mod bench;
mod many_queues;
mod one_queue;
mod random;
mod styles;
mod two_queues;
