//! Expressions in CEL, as `when`, `limit` and `remember` have them.

mod check;
mod operators;
mod values;
mod variables;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use cel::parser::PrattParser;
use cel::{Context, Deadline, Env, ExecutionError, IdedExpr, RuntimeOptions};
use check::Uses;
use serde_json::Value;
use variables::Variables;

use crate::matching::matcher::Subject;
use crate::run::answer::{FailureKind, Fault};

const LONGEST: usize = 8 << 10;
const DEEPEST: u16 = 32;
const MOST_NODES: usize = 512;
/// Rounds of `all`, `exists`, `map` and the like in one evaluation, and the time that they may take.
const MOST_ROUNDS: u64 = 1_000_000;
const LONGEST_TIME: Duration = Duration::from_secs(2);

/// It is made on first use, so a policy without expressions pays nothing.
static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    // Should this fail, the string functions are reported as unknown at load.
    let _ = environment.add_extension(cel::extensions::strings);
    environment.set_options(RuntimeOptions::default().with_max_iterations(MOST_ROUNDS));
    Arc::new(environment)
});

static FUNCTIONS: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut context = Context::with_env(Arc::clone(&ENVIRONMENT));
    operators::declare(&mut context);
    context
});

#[derive(Debug)]
pub(crate) struct Expression {
    source: Box<str>,
    tree: IdedExpr,
    uses: Uses,
}

fn explain(error: ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("there is no `{}`", crate::text::head(&key, 100)),
        ExecutionError::FunctionError { message, .. } => message,
        other => crate::text::head(&other.to_string(), 300).into(),
    }
}

impl Expression {
    /// A syntax error, or a name that is not known, is an error here and not when it runs.
    pub(crate) fn new(source: &str) -> Result<Self, String> {
        let source = source.trim();
        if source.len() > LONGEST {
            return Err(format!("an expression has at most {LONGEST} bytes"));
        }
        let parser = PrattParser::new().max_recursion_depth(DEEPEST).max_expression_node_count(MOST_NODES);
        let mut tree = parser.enable_optional_syntax(true).parse(source).map_err(|failed| {
            let cause = failed.errors.first().map(|error| format!(" at column {}: {}", error.pos.1, error.msg));
            format!("`{source}` is not a CEL expression{}{}", cause.unwrap_or_default(), check::hint(source))
        })?;
        let uses = check::uses(&tree)?;
        operators::adopt(&mut tree);
        Ok(Self { source: source.into(), tree, uses })
    }

    /// Whether it reads what the session has remembered.
    pub(crate) fn reads_memory(&self) -> bool {
        self.uses.variables.contains_key("memory")
    }

    /// Whether it can see a shell line, or part of one.
    pub(crate) fn reads_line(&self) -> bool {
        self.uses.variables.iter().any(|(name, used)| match *name {
            "args" => {
                used.is_whole || used.fields.iter().any(|field| crate::matching::footprint::is_shell_field(field))
            }
            name => matches!(name, "event" | "paths" | "hosts" | "commands"),
        })
    }

    /// The arguments that it reads by name.
    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.uses.variables.get("args").into_iter().flat_map(|used| &used.fields).map(String::as_str)
    }

    pub(crate) fn fault(&self, why: impl std::fmt::Display) -> Fault {
        FailureKind::BadCondition.because(format!("`{}`: {why}", self.source))
    }

    fn run(&self, subject: &Subject<'_>, setting: Setting) -> Result<cel::Value, Fault> {
        let deadline = self.uses.loops.then(|| Deadline::after(LONGEST_TIME));
        let variables = Variables::new(&self.uses, subject, setting).map_err(|why| self.fault(why))?;
        let mut context = FUNCTIONS.new_inner_scope();
        context.set_variable_resolver(&variables);
        deadline.iter().for_each(|deadline| context.set_interrupt(deadline));
        context.resolve(&self.tree).map_err(|error| self.fault(explain(error)))
    }

    pub(crate) fn value(&self, subject: &Subject<'_>, setting: Setting) -> Result<Value, Fault> {
        values::to_json(&self.run(subject, setting)?).ok_or_else(|| self.fault("its value cannot be kept as JSON"))
    }

    pub(crate) fn holds(&self, subject: &Subject<'_>, setting: Setting) -> Result<bool, Fault> {
        match self.run(subject, setting)? {
            cel::Value::Bool(holds) => Ok(holds),
            other => Err(self.fault(format!("it gives {}, not true or false", other.type_of()))),
        }
    }
}

/// Whose expression it is, which decides how it reads a call and what it may read of the session's memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Setting {
    pub(crate) vocabulary: usize,
    pub(crate) shelf: crate::ledger::memory::Shelf,
}
