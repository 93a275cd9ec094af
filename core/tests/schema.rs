//! The committed schema is the source of the command's copy, and of both packages' types.

#[test]
fn the_committed_schema_is_current() {
    let committed = include_str!("../../schema/hookline.schema.json");
    let is_current = committed == format!("{:#}\n", hookline::policy_schema());
    assert!(is_current, "run `make schema`");
}
