//! The collector at its most eager, and finalizers that run in the middle of things.

use halua::Runtime;

use crate::scene::{host, play, tokens};

/// Each way that this Lua has to collect all the time.
pub const MODES: &[&str] = cfg_select! {
    feature = "lua55" => &[
        "collectgarbage('param', 'pause', 0) collectgarbage('param', 'stepsize', 1)",
        "collectgarbage('generational') collectgarbage('param', 'minormul', 1)",
    ],
    any(feature = "lua54", feature = "system") => &["collectgarbage('incremental', 0, 1000, 1)", "collectgarbage('generational', 1, 1)"],
    feature = "lua52" => &["collectgarbage('setpause', 0) collectgarbage('setstepmul', 1000)", "collectgarbage('generational') collectgarbage('setpause', 0)"],
    feature = "luau" => &["collectgarbage('restart')"],
    _ => &["collectgarbage('setpause', 0) collectgarbage('setstepmul', 1000)"],
};

#[test]
fn an_eager_collector_frees_nothing_that_is_in_use() {
    for mode in MODES {
        let rt = Runtime::new().unwrap();
        rt.exec(mode).unwrap();
        let chests = host(&rt).unwrap();
        for _ in 0..20 {
            play(&rt, &chests).unwrap();
        }
        drop(rt);
        assert_eq!(tokens(), 0, "{mode}");
    }
}

#[cfg(finalizers)]
#[test]
fn finalizers_may_use_an_entity_in_the_middle_of_any_allocation() {
    for mode in MODES {
        let rt = Runtime::new().unwrap();
        let chests = host(&rt).unwrap();
        let shared = chests.spawn(crate::scene::Chest::new()).unwrap();
        rt.set("shared", &shared).unwrap();
        rt.exec(mode).unwrap();
        rt.exec(
            "meddled = 0
            local function meddle()
              if not done then setmetatable({}, { __gc = meddle }) end
              if pcall(shared.work, shared) and pcall(shared.shuffle, shared) then
                meddled = meddled + 1
              end
            end
            meddle()
            -- The finalizers change what these methods expect, so only the host must stay sound.
            for _ = 1, 60 do
              pcall(shared.work, shared)
              pcall(shared.shuffle, shared)
              pcall(shared.cross, shared)
            end
            done = true",
        )
        .unwrap();
        assert!(rt.get::<i64>("meddled").unwrap() > 1, "{mode}");
        shared.despawn().unwrap();
        drop(rt);
        assert_eq!(tokens(), 0, "{mode}");
    }
}

#[cfg(finalizers)]
#[test]
fn a_closing_runtime_makes_nothing_that_it_could_not_drop() {
    let rt = Runtime::new().unwrap();
    host(&rt).unwrap();
    let (sender, outcomes) = std::sync::mpsc::channel();
    rt.bind_fn("report", move |made: bool| sender.send(made)).unwrap();
    rt.exec("keep = setmetatable({}, { __gc = function() report((pcall(token, 'z'))) end })")
        .unwrap();
    drop(rt);
    assert_eq!(outcomes.try_iter().collect::<Vec<_>>(), [false]);
    assert_eq!(tokens(), 0);
}
