//! Turns the fuzzer's bytes into a script, by choosing among the alternatives in `grammar.txt`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Result, Unstructured};

const MAX_ACTIONS: usize = 24;
const MAX_DEPTH: usize = 9;
/// One typed value in this many is replaced by a value of any type.
const MISTYPED: u8 = 48;

type Grammar = BTreeMap<&'static str, Vec<&'static str>>;

/// The calm grammar, and the wild one.
static GRAMMARS: LazyLock<[Grammar; 2]> = LazyLock::new(|| [false, true].map(grammar));

fn grammar(is_wild: bool) -> Grammar {
    let mut rules = Grammar::new();
    let lines = include_str!("grammar.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, alternatives) = line.split_once(": ").expect("a rule has a name");
        if is_wild || !name.starts_with('!') {
            rules
                .entry(name.trim_start_matches('!'))
                .or_default()
                .extend(alternatives.split(" | "));
        }
    }
    rules
}

pub struct Script {
    /// Whether it may depend on addresses or on the collector's timing, which differ between paths.
    pub is_wild: bool,
    /// Each is a verb of the host's, and Lua source for it.
    pub actions: Vec<(String, String)>,
}

impl<'a> Arbitrary<'a> for Script {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        let is_wild = bytes.arbitrary::<u8>()? % 4 == 3;
        let grammar = &GRAMMARS[usize::from(is_wild)];
        let mut actions = Vec::new();
        let mut rule = "start";
        while !bytes.is_empty() && actions.len() < MAX_ACTIONS {
            let mut action = String::new();
            expand(grammar, rule, 0, bytes, &mut action)?;
            let (verb, source) = action.split_once(' ').expect("an action has a verb");
            actions.push((verb.to_owned(), source.to_owned()));
            rule = "action";
        }
        Ok(Self { is_wild, actions })
    }
}

fn expand(
    grammar: &Grammar,
    mut rule: &str,
    depth: usize,
    bytes: &mut Unstructured<'_>,
    out: &mut String,
) -> Result<()> {
    let is_free = depth < MAX_DEPTH;
    if is_free
        && rule.starts_with(char::is_uppercase)
        && bytes.int_in_range(1..=MISTYPED)? == MISTYPED
    {
        rule = "any";
    }
    let alternatives = grammar.get(rule).unwrap_or_else(|| panic!("no rule is named {rule}"));
    let chosen = if is_free { bytes.choose(alternatives)? } else { alternatives[0] };
    let mut pieces = chosen.split('$');
    out.extend(pieces.next());
    for piece in pieces {
        let (rule, rest) =
            piece.split_at(piece.bytes().take_while(u8::is_ascii_alphabetic).count());
        let is_prefix =
            rule.starts_with(char::is_uppercase) && rest.starts_with(['.', ':', '[', '(']);
        out.extend(is_prefix.then_some('('));
        expand(grammar, rule, depth + 1, bytes, out)?;
        out.extend(is_prefix.then_some(')'));
        out.push_str(rest);
    }
    Ok(())
}

/// cargo-fuzz prints this for a failing input.
impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "-- {}", if self.is_wild { "wild" } else { "calm" })?;
        self.actions.iter().try_for_each(|(verb, source)| writeln!(f, "--[[{verb}]] {source}"))
    }
}
