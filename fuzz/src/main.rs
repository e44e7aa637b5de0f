//! Plays each generated script on direct slots and on the C API, and compares the transcripts.
//!
//! `.ci/fuzz` builds and runs it. libFuzzer treats every panic as a crash, even one that halua catches.

#![no_main]

mod script;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use script::Script;

const PRELUDE: &str = include_str!("prelude.lua");

libfuzzer_sys::fuzz_target!(|script: Script| {
    let direct = direct::play(PRELUDE, &script.actions);
    let c_api = c_api::play(PRELUDE, &script.actions);
    let mut is_comparable = !script.is_wild;
    for line in direct.iter().chain(&c_api).filter(|line| line.starts_with("failed")) {
        assert!(!line.contains("Rust panicked"), "{line}");
        // The C API path makes more protected calls, so it reaches Lua's limit on them sooner.
        is_comparable &= !line.contains("stack overflow");
    }
    if is_comparable {
        for (direct, c_api) in direct.iter().zip(&c_api) {
            let is_same = direct == c_api || masked(direct) == masked(c_api);
            assert!(is_same, "the paths differ\ndirect: {direct}\n c-api: {c_api}");
        }
        assert_eq!(direct.len(), c_api.len(), "one transcript is longer");
    }
    report(&direct);
});

/// A line without the digits of its addresses (`0x7f`) and entity ids (`#12`).
fn masked(line: &str) -> Vec<u8> {
    let mut kept = Vec::with_capacity(line.len());
    for &byte in line.as_bytes() {
        if !(matches!(kept[..], [.., b'#'] | [.., b'0', b'x']) && byte.is_ascii_hexdigit()) {
            kept.push(byte);
        }
    }
    kept
}

/// Prints the share of steps that succeed now and then. A low one means shallow scripts.
fn report(transcript: &[String]) {
    static RUNS: AtomicUsize = AtomicUsize::new(1);
    static COUNTS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    for (count, outcome) in COUNTS.iter().zip(["ok", "failed"]) {
        count
            .fetch_add(transcript.iter().filter(|line| line.starts_with(outcome)).count(), Relaxed);
    }
    let runs = RUNS.fetch_add(1, Relaxed);
    if runs >= 256 && runs.is_power_of_two() {
        let [ok, failed] = COUNTS.each_ref().map(|count| count.load(Relaxed));
        eprintln!("{ok} of {} steps succeeded", ok + failed);
    }
}
