//! Ticks 10,000 scripted cubes for 600 frames, and reads their data back in Rust.
//!
//! `cargo run --release --example cubes [script.lua]`

use std::time::Instant;

use halua::prelude::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cubes/cube.lua");
const CUBES: u32 = 10_000;
const FRAMES: u32 = 600;

#[derive(LuaEntity, Clone, Copy)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

#[derive(LuaEntity)]
struct Cube {
    position: Vec3,
    velocity: Vec3,
    health: i64,
    #[lua(readonly)]
    id: u32,
}

#[lua_methods]
impl Cube {
    /// Takes `amount` off the cube's health.
    fn damage(&mut self, amount: i64) {
        self.health -= amount;
    }

    /// Whether any health is left.
    #[lua(get)]
    fn alive(&self) -> bool {
        self.health > 0
    }
}

fn main() -> halua::Result<()> {
    let script = std::env::args_os().nth(1).unwrap_or(SCRIPT.into());
    let rt = Runtime::new()?;
    let cubes = rt.load_class_as::<Cube>("cube", script)?;
    for id in 0..CUBES {
        let position = Vec3 { x: 0.0, y: 1.0 + f64::from(id) / 200.0, z: f64::from(id) };
        let velocity = Vec3 { x: 1.0 + f64::from(id % 7), y: 0.0, z: 0.0 };
        cubes.spawn(Cube { position, velocity, health: 100, id })?;
    }

    let start = Instant::now();
    for _ in 0..FRAMES {
        cubes.call_all("tick", 1.0 / 60.0)?;
    }
    let frame = start.elapsed() / FRAMES;
    println!(
        "{CUBES} cubes, {FRAMES} frames: {frame:.2?} per frame, {:.0?} per cube",
        frame / CUBES
    );

    for cube in cubes.iter().step_by(2500) {
        let bounces: Option<u32> = cube.get("bounces")?;
        let Cube { position: Vec3 { x, y, z }, health, id, .. } = *cube.borrow()?;
        let bounces = bounces.unwrap_or(0);
        println!(
            "cube {id:>4}: at ({x:5.2}, {y:5.2}, {z:7.2}), health {health:>3}, {bounces} hard landings"
        );
    }
    Ok(())
}

/// To refresh the file: `UPDATE_EXPECT=1 cargo test --example cubes`.
#[test]
fn the_editor_definitions_are_current() {
    let rt = Runtime::new().unwrap();
    rt.load_class::<Cube>(SCRIPT).unwrap();
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/cubes/definitions.lua")]
        .assert_eq(&rt.definitions());
}
