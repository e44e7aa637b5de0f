//! The runtime's `unsafe` code trusts these, so they have no name outside it: the traits cannot be
//! implemented, and the hidden trait items that mention the types cannot be overridden.

use halua::__private::{Holder, Param, Scalar, Spread, Stack};

fn main() {}
