//! Running out of memory at each point in turn.

use halua::{ErrorKind, Runtime};

use crate::scene::{host, play, tokens};

fn collect(rt: &Runtime) {
    for _ in 0..3 {
        rt.lua().gc_collect().unwrap();
    }
}

/// LuaJIT miscounts what it could not finish, and its debug build then aborts on closing.
fn close(rt: Runtime) {
    if cfg!(feature = "luajit") {
        collect(&rt);
        std::mem::forget(rt);
    }
}

#[test]
fn running_out_anywhere_is_an_error_that_leaks_nothing() {
    let rt = Runtime::new().unwrap();
    let chests = host(&rt).unwrap();
    let mut failures = 0;
    for spare in (0..).step_by(32) {
        collect(&rt);
        rt.lua().set_memory_limit(rt.lua().used_memory() + spare).unwrap();
        let played = play(&rt, &chests);
        rt.lua().set_memory_limit(0).unwrap();

        for chest in chests.iter() {
            drop(chest.borrow_mut().expect("no borrow is stuck"));
            chest.despawn().unwrap();
        }
        collect(&rt);
        assert_eq!(tokens(), 0, "with {spare} bytes to spare: {played:?}");
        let Err(error) = played else { break };
        assert!(error.to_string().contains("not enough memory"), "{error:?}");
        failures += 1;
    }
    assert!(failures > 50, "only {failures} limits were too low");
    play(&rt, &chests).unwrap();
    close(rt);
}

#[test]
fn running_out_while_binding_leaves_the_runtime_usable() {
    let mut failures = 0;
    for spare in (0..).step_by(256) {
        let rt = Runtime::new().unwrap();
        collect(&rt);
        rt.lua().set_memory_limit(rt.lua().used_memory() + spare).unwrap();
        let bound = host(&rt);
        rt.lua().set_memory_limit(0).unwrap();
        let Err(error) = bound else { break };
        assert_eq!(error.kind(), ErrorKind::Memory, "{error:?}");
        failures += 1;

        play(&rt, &host(&rt).unwrap()).unwrap();
        close(rt);
        assert_eq!(tokens(), 0);
    }
    assert!(failures > 10, "only {failures} limits were too low");
}
