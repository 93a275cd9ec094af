//! For the fuzz targets: a way to read a script's output without running a script.

use crate::answer::Action;
use crate::document::Node;
use crate::event::Event;
use crate::exec::Output;
use crate::hook::{Dialect, Effect, Origin, Scope};

/// The action that a script of this dialect has asked for, by printing `stdout` and exiting with `code`.
pub fn read_output(dialect: Dialect, event: &Event, code: i32, stdout: &[u8]) -> Action {
    let root = crate::paths::Anchor { named: "/".into(), real: "/".into() };
    let (repository, cwd, home) = (root.clone(), "/".into(), "/".into());
    let around =
        crate::matcher::Surroundings { root, repository, cwd, home, ignores_case: false, vocabularies: Vec::new() };
    let origin = Origin::in_code(dialect);
    let sheet = crate::dialect::Sheet::new(origin.into(), Scope::Session, "", &around);
    let hook = sheet.hook(&Node::default(), Vec::new(), Vec::new(), Effect::Script(Box::default()));
    let output = Output { end: Ok(code), stdout: stdout.into(), ..Output::default() };
    crate::dialect::read_output(&hook, event, &output).answer.action
}
