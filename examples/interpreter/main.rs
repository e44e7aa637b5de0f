//! A Lua prompt and script runner with Rust functions built in.
//!
//! `cargo run --example interpreter [script.lua [arguments]]`

use std::error::Error;
use std::ffi::OsString;
use std::process::ExitCode;

use halua::mlua::MultiValue;
use halua::prelude::*;
use halua::{Builder, ErrorKind};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

/// The mean and the sum of its arguments.
#[lua_fn]
fn average(first: f64, rest: Variadic<f64>) -> (f64, f64) {
    let sum = first + rest.iter().sum::<f64>();
    (sum / (1 + rest.len()) as f64, sum)
}

#[lua_module]
mod text {
    use halua::prelude::*;

    /// Each word, for a `for` loop.
    #[lua_fn]
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split_whitespace()
    }

    /// Unlike `string.upper`, this knows letters beyond ASCII.
    #[lua_fn]
    fn upper(text: &str) -> String {
        text.to_uppercase()
    }

    /// The integer that `text` spells, or `nil` and the reason.
    #[lua_fn(errors = "return")]
    fn integer(text: &str, #[lua(default = 10)] base: u32) -> Result<i64, String> {
        if !(2..=36).contains(&base) {
            return Err(format!("base {base} is not from 2 to 36"));
        }
        i64::from_str_radix(text, base).map_err(|error| error.to_string())
    }
}

/// The scripts are the user's own, so they get all of Lua's libraries.
fn start(builder: Builder) -> halua::Result<Runtime> {
    let rt = builder.trusted().build()?;
    rt.bind::<(average, text::Module)>()?;
    Ok(rt)
}

/// Runs a script, which finds its name in `arg[0]` and its arguments after that.
fn run_script(rt: &Runtime, script: &OsString, arguments: &[OsString]) -> halua::Result<()> {
    rt.set("arg", arguments)?;
    rt.set("arg.0", script)?;
    rt.run_file(script)
}

/// Adds `line` to the `pending` source. Once that is complete, runs it and prints its results.
fn feed(rt: &Runtime, pending: &mut String, line: &str) -> halua::Result<()> {
    let source = std::mem::take(pending) + line;
    match rt.eval::<MultiValue>(&source) {
        Ok(results) if results.is_empty() => Ok(()),
        Ok(results) => rt.call("print", results),
        Err(error) if error.kind() == ErrorKind::Incomplete => {
            *pending = source + "\n";
            Ok(())
        }
        Err(error) => Err(error),
    }
}

/// Reads lines until Ctrl-D. Ctrl-C abandons the statement that is being typed.
fn prompt(rt: &Runtime) -> Result<(), Box<dyn Error>> {
    let mut editor = DefaultEditor::new()?;
    let mut pending = String::new();
    loop {
        match editor.readline(if pending.is_empty() { "> " } else { ">> " }) {
            Ok(line) => {
                editor.add_history_entry(&line)?;
                if let Err(error) = feed(rt, &mut pending, &line) {
                    eprintln!("{error:#}");
                }
            }
            Err(ReadlineError::Interrupted) => pending.clear(),
            Err(ReadlineError::Eof) if pending.is_empty() => return Ok(()),
            Err(ReadlineError::Eof) => return Err("the input ends inside a statement".into()),
            Err(error) => return Err(error.into()),
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let rt = start(Runtime::builder())?;
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => prompt(&rt),
        [script, arguments @ ..] => Ok(run_script(&rt, script, arguments)?),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn printed(session: impl FnOnce(&Runtime)) -> Vec<String> {
        let (sender, lines) = mpsc::channel();
        let builder = Runtime::builder().on_print(move |line| sender.send(line.into()).unwrap());
        session(&start(builder).unwrap());
        lines.try_iter().collect()
    }

    /// To refresh the file: `UPDATE_EXPECT=1 cargo test --example interpreter`.
    #[test]
    fn the_editor_definitions_are_current() {
        let rt = start(Runtime::builder()).unwrap();
        expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/definitions.lua")]
            .assert_eq(&rt.definitions());
    }

    #[test]
    fn a_script_runs_with_its_arguments() {
        let tour = concat!(env!("CARGO_MANIFEST_DIR"), "/tour.lua").into();
        assert_eq!(
            printed(|rt| run_script(rt, &tour, &["süß".into()]).unwrap()),
            ["mean and sum\t3.0\t15.0", "süß\tSÜSS", "255\tnil\tinvalid digit found in string"]
        );
    }

    #[test]
    fn the_prompt_waits_for_whole_statements_and_survives_errors() {
        let lines = printed(|rt| {
            let mut pending = String::new();
            for line in ["function twice(x) -- doubles", "return 2 * x end", "twice(4) +", "1, nil"]
            {
                feed(rt, &mut pending, line).unwrap();
            }
            assert_eq!(
                feed(rt, &mut pending, "average(1, 'x')").unwrap_err().to_string(),
                "eval:1: bad argument #2 to 'average' (rest[1]: number expected, got string)"
            );
            feed(rt, &mut pending, "#'ab'").unwrap();
        });
        assert_eq!(lines, ["9\tnil", "2"]);
    }
}
