//! Runtimes that go away early, and handles that stray into another.

use std::cell::RefCell;
use std::rc::Rc;

use halua::prelude::*;
use halua::{Class, Entity, Result};

use super::{assert_fails, furnish, in_each_mode, run, survives};
use crate::scene::{Chest, Token, tokens};

const DROPPED: &str = "runtime has been dropped";

#[test]
fn every_handle_says_that_its_runtime_is_gone() {
    in_each_mode(|mode| {
        let rt = Runtime::new().unwrap();
        let chests = furnish(&rt, mode);
        let chest = chests.spawn(Chest::new()).unwrap();
        // It leaves a task asleep.
        chest.call::<()>("cross", ()).unwrap();
        let (callback, mut walk) = (rt.get::<Callback>("token").unwrap(), chests.iter());
        drop(rt);
        assert_eq!(tokens(), 0);

        assert_fails(callback.call::<Token>("t"), DROPPED);
        assert_fails(chest.set("main", Token::new("x")), DROPPED);
        assert_fails(chest.despawn(), DROPPED);
        assert_fails(chests.spawn(Chest::new()).map_err(Into::into), DROPPED);
        assert_fails(chests.attach(), DROPPED);
        assert_fails(chests.reload_from(""), DROPPED);
        assert!(walk.next().is_none() && chests.is_empty() && !chest.is_alive());
    });
}

#[test]
fn a_borrow_keeps_its_data_when_the_runtime_is_dropped() {
    in_each_mode(|mode| {
        let rt = Runtime::new().unwrap();
        furnish(&rt, mode);
        let coin = rt.class("coin", "").unwrap().spawn(Token::new("c")).unwrap();
        let mut borrowed = coin.borrow_mut().unwrap();
        drop(rt);
        borrowed.label.push('!');
        assert_eq!((borrowed.label.len(), tokens()), (21, 1));
        drop(borrowed);
        assert_fails(coin.borrow(), DROPPED);
    });
}

#[test]
fn a_runtime_that_is_dropped_in_a_call_closes_when_the_call_returns() {
    type Call = fn(&Class<Chest>, &Entity<Chest>, &Callback) -> Result<()>;
    let calls: [Call; 5] = [
        |_, chest, quit| quit.call(chest),
        |_, chest, _| chest.call("quit", ()),
        |chests, _, _| chests.call_all("quit", ()),
        |_, chest, quit| chest.call("start", quit),
        |_, chest, quit| chest.set("on_despawn", quit).and_then(|()| chest.despawn().map(drop)),
    ];
    in_each_mode(|mode| {
        for call in calls {
            let (rt, owner) = (Runtime::new().unwrap(), Rc::new(RefCell::new(None)));
            let chests = furnish(&rt, mode);
            let shared = Rc::clone(&owner);
            rt.bind_fn("drop_runtime", move || drop::<Option<Runtime>>(shared.take())).unwrap();
            run(
                &rt,
                "function chest:quit()
                   coroutine.wrap(function() hold(drop_runtime) end)()
                   collectgarbage()
                   self:work()
                   self:shuffle()
                 end",
            );
            let (chest, quit) =
                (chests.spawn(Chest::new()).unwrap(), rt.get("chest.quit").unwrap());
            owner.replace(Some(rt));
            call(&chests, &chest, &quit).unwrap();
            assert_eq!(tokens(), 0);
            assert_fails(call(&chests, &chest, &quit), DROPPED);
        }
    });
}

#[test]
fn a_script_cannot_fetch_a_handle_of_another_runtime() {
    survives(|rt, _| {
        let other = Runtime::new().unwrap();
        let chests = furnish(&other, "");
        let chest = chests.spawn(Chest::new()).unwrap();
        let (id, callback) = (chest.id(), other.get::<Callback>("token").unwrap());
        rt.bind_fn("their_class", move || (Token::new("c"), chests.clone())).unwrap();
        rt.bind_fn("their_entity", move || vec![(Token::new("e"), chest.clone())]).unwrap();
        rt.bind_fn("their_callback", move || callback.clone()).unwrap();
        rt.bind_fn("their_id", move || id).unwrap();
        let script = "local own = spawn(chest, Chest.new())
            for _, fetch in ipairs {their_class, their_entity, their_callback} do
              fails('another runtime', fetch)
            end
            fails('entity', their_id)";
        run(rt, script);
        drop(other);
        run(rt, script);
        assert!(!rt.is_alive(id) && rt.entity::<Chest>(id).is_none());
    });
}

#[test]
fn a_script_cannot_fetch_an_mlua_handle_of_another_runtime() {
    survives(|rt, _| {
        let other = Runtime::new().unwrap();
        other.set("made", Token::new("o")).unwrap();
        let object = other.get::<mlua::AnyUserData>("made").unwrap();
        rt.bind_fn("their_object", move || object.clone()).unwrap();
        run(rt, "fails('another runtime', their_object)");
        drop(other);
        run(rt, "fails('another runtime', their_object)");
    });
}

#[test]
fn two_runtimes_that_call_each_other_without_end_raise() {
    survives(|rt, _| {
        let other = Runtime::new().unwrap();
        furnish(&other, "");
        let bounce = |rt: &Runtime| rt.eval::<Callback>("function() hold(cross) end").unwrap();
        for (from, to) in [(rt, bounce(&other)), (&other, bounce(rt))] {
            from.set_context(to).unwrap();
            from.bind::<cross>().unwrap();
        }
        assert_fails(rt.exec("cross()"), "stack overflow");
        assert_eq!(other.eval::<usize>("#token('t').label").unwrap(), 20);
    });
}

#[lua_fn]
fn cross(#[lua(context)] other: &Callback) -> Result<()> {
    other.call(())
}
