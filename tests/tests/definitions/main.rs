//! Editor definitions. The folders hold generated files beside scripts that use them, and
//! `.ci/editor` has the language server check each. `UPDATE_EXPECT=1` rewrites the generated files.

mod api;
mod hostile;
mod runtimes;

/// Definitions are Lua as well as annotations.
fn assert_parses(text: &str) {
    halua::Runtime::new().unwrap().lua().load(text).into_function().unwrap();
}
