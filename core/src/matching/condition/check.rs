//! What an expression refers to, and whether all of that exists.

use std::collections::{BTreeMap, BTreeSet};

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

use super::variables::NAMES;
use crate::policy::diagnostic::suggestion;

const TYPES: [&str; 10] = ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "type"];
/// The functions that are worth suggesting.
const USUAL: &str = "size has all exists exists_one map filter contains startsWith endsWith matches lowerAscii upperAscii \
    split trim int double string timestamp duration getHours getDayOfWeek";

/// How an expression uses one variable.
#[derive(Debug, Default)]
pub(super) struct Use {
    /// The fields that it reads by name.
    pub(super) fields: BTreeSet<String>,
    /// It also uses it in some other way, and so may read any field.
    pub(super) is_whole: bool,
    /// Its value may turn on what the variable lacks, as with `in` or `size`.
    pub(super) sees_absence: bool,
}

#[derive(Debug, Default)]
pub(super) struct Uses {
    pub(super) variables: BTreeMap<&'static str, Use>,
    pub(super) loops: bool,
}

/// The parts of an expression, one level down.
pub(super) fn parts(expression: &mut Expr) -> Vec<&mut IdedExpr> {
    match expression {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(it) => {
            vec![&mut it.iter_range, &mut it.accu_init, &mut it.loop_cond, &mut it.loop_step, &mut it.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map
                .entries
                .iter_mut()
                .filter_map(|it| if let EntryExpr::MapEntry(it) = &mut it.expr { Some(it) } else { None });
            entries.flat_map(|entry| [&mut entry.key, &mut entry.value]).collect()
        }
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}

/// The end of a message about a syntax error, if the expression is written as in Python or SQL.
pub(super) fn hint(source: &str) -> &'static str {
    let has = |words: &[&str]| source.split_whitespace().any(|word| words.contains(&&*word.to_lowercase()));
    match () {
        () if has(&["and", "or", "not"]) => "; write `&&`, `||` and `!` for and, or and not",
        () if has(&["=", "==="]) => "; write `==` to compare",
        () => "",
    }
}

pub(super) fn uses(tree: &IdedExpr) -> Result<Uses, String> {
    let mut walker = Walker::default();
    walker.walk(&mut tree.clone().expr, false)?;
    Ok(walker.uses)
}

#[derive(Default)]
struct Walker {
    uses: Uses,
    /// The names that the loops around this part bind.
    locals: Vec<String>,
}

impl Walker {
    /// `None` for a name that is no variable of ours.
    fn variable(&mut self, name: &str, sees_absence: bool) -> Result<Option<&mut Use>, String> {
        if self.locals.iter().any(|local| local == name) || TYPES.contains(&name) {
            return Ok(None);
        }
        let Some(known) = NAMES.into_iter().find(|known| *known == name) else {
            let hint = match name {
                "True" | "False" | "None" => "; write true, false or null".into(),
                _ => suggestion(name, NAMES.into_iter()) + " (an argument is `args.NAME`, and text is in quotes)",
            };
            return Err(format!("unknown name `{name}`{hint}"));
        };
        let used = self.uses.variables.entry(known).or_default();
        used.sees_absence |= sees_absence;
        Ok(Some(used))
    }

    /// Looking a key up fails if it is missing. Anything else that is done with a map could give another answer.
    fn walk(&mut self, expression: &mut Expr, mut sees_absence: bool) -> Result<(), String> {
        let outer = self.locals.len();
        match expression {
            Expr::Ident(name) => {
                self.variable(name, sees_absence)?.into_iter().for_each(|used| used.is_whole = true);
            }
            Expr::Select(select) => {
                sees_absence |= select.test;
                if let Expr::Ident(name) = &select.operand.expr {
                    if name == "git" && select.field != "branch" && !self.locals.contains(name) {
                        return Err(format!("`git` has only `branch`, not `{}`", select.field));
                    }
                    self.variable(name, sees_absence)?.map(|used| used.fields.insert(select.field.clone()));
                    return Ok(());
                }
            }
            Expr::Call(call) => {
                let name = call.func_name.as_str();
                sees_absence |= [operators::IN, operators::OPT_INDEX, operators::OPT_SELECT, "size"].contains(&name);
                if name.starts_with(char::is_alphabetic) && super::ENVIRONMENT.function(name).is_none() {
                    return Err(format!("unknown function `{name}`{}", suggestion(name, USUAL.split_whitespace())));
                }
                if let ("matches", Some(Expr::Literal(LiteralValue::String(regex)))) =
                    (name, call.args.last().map(|it| &it.expr))
                {
                    regex_syntax::parse(regex.inner())
                        .map_err(|_| format!("`{}` is not a valid regex", regex.inner()))?;
                }
            }
            Expr::Comprehension(it) => {
                (self.uses.loops, sees_absence) = (true, true);
                self.walk(&mut it.iter_range.expr, true)?;
                it.iter_range.expr = Expr::Unspecified;
                self.locals.extend([&it.iter_var, &it.accu_var].into_iter().chain(&it.iter_var2).cloned());
            }
            Expr::Struct(it) => return Err(format!("there is no type `{}`", it.type_name)),
            Expr::List(_) | Expr::Map(_) | Expr::Literal(_) | Expr::Unspecified => {}
        }
        parts(expression).into_iter().try_for_each(|part| self.walk(&mut part.expr, sees_absence))?;
        self.locals.truncate(outer);
        Ok(())
    }
}
