//! Rehearsing a search, to learn whether Lua would finish it in time.
//!
//! No hook runs inside Lua's pattern matcher, and a short pattern can keep it busy for years. This
//! takes the same steps and watches the clock. Lua's own function still gives every result and error.

/// What differs between the Luas' matchers, as the running one has shown it.
pub(super) struct Dialect {
    /// For each byte from `A` to `z`, the bytes that `%` and that byte match.
    pub(super) classes: Vec<[bool; 256]>,
    pub(super) ends_at_nul: bool,
}

/// Why a rehearsal ended early.
#[derive(Debug, PartialEq)]
pub(super) enum Halt {
    /// Lua raises its own error at this point.
    Malformed,
    TooComplex,
    Late,
}

/// Which matches a function looks for.
pub(super) struct Search<'a> {
    pub(super) start: usize,
    pub(super) most: usize,
    /// Whether a leading `^` is an anchor.
    pub(super) may_anchor: bool,
    /// Text that is read through for each match.
    pub(super) replacement: &'a [u8],
}

/// Both are Lua's own bounds, but Lua 5.1 would recurse without one.
const MAX_DEPTH: u32 = 200;
const MAX_CAPTURES: usize = 32;

#[derive(Clone, Copy)]
enum Capture {
    Open(usize),
    Closed(usize, usize),
    Position,
}

pub(super) struct Rehearsal<'a> {
    subject: &'a [u8],
    whole: &'a [u8],
    /// The part of `whole` that the matcher sees.
    pattern: &'a [u8],
    dialect: &'a Dialect,
    captures: Vec<Capture>,
    depth: u32,
    steps: usize,
    is_late: &'a dyn Fn() -> bool,
}

/// Where a match ends, if there is one.
type Outcome = Result<Option<usize>, Halt>;

impl<'a> Rehearsal<'a> {
    pub(super) fn new(
        subject: &'a [u8],
        whole: &'a [u8],
        dialect: &'a Dialect,
        is_late: &'a dyn Fn() -> bool,
    ) -> Self {
        let end = dialect.ends_at_nul.then(|| whole.iter().position(|&byte| byte == 0)).flatten();
        let pattern = &whole[..end.unwrap_or(whole.len())];
        Self { subject, whole, pattern, dialect, captures: Vec::new(), depth: 0, steps: 0, is_late }
    }

    /// `string.find`, which looks for plain text if the pattern has nothing special.
    pub(super) fn find(&mut self, search: &Search<'_>) -> Result<(), Halt> {
        let is_plain = |text: &[u8]| !text.iter().any(|byte| b"^$*+?.([%-".contains(byte));
        if is_plain(self.pattern) {
            self.plain(search)?;
        }
        if is_plain(self.whole) { Ok(()) } else { self.search(search).map(drop) }
    }

    /// A search for the whole pattern as plain text.
    pub(super) fn plain(&mut self, search: &Search<'_>) -> Result<(), Halt> {
        const TRIFLING: usize = 1 << 20;
        let (subject, text) = (&self.subject[search.start..], self.whole);
        if subject.len().saturating_mul(text.len()) < TRIFLING {
            return Ok(());
        }
        for window in subject.windows(text.len()).filter(|window| window[0] == text[0]) {
            self.spend(1 + text.len() / 64)?;
            if window == text && search.most == 1 {
                break;
            }
        }
        Ok(())
    }

    /// Finds each match in turn, and gives the bounds of the last.
    pub(super) fn search(&mut self, search: &Search<'_>) -> Result<Option<[usize; 2]>, Halt> {
        let is_anchored = search.may_anchor && self.pattern.first() == Some(&b'^');
        let (mut at, mut count, mut last) = (search.start, 0, None::<[usize; 2]>);
        while at <= self.subject.len() && count < search.most {
            self.captures.clear();
            let end = self.nested(at, is_anchored.into())?;
            // From Lua 5.3 on, an empty match right after another does not count.
            if let Some(end) = end.filter(|&end| last.is_none_or(|[_, last]| last != end)) {
                (count, last) = (count + 1, Some([at, end]));
            }
            for byte in if end.is_some() { search.replacement } else { &[] } {
                self.spend(1).map(|()| std::hint::black_box(byte))?;
            }
            if is_anchored {
                break;
            }
            at = end.unwrap_or(at).max(at + 1);
        }
        Ok(last)
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), Halt> {
        self.steps += steps;
        if self.steps < 4096 {
            return Ok(());
        }
        self.steps = 0;
        if (self.is_late)() { Err(Halt::Late) } else { Ok(()) }
    }

    /// Like `rest`, where Lua's matcher recurses.
    fn nested(&mut self, at: usize, item: usize) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Halt::TooComplex);
        }
        self.depth += 1;
        let end = self.rest(at, item);
        self.depth -= 1;
        end
    }

    /// Matches the pattern from `item` on against the subject from `at` on.
    fn rest(&mut self, mut at: usize, mut item: usize) -> Outcome {
        loop {
            self.spend(1)?;
            let step = match self.pattern[item..] {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.subject.len()).then_some(at)),
                [b'(', b')', ..] => return self.open(Capture::Position, at, item + 2),
                [b'(', ..] => return self.open(Capture::Open(at), at, item + 1),
                [b')', ..] => return self.close(at, item + 1),
                [b'%', b'b', open, close, ..] => self.balanced(at, open, close)?.zip(Some(4)),
                [b'%', b'f', b'[', ..] => {
                    let set = self.single(item + 2)?;
                    let has = |byte: Option<&u8>| self.accepts(set, byte.copied().unwrap_or(0));
                    let is_frontier = !has(self.subject[..at].last()) && has(self.subject.get(at));
                    is_frontier.then_some((at, 2 + set.len()))
                }
                [b'%', b'b' | b'f', ..] => return Err(Halt::Malformed),
                [b'%', digit @ b'0'..=b'9', ..] => self.again(at, digit)?.zip(Some(2)),
                _ => {
                    let single = self.single(item)?;
                    let (fits, after) = (self.fits(single, at)?, item + single.len() + 1);
                    match self.pattern.get(after - 1) {
                        Some(b'*' | b'?' | b'-') if !fits => Some((at, single.len() + 1)),
                        _ if !fits => None,
                        Some(b'?') => match self.nested(at + 1, after)? {
                            None => Some((at, single.len() + 1)),
                            end => return Ok(end),
                        },
                        Some(b'+') => return self.longest(single, at + 1, after),
                        Some(b'*') => return self.longest(single, at, after),
                        Some(b'-') => return self.shortest(single, at, after),
                        _ => Some((at + 1, single.len())),
                    }
                }
            };
            let Some((next, length)) = step else { return Ok(None) };
            (at, item) = (next, item + length);
        }
    }

    /// The part of the pattern, from `item`, that matches one byte.
    fn single(&mut self, item: usize) -> Result<&'a [u8], Halt> {
        let rest = &self.pattern[item..];
        let mut len = 1 + usize::from(matches!(rest, [b'%', ..] | [b'[', b'^', ..]));
        if rest[0] == b'[' {
            // The first member may be a bracket.
            loop {
                len += 1 + usize::from(*rest.get(len).ok_or(Halt::Malformed)? == b'%');
                if rest.get(len) == Some(&b']') {
                    break len += 1;
                }
            }
        }
        self.spend(len)?;
        rest.get(..len).ok_or(Halt::Malformed)
    }

    #[inline]
    fn fits(&mut self, single: &[u8], at: usize) -> Result<bool, Halt> {
        self.spend(single.len())?;
        Ok(self.subject.get(at).is_some_and(|&byte| self.accepts(single, byte)))
    }

    fn accepts(&self, single: &[u8], byte: u8) -> bool {
        match single {
            [b'.'] => true,
            [b'%', class] => self.is_in_class(*class, byte),
            [b'[', b'^', members @ ..] => !self.is_in_set(members, byte),
            [b'[', members @ ..] => self.is_in_set(members, byte),
            _ => single == [byte],
        }
    }

    /// `members` ends with the closing bracket.
    fn is_in_set(&self, mut members: &[u8], byte: u8) -> bool {
        loop {
            let (is_member, len) = match *members {
                [] | [_] => return false,
                [b'%', class, ..] => (self.is_in_class(class, byte), 2),
                [low, b'-', high, _, ..] => ((low..=high).contains(&byte), 3),
                [member, ..] => (member == byte, 1),
            };
            if is_member {
                return true;
            }
            members = &members[len..];
        }
    }

    fn is_in_class(&self, class: u8, byte: u8) -> bool {
        let members = self.dialect.classes.get(usize::from(class.wrapping_sub(b'A')));
        members.map_or(class == byte, |members| members[usize::from(byte)])
    }

    fn longest(&mut self, single: &[u8], first: usize, after: usize) -> Outcome {
        let mut last = first;
        while self.fits(single, last)? {
            last += 1;
        }
        (first..=last).rev().find_map(|at| self.nested(at, after).transpose()).transpose()
    }

    fn shortest(&mut self, single: &[u8], mut at: usize, after: usize) -> Outcome {
        loop {
            match self.nested(at, after)? {
                None if self.fits(single, at)? => at += 1,
                end => return Ok(end),
            }
        }
    }

    fn open(&mut self, capture: Capture, at: usize, item: usize) -> Outcome {
        if self.captures.len() == MAX_CAPTURES {
            return Err(Halt::Malformed);
        }
        self.captures.push(capture);
        self.nested(at, item).inspect(|_| _ = self.captures.pop())
    }

    fn close(&mut self, at: usize, item: usize) -> Outcome {
        let mut captures = self.captures.iter().enumerate().rev();
        let innermost = captures.find_map(|(n, capture)| match *capture {
            Capture::Open(start) => Some((n, start)),
            _ => None,
        });
        let (n, start) = innermost.ok_or(Halt::Malformed)?;
        self.captures[n] = Capture::Closed(start, at);
        self.nested(at, item).inspect(|_| self.captures[n] = Capture::Open(start))
    }

    /// `%1`: the same text as a capture.
    fn again(&mut self, at: usize, digit: u8) -> Outcome {
        match self.captures.get(usize::from(digit.wrapping_sub(b'1'))) {
            Some(&Capture::Closed(start, end)) => {
                self.spend((end - start) / 64)?;
                let is_same = self.subject[at..].starts_with(&self.subject[start..end]);
                Ok(is_same.then_some(at + end - start))
            }
            Some(Capture::Position) => Ok(None),
            _ => Err(Halt::Malformed),
        }
    }

    /// `%b()`.
    fn balanced(&mut self, at: usize, open: u8, close: u8) -> Outcome {
        if self.subject.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut depth = 1_usize;
        for (n, &byte) in self.subject.iter().enumerate().skip(at + 1) {
            self.spend(1)?;
            depth = if byte == close { depth - 1 } else { depth + usize::from(byte == open) };
            if depth == 0 {
                return Ok(Some(n + 1));
            }
        }
        Ok(None)
    }
}
