//! Script files, as people save them.

use halua::{ErrorKind, Result};

use crate::support::*;

fn run<T: halua::FromLua>(name: &str, text: impl AsRef<[u8]>) -> Result<T> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join(name);
    std::fs::write(&path, text).unwrap();
    runtime().eval_file(path)
}

#[track_caller]
fn fails(name: &str, text: impl AsRef<[u8]>, kind: ErrorKind, end: &str) {
    let error = run::<()>(name, text).unwrap_err();
    assert!(error.to_string().ends_with(end), "{error}");
    assert_eq!(error.kind(), kind);
}

#[test]
fn marks_first_lines_and_line_ends_keep_line_numbers() {
    for mark in ["", "\u{feff}"] {
        for first in ["#!/usr/bin/env lua", "# a note", "-- a note"] {
            for end in [
                "\n",
                "\r\n",
                #[cfg(not(feature = "luau"))]
                "\r",
            ] {
                let text = format!("{mark}{first}{end}error('here'){end}");
                fails("a.lua", text, ErrorKind::Script, "a.lua:2: here");
            }
        }
    }
}

#[test]
fn a_file_may_hold_no_code() {
    for text in ["", "\u{feff}", "#!lua"] {
        assert_eq!(run::<Option<u8>>("a.lua", text).unwrap(), None);
    }
}

#[test]
fn other_encodings_pass_through_comments_and_strings() {
    assert_eq!(run::<Vec<u8>>("a.lua", b"-- caf\xe9\nreturn 'caf\xe9'").unwrap(), b"caf\xe9");
    fails("a.lua", b"-- \xff\nerror('caf\xe9')", ErrorKind::Script, "a.lua:2: caf\u{fffd}");
}

#[test]
fn a_path_may_be_long_and_not_ascii() {
    fails("größe 設定.lua", "\nerror('here')", ErrorKind::Script, "größe 設定.lua:2: here");
    for tail in ["", "a", "ab"] {
        let name = format!("{}{tail}.lua", "設".repeat(40));
        fails(&name, "error('here')", ErrorKind::Script, &format!("設{tail}.lua:1: here"));
    }
}

#[test]
fn utf16_is_named() {
    for text in ["\u{feff}x = 1", "x = 1"] {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let text: Vec<u8> = text.encode_utf16().flat_map(bytes).collect();
            fails("a.lua", text, ErrorKind::Syntax, "a.lua: the file is UTF-16; save it as UTF-8");
        }
    }
}

#[test]
fn a_syntax_error_names_its_file_and_line() {
    fails("a.lua", "x = 1\ny = = 2", ErrorKind::Syntax, &format!("a.lua:2: {UNEXPECTED} '='"));
}

#[test]
fn a_missing_file_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("absent.lua");
    let error = runtime().run_file(&path).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot read {}: ", path.display())));
    assert_eq!(error.kind(), ErrorKind::Io);
    assert_eq!(
        error.downcast_ref::<std::io::Error>().unwrap().kind(),
        std::io::ErrorKind::NotFound
    );
}
