//! Rust cannot borrow from a value that Lua may free.

use halua::prelude::*;

fn main() {
    let rt = Runtime::new().unwrap();
    let _ = rt.eval::<&str>("'text'");
}
