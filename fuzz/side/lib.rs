//! One side of the comparison: a host that plays a script. It is compiled once for each path.

// These two are tables of signatures, and read best with one on each line.
#[rustfmt::skip]
mod functions;
mod token;
#[rustfmt::skip]
mod types;

use std::cell::RefCell;

use halua::{Callback, Class, EntityId, ErrorKind, Result, Runtime};

use types::{Mob, Node};

const IMP: &str = "function imp:tick(x) self.hp = self.hp + 1; self.node.pos.x = x; return x end";
const BOSS: &str = "extends(imp); boss.own = 1";

thread_local!(static TRANSCRIPT: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

fn note(line: String) {
    TRANSCRIPT.with_borrow_mut(|lines| lines.push(line));
}

/// Plays the actions in a new runtime, and returns the transcript. Panics if an invariant breaks.
pub fn play(prelude: &str, actions: &[(String, String)]) -> Vec<String> {
    let mut host = Host::new(prelude).expect("the host starts");
    for (verb, source) in actions {
        if let Err(error) = host.act(verb, source) {
            let errors = error.failures().iter().map(|failure| &failure.error).chain([&error]);
            for kind in errors.map(halua::Error::kind) {
                use ErrorKind::{Incomplete, Panic, Syntax};
                assert!(!matches!(kind, Panic | Syntax | Incomplete), "{verb}: {error:?}");
            }
            note(format!("failed: {verb}: {:?}: {error}", error.kind()));
        }
    }
    host.finish();
    assert_eq!(token::live(), 0, "values outlive their runtime");
    TRANSCRIPT.take()
}

struct Host {
    rt: Runtime,
    imps: Class<Mob>,
    bosses: Class<Mob>,
    /// The data of attached entities.
    rows: Vec<(EntityId, Mob)>,
    lent: Node,
}

impl Host {
    fn new(prelude: &str) -> Result<Self> {
        let rt = Runtime::new()?;
        functions::bind(&rt)?;
        let (imps, bosses) = (rt.class::<Mob>("imp", IMP)?, rt.class::<Mob>("boss", BOSS)?);
        rt.exec(prelude)?;
        imps.spawn(Mob::new())?;
        let rows = vec![(imps.attach()?.id(), Mob::new()), (bosses.attach()?.id(), Mob::new())];
        let members = imps.clone();
        rt.bind_fn("member", move |n: usize| members.iter().nth(n % members.len().max(1)))?;
        Ok(Self { rt, imps, bosses, rows, lent: Node::new(1) })
    }

    fn act(&mut self, verb: &str, source: &str) -> Result<()> {
        let Self { rt, imps, bosses, rows, lent } = self;
        let rows = rows.iter_mut().map(|(id, mob)| (*id, mob));
        let f: Callback = match verb {
            "run" => return rt.exec(source),
            "reload" => return imps.reload_from(source),
            _ => rt.eval(source)?,
        };
        match verb {
            "call_all" => imps.call_all("tick", 1).and(bosses.call_all("tick", 2)).and(f.call(1)),
            "call_each" => rt.call_each(rows, "tick", 3).and(f.call(1)),
            "advance" => rt.lend(rows, || f.call::<()>(1).and(rt.advance(1.0))),
            "lend" => f.call(lent),
            "spawn" => f.call(bosses.spawn_with(Mob::new(), 1)?),
            "borrow" => imps.iter().next().map_or(Ok(()), |imp| f.call(&mut *imp.borrow_mut()?)),
            "despawn" => imps.iter().next().map_or(Ok(()), |imp| f.call(imp.despawn()?)),
            "detach" => bosses.iter().next().map_or(Ok(()), |boss| boss.detach()).and(f.call(1)),
            "squeeze" => {
                // The source's length serves as one more choice of the fuzzer's.
                rt.lua().gc_collect()?;
                rt.lua().set_memory_limit(rt.lua().used_memory() + source.len() % 64 * 48)?;
                let result = f.call(lent);
                rt.lua().set_memory_limit(0)?;
                result
            }
            _ => panic!("no verb is named {verb}"),
        }
    }

    /// Notes the final data, checks that no borrow is stuck, and drops the runtime.
    fn finish(self) {
        self.rt.call::<()>("finish", ()).expect("nothing in the pool is borrowed");
        for mob in self.imps.iter().chain(self.bosses.iter()) {
            if self.rows.iter().all(|(id, _)| *id != mob.id()) {
                note(format!("{:?}", *mob.borrow_mut().expect("no entity is borrowed")));
            }
        }
        note(format!("{:?} {:?}", self.rows, self.lent));
    }
}
