//! Match fields to conditions.

use super::spec::{AccessSpec, MatchSpec};
use crate::matching::condition::Expression;
use crate::matching::footprint::Access;
use crate::matching::matcher::{CommandRule, Condition, FieldTest, HostRule, Name, Pattern, Reach, Test};
use crate::matching::provenance::Source;
use crate::matching::wildcard::Wildcard;
use crate::policy::diagnostic::suggestion;
use crate::policy::dialect::Compiler;
use crate::policy::document::{Checked, Node, OneOrMany};

const OPERATORS: [&str; 7] = ["equals", "contains", "glob", "in", "regex", "is_secret", "not_from"];

/// Compiles each text of a field, with an error at the line of the one that is bad.
fn each<T>(
    node: &Node,
    texts: &[&str],
    code: &'static str,
    mut compile: impl FnMut(&str) -> Result<T, String>,
) -> Checked<Vec<T>> {
    let place = |at| node.items().get(at).unwrap_or(node);
    texts.iter().enumerate().map(|(at, text)| compile(text).map_err(|why| place(at).problem(code, why))).collect()
}

pub(in crate::policy::dialect) fn names(node: &Node, texts: &[&str]) -> Checked<Vec<Name>> {
    let alternatives = each(node, texts, "bad-name", |text| {
        if text.contains(['(', '^', '$', '\\']) || text.contains(',') && !text.contains('{') {
            return Err(format!("`{text}` fits no name; write names and globs such as `Write|Edit` or `github_*`"));
        }
        // `!Read|Grep` exempts both.
        let all_exempt = text.starts_with('!');
        let name = |name: &str| match name.trim().trim_start_matches('!') {
            "" => Err(format!("`{text}` holds an empty name")),
            bare if all_exempt || name.trim().starts_with('!') => Wildcard::glob(bare).map(Name::Exempt),
            bare => Wildcard::glob(bare).map(Name::Wildcard),
        };
        text.split('|').map(name).collect::<Result<Vec<_>, _>>()
    })?;
    Ok(alternatives.into_iter().flatten().collect())
}

fn globs(node: &Node, texts: &[&str]) -> Checked<Vec<Test>> {
    let globs = each(node, texts, "bad-glob", |text| Wildcard::glob(text.strip_prefix('!').unwrap_or(text)))?;
    let (mut listed, mut exempt) = (Vec::new(), Vec::new());
    for (text, glob) in texts.iter().zip(globs) {
        if text.starts_with('!') { exempt.push(glob) } else { listed.push(glob) }
    }
    Ok(if exempt.is_empty() {
        listed.into_iter().map(Test::Glob).collect()
    } else {
        vec![Test::GlobBut(listed, exempt)]
    })
}

/// YAML ends a block of text, as after `pattern: |`, with a line break that its author did not mean.
pub(super) fn regex(text: &str) -> Result<Pattern, String> {
    Pattern::new(text.strip_suffix('\n').filter(|it| !it.is_empty()).unwrap_or(text))
}

/// One operator's tests, any of which may hold.
pub(in crate::policy::dialect) fn field_test(path: &str, operator: &str, operand: &Node) -> Checked<Condition> {
    let texts = || operand.read::<OneOrMany<&str>>();
    let tests = match operator {
        "equals" => vec![Test::Equals(operand.to_value())],
        "in" if operand.is_list() && !operand.items().is_empty() => {
            operand.items().iter().map(|item| Test::Equals(item.to_value())).collect()
        }
        "in" => return Err(operand.problem("bad-type", "`in` takes a list of values")),
        "contains" => texts()?.iter().map(|text| Test::Contains((*text).into())).collect(),
        "glob" => globs(operand, &texts()?)?,
        "regex" => each(operand, &texts()?, "bad-regex", |text| regex(text).map(Test::Regex))?,
        "is_secret" => vec![Test::IsSecret(operand.read::<Option<bool>>()?.unwrap_or(true))],
        "not_from" => return Ok(Condition::NotFrom(path.into(), each(operand, &texts()?, "bad-name", Source::new)?)),
        "gt" | "gte" | "lt" | "lte" | "min" | "max" | "not" | "not_in" | "not_equals" => {
            let message = format!("there is no test `{operator}`; write a condition, as in `when: args.{path} > 100`");
            return Err(operand.problem("unknown-field", message));
        }
        _ => {
            let hint = suggestion(operator, OPERATORS.into_iter());
            return Err(operand.problem(
                "unknown-field",
                format!("unknown test `{operator}`{hint} (a nested field is dotted: `a.b`)"),
            ));
        }
    };
    Ok(Condition::Args(FieldTest { path: path.into(), tests }))
}

pub(super) fn expression(node: &Node, source: &str) -> Checked<Expression> {
    Expression::new(source).map_err(|why| node.problem("bad-condition", why))
}

impl MatchSpec<'_> {
    pub(super) fn compile(&self, node: &Node, compiler: &mut Compiler<'_>) -> Checked<Vec<Condition>> {
        // Dropping the field would make the hook match more than its author wrote.
        if let Some(entry) = node.entries().iter().find(|entry| entry.value.is_null()) {
            return Err(node.near(&entry.key).problem("bad-type", format!("`{}` has no value", entry.key)));
        }
        if !compiler.is_pack {
            super::slips::check(node, compiler);
        }
        let mut conditions = Vec::with_capacity(node.entries().len());
        for (key, field, texts) in [("tool", "tool_name", &self.tool), ("source", "source", &self.source)] {
            let Some(texts) = texts else { continue };
            conditions.push(Condition::Field(field, names(node.get(key), texts)?));
            if let Some(text) = texts.iter().find(|text| text.contains(".*")) {
                compiler.warn(
                    node.get(key),
                    "regex-as-name",
                    format!("`{text}` is a glob, in which `.` is a dot; write `*` for any text"),
                );
            }
        }
        let access = match self.access {
            Some(_) if self.path.is_none() => {
                return Err(node.get("access").problem("bad-value", "`access` needs a `path`"));
            }
            Some(AccessSpec::Read) => Access::READ,
            Some(AccessSpec::Write) => Access::WRITE,
            Some(AccessSpec::Contents) => Access::BOTH | Access::DISCREET,
            Some(AccessSpec::Remove) => Access::WRITE | Access::SWEEP | Access::DISCREET,
            None => Access::BOTH,
        };
        if let Some(patterns) = &self.path {
            conditions.push(compiler.path(node.get("path"), patterns, Reach::AndBeneath, access)?);
        }
        if let Some(lines) = &self.command {
            let programs = &compiler.around.vocabularies[compiler.vocabulary].programs;
            let (node, home) = (node.get("command"), &compiler.around.home);
            let bad = |(at, why): (usize, String)| node.items().get(at).unwrap_or(node).problem("bad-command", why);
            let mut rule = match compiler.is_pack {
                true => CommandRule::built_in(lines, programs, home),
                false => CommandRule::new(lines, programs, home).map_err(bad)?,
            };
            rule.needs_output_run = self.output.is_some();
            conditions.push(Condition::Command(rule));
        } else if self.output.is_some() {
            return Err(node.get("output").problem("bad-value", "`output` needs a `command`"));
        }
        if let Some(hosts) = &self.host {
            let mut rule = HostRule::default();
            each(node.get("host"), hosts, "bad-host", |text| rule.add(text))?;
            conditions.push(Condition::Host(rule));
        }
        if let Some(patterns) = &self.pattern {
            compiler.check_escapes(node.get("pattern"));
            let is_a_detail = compiler.is_pack && (self.path.is_some() || self.command.is_some());
            let compile = |text: &str| if is_a_detail { Ok(Pattern::built_in(text)) } else { regex(text) };
            conditions.push(Condition::Pattern(each(node.get("pattern"), patterns, "bad-regex", compile)?));
        }
        for field in node.get("args").entries() {
            compiler.check_field_path(&field.value, &field.key);
            compiler.check_escapes(field.value.get("regex"));
            if field.value.entries().is_empty() {
                let operator = if field.value.is_list() { "in" } else { "equals" };
                conditions.push(field_test(&field.key, operator, &field.value)?);
            }
            for test in field.value.entries() {
                conditions.push(field_test(&field.key, &test.key, &test.value)?);
            }
        }
        conditions.extend(self.secret.map(Condition::Secret));
        compiler.check_annotations(node.get("annotations"));
        conditions.extend(self.annotations.clone().map(Condition::Annotations));
        if let Some(source) = self.when {
            conditions.push(Condition::When(Box::new(expression(node.get("when"), source)?)));
        }
        Ok(conditions)
    }
}
