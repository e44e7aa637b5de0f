//! Reads a Lua file as configuration: typed values, whole tables, and a function.
//!
//! `cargo run --example config [settings.lua]`

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use halua::TypedCallback;
use halua::prelude::*;

const SETTINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/settings.lua");

#[derive(LuaData)]
struct Window {
    title: String,
    size: [u32; 2],
    #[lua(default)]
    mode: Mode,
    #[lua(default = true)]
    vsync: bool,
}

#[derive(LuaData, Debug, Default)]
enum Mode {
    #[default]
    Windowed,
    Borderless,
    Fullscreen,
}

/// So many minutes, in seconds.
#[lua_fn]
fn minutes(count: f64) -> f64 {
    count * 60.0
}

fn start(platform: &str) -> halua::Result<Runtime> {
    let rt = Runtime::new()?;
    rt.bind::<minutes>()?;
    rt.set("platform", platform)?;
    Ok(rt)
}

/// What the file at `path` sets, a line for each setting.
fn describe(path: &Path, platform: &str) -> halua::Result<Vec<String>> {
    let rt = start(platform)?;
    rt.run_file(path)?;

    let Window { title, size: [width, height], mode, vsync } = rt.get("window")?;
    let autosave: Duration = rt.get("autosave")?;
    let volume = rt.get::<Option<u8>>("audio.volume")?.unwrap_or(80);
    let keys: BTreeMap<String, String> = rt.get("keys")?;
    let wave: TypedCallback<u32, (u32, f64)> = rt.get("wave")?;

    let mut lines = vec![
        format!("{title}: {width}x{height}, {mode:?}, vsync {vsync}"),
        format!("autosave every {autosave:?}, volume {volume}"),
        format!("keys {keys:?}"),
    ];
    for n in 1..=2 {
        let (enemies, speed) = wave.call(n)?;
        lines.push(format!("wave {n}: {enemies} enemies at speed {speed}"));
    }
    Ok(lines)
}

fn main() -> ExitCode {
    let path = std::env::args_os().nth(1).unwrap_or(SETTINGS.into());
    match describe(path.as_ref(), std::env::consts::OS) {
        Ok(lines) => {
            println!("{}", lines.join("\n"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_settings_are_read() {
    assert_eq!(
        describe(SETTINGS.as_ref(), "macos").unwrap(),
        [
            "Night Shift: 1280x720, Borderless, vsync true",
            "autosave every 300s, volume 80",
            r#"keys {"crouch": "c", "jump": "space"}"#,
            "wave 1: 4 enemies at speed 1.25",
            "wave 2: 7 enemies at speed 1.5",
        ]
    );
}

/// To refresh the file: `UPDATE_EXPECT=1 cargo test --example config`.
#[test]
fn the_editor_definitions_are_current() {
    let rt = start("linux").unwrap();
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/config/definitions.lua")]
        .assert_eq(&rt.definitions());
}
