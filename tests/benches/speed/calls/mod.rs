//! The rows on kinds of argument, result and function.

mod with_halua;
mod with_mlua;

use crate::options::Interface;
use crate::work::Binding;

pub const LIST_LENGTH: usize = 10_000;
pub const WORKLOADS: &str = include_str!("workloads.lua");

pub fn bind(interface: Interface) -> halua::Result<[Binding; 2]> {
    Ok([with_halua::bind(interface)?, with_mlua::bind()?])
}

/// The Rust functions behind the rows, so that both bindings do the same work.
pub mod work {
    pub fn weigh(count: i64, mass: f64, crates: u32, tare: f32) -> f64 {
        count as f64 * mass + f64::from(crates) * f64::from(tare)
    }

    pub fn price(base: i64, count: Option<i64>, discount: Option<i64>) -> i64 {
        base * count.unwrap_or(1) - discount.unwrap_or(0)
    }

    pub fn withdraw(amount: i64) -> Result<i64, &'static str> {
        if amount <= 100 { Ok(100 - amount) } else { Err("not enough funds") }
    }

    pub fn halves(count: u32) -> Vec<f64> {
        (1..=count).map(|n| f64::from(n) + 0.5).collect()
    }

    /// Distinct, and cheaper to make than with `format!`, which would outweigh the crossing.
    pub fn names(count: u32) -> Vec<String> {
        let name = |n: u32| {
            let mut name = String::with_capacity(10);
            name.push_str("unit-");
            name.extend(
                [10_000, 1000, 100, 10, 1].map(|at| char::from(b'0' + (n / at % 10) as u8)),
            );
            name
        };
        (1..=count).map(name).collect()
    }

    pub fn total_length(names: &[String]) -> usize {
        names.iter().map(String::len).sum()
    }
}
