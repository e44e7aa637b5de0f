//! The row that runs a whole game's frame: drones steer, and turrets shoot bullets at them.

mod with_halua;
mod with_mlua;

use crate::options::Interface;
use crate::work::Binding;

/// 2,000 drones, 500 turrets and 1,000 bullets. Each frame, 100 bullets are spawned and 100 despawned.
pub const ENTITIES: usize = 3_500;
const WORKLOADS: &str = include_str!("workloads.lua");

/// Each class's name and script, in the order in which they tick.
const CLASSES: [(&str, &str); 3] = [
    ("drone", include_str!("drone.lua")),
    ("bullet", include_str!("bullet.lua")),
    ("turret", include_str!("turret.lua")),
];

pub fn bind(interface: Interface) -> halua::Result<[Binding; 2]> {
    Ok([with_halua::bind(interface)?, with_mlua::bind()?])
}

/// A number from -1 to 1 that depends only on `seed`, so that both bindings play the same game.
fn noise(seed: u32) -> f64 {
    let mixed = (seed ^ (seed >> 7)).wrapping_mul(0x9e37_79b9);
    f64::from(mixed >> 16) / 32_768.0 - 1.0
}

/// What a vector of `length` must be scaled by to be no longer than `most`.
fn limiting(length: f64, most: f64) -> f64 {
    if length > most { most / length } else { 1.0 }
}
