//! The Lua examples of the page for script authors.

use crate::support::*;

#[test]
fn every_example_runs_on_an_object_an_entity_and_a_loan() {
    let page = include_str!("../../../docs/objects.md");
    let blocks = page.split("```lua\n").skip(1);
    let examples: Vec<_> = blocks.map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(examples.len() >= 10);
    for example in examples {
        assert!(example.contains("assert("), "this example checks nothing:\n{example}");
        // The page is written for Lua 5.4. Where these refuse views, other tests check that they do.
        if cfg!(table_metamethods) || !(example.contains("table.") || example.contains("pairs(")) {
            on_hero(&format!("local hero = e; {example}"));
        }
    }
}
