//! Input that the macros must accept. What they must refuse is in `ui/`.

mod conditions;
mod generics;
mod hygiene;
mod lints;
mod options;

use halua::{Bind, Runtime};

/// A runtime with `T` bound.
fn bound<T: Bind>() -> Runtime {
    let rt = Runtime::new().unwrap();
    rt.bind::<T>().unwrap();
    rt
}

/// Each result of a Lua expression as text, with spaces between.
#[track_caller]
fn shown(rt: &Runtime, expression: &str) -> String {
    let source = format!(
        "local all = table.pack({expression})
         for n = 1, all.n do all[n] = tostring(all[n]) end
         return table.concat(all, ' ')"
    );
    rt.eval(source).unwrap()
}

/// Asserts that `source` raises an error with `expected` in it.
#[track_caller]
fn raises(rt: &Runtime, source: &str, expected: &str) {
    let message = rt.exec(source).unwrap_err().to_string();
    assert!(message.contains(expected), "`{source}` raised: {message}");
}
