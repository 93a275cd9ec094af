//! What the fuzz targets need of the crate's private parts.

use crate::event::Event;
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Effect, Origin, Scope};
use crate::run::answer::Action;
use crate::system::exec::Output;

/// The action that a script of this dialect has asked for, by printing `stdout` and exiting with `code`.
pub fn read_output(dialect: Dialect, event: &Event, code: i32, stdout: &[u8]) -> Action {
    let root = crate::matching::paths::Anchor { named: "/".into(), real: "/".into() };
    let (repository, cwd, home) = (root.clone(), "/".into(), "/".into());
    let around = crate::matching::matcher::Surroundings {
        root,
        repository,
        cwd,
        home,
        ignores_case: false,
        vocabularies: Vec::new(),
    };
    let origin = Origin::in_code(dialect);
    let compiler = crate::policy::dialect::Compiler::new(origin.into(), Scope::Session, "", &around);
    let hook = compiler.hook(&Node::default(), Vec::new(), Vec::new(), Effect::Script(Box::default()));
    let output = Output { end: Ok(code), stdout: stdout.into(), ..Output::default() };
    crate::policy::dialect::read_output(&hook, event, &output).answer.action
}
