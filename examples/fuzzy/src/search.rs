//! nucleo's matcher, for strings that need not be UTF-8.

use std::cell::RefCell;
use std::cmp::Reverse;

use bstr::ByteSlice;
use halua::prelude::*;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

/// How to match. Every key is optional.
#[derive(LuaData, Default)]
#[lua(default)]
pub struct Options {
    /// Whether case matters.
    case: Case,
    /// Scores items as file paths.
    paths: bool,
    /// Takes `^`, `$`, `'` and `!` in the query as ordinary characters.
    plain: bool,
    /// The most hits to return.
    limit: Option<usize>,
}

/// With "smart", case matters only in a word that has a capital.
#[derive(LuaData, Default)]
enum Case {
    #[default]
    Smart,
    Ignore,
    Respect,
}

/// An item that matched.
#[derive(LuaData)]
pub struct Hit {
    /// The item, byte for byte.
    text: Vec<u8>,
    /// Its place among the items, counted from 1.
    index: usize,
    /// Higher is better.
    score: u32,
    /// The byte at which each matched character starts, counted from 1.
    positions: Vec<usize>,
}

thread_local! {
    /// A matcher owns a large scratch buffer, so queries share one.
    static MATCHER: RefCell<Matcher> = RefCell::default();
}

/// nucleo's scores have 16 bits, which a much longer query would overflow.
const LONGEST_QUERY: usize = 1000;

pub struct Query {
    pattern: Pattern,
    config: Config,
    limit: usize,
}

impl Query {
    pub fn new(query: &[u8], options: &Options) -> Result<Self, String> {
        if query.len() > LONGEST_QUERY {
            return Err(format!("the query is longer than {LONGEST_QUERY} bytes"));
        }
        let query = String::from_utf8_lossy(query);
        let case = match options.case {
            Case::Smart => CaseMatching::Smart,
            Case::Ignore => CaseMatching::Ignore,
            Case::Respect => CaseMatching::Respect,
        };
        let pattern = if options.plain {
            Pattern::new(&query, case, Normalization::Smart, AtomKind::Fuzzy)
        } else {
            Pattern::parse(&query, case, Normalization::Smart)
        };
        let config = if options.paths { Config::DEFAULT.match_paths() } else { Config::DEFAULT };
        Ok(Self { pattern, config, limit: options.limit.unwrap_or(usize::MAX) })
    }

    /// The best matches. Of two with the same score, the earlier comes first.
    pub fn rank(&self, items: &[Vec<u8>]) -> Vec<Hit> {
        let mut buffer = Vec::new();
        let mut ranked: Vec<_> = self.with_matcher(|matcher| {
            let scores =
                items.iter().map(|item| self.pattern.score(decode(item, &mut buffer), matcher));
            scores.enumerate().filter_map(|(at, score)| Some((Reverse(score?), at))).collect()
        });
        ranked.sort_unstable();
        ranked.truncate(self.limit);
        let hit = |(_, at): (_, usize)| {
            let (score, positions) = self.locate(&items[at])?;
            Some(Hit { text: items[at].clone(), index: at + 1, score, positions })
        };
        ranked.into_iter().filter_map(hit).collect()
    }

    /// The score of `text`, and the bytes at which its matched characters start.
    pub fn locate(&self, text: &[u8]) -> Option<(u32, Vec<usize>)> {
        let (mut buffer, mut matched) = (Vec::new(), Vec::new());
        let decoded = decode(text, &mut buffer);
        let score =
            self.with_matcher(|matcher| self.pattern.indices(decoded, matcher, &mut matched))?;
        matched.sort_unstable();
        matched.dedup();
        let starts: Vec<_> = text.char_indices().map(|(start, ..)| start + 1).collect();
        Some((score, matched.into_iter().map(|n| starts[n as usize]).collect()))
    }

    fn with_matcher<R>(&self, body: impl FnOnce(&mut Matcher) -> R) -> R {
        MATCHER.with_borrow_mut(|matcher| {
            matcher.config = self.config.clone();
            body(matcher)
        })
    }
}

/// The characters of `text`. Bytes that are not UTF-8 count as U+FFFD.
fn decode<'a>(text: &'a [u8], buffer: &'a mut Vec<char>) -> Utf32Str<'a> {
    if text.is_ascii() {
        return Utf32Str::Ascii(text);
    }
    buffer.clear();
    buffer.extend(text.chars());
    Utf32Str::Unicode(buffer)
}
