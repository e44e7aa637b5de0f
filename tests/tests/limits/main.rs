//! What a host can count on when it runs other people's scripts.

mod batches;
mod hosts;
mod libraries;
mod memory;
mod sizes;
mod support;
mod time;
