//! What the build must refuse, and what it says. The wording around halua's own messages is the
//! compiler's; after a change, `TRYBUILD=overwrite` rewrites the `.stderr` files.

#[test]
fn mistakes_fail_the_build_with_messages_that_teach() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
