//! Only filling a slot or finishing a frame makes a proof.

use std::marker::PhantomData;

fn filled<'s>() -> halua::Filled<'s> {
    halua::Filled { 0: PhantomData }
}

fn results<'f>() -> halua::__private::Results<'f> {
    halua::__private::Results { 0: 500, 1: PhantomData }
}

fn main() {}
