//! What the topics share.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use halua::prelude::*;

pub const LIMIT: Duration = Duration::from_millis(20);

/// Long enough for any script that is meant to finish, on a busy machine.
pub const AMPLE: Duration = Duration::from_millis(400);

#[derive(LuaEntity, Clone, Default)]
pub struct Unit {
    pub ticks: i64,
}

pub fn timed(limit: Duration) -> Runtime {
    Runtime::builder().time_limit(limit).memory_limit(256 << 20).build().unwrap()
}

/// Ends the process if it is still there after a minute: a script that got away would never return.
pub fn watchdog(what: &str) -> Sender<()> {
    let (sender, receiver) = channel();
    let what = what.to_owned();
    std::thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(60)) == Err(RecvTimeoutError::Timeout) {
            let message = format!("the time limit did not stop: {what}\n");
            _ = std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes());
            std::process::exit(1);
        }
    });
    sender
}
