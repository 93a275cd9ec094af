//! Comparison and arithmetic for values that come from JSON.
//!
//! JSON has one kind of number, where CEL would refuse `2 * 1.5`. And a tool may read `"5000"` as a number, where CEL
//! would call it unequal to 5000 without a doubt.

use std::cmp::Ordering;

use cel::common::ast::{Expr, operators};
use cel::{Context, ExecutionError, IdedExpr, ResolveResult, Value};

type Operator = fn(Value, Value) -> ResolveResult;

/// CEL's name for each, ours, and what it does.
const OPERATORS: [(&str, &str, Operator); 11] = [
    (operators::EQUALS, "@==", |a, b| equal(&a, &b).map(Value::Bool)),
    (operators::NOT_EQUALS, "@!=", |a, b| equal(&a, &b).map(|equal| Value::Bool(!equal))),
    (operators::IN, "@among", |a, b| is_among(&a, &b).map(Value::Bool)),
    (operators::LESS, "@<", |a, b| ordered(&a, &b, Ordering::is_lt)),
    (operators::LESS_EQUALS, "@<=", |a, b| ordered(&a, &b, Ordering::is_le)),
    (operators::GREATER, "@>", |a, b| ordered(&a, &b, Ordering::is_gt)),
    (operators::GREATER_EQUALS, "@>=", |a, b| ordered(&a, &b, Ordering::is_ge)),
    (operators::ADD, "@+", |a, b| alike(a, b, |a, b| a + b)),
    (operators::SUBSTRACT, "@-", |a, b| alike(a, b, |a, b| a - b)),
    (operators::MULTIPLY, "@*", |a, b| alike(a, b, |a, b| a * b)),
    (operators::DIVIDE, "@/", |a, b| float(a) / float(b)),
];

fn float(value: Value) -> Value {
    match value {
        Value::Int(number) => Value::Float(number as f64),
        Value::UInt(number) => Value::Float(number as f64),
        other => other,
    }
}

fn alike(a: Value, b: Value, operate: Operator) -> ResolveResult {
    if matches!(a, Value::Float(_)) || matches!(b, Value::Float(_)) {
        operate(float(a), float(b))
    } else {
        operate(a, b)
    }
}

fn incomparable(a: &Value, b: &Value) -> ExecutionError {
    ExecutionError::function_error("compare", format!("{} cannot be compared with {}", a.type_of(), b.type_of()))
}

fn ordered(a: &Value, b: &Value, holds: fn(Ordering) -> bool) -> ResolveResult {
    let order = a.partial_cmp(b).filter(|_| *a != Value::Null);
    order.map(|order| Value::Bool(holds(order))).ok_or_else(|| incomparable(a, b))
}

fn equal(a: &Value, b: &Value) -> Result<bool, ExecutionError> {
    let may_be_read_as = |text: &Value, other: &Value| match (text, other) {
        (Value::String(text), Value::Int(_) | Value::UInt(_) | Value::Float(_)) => {
            text.trim().parse().is_ok_and(|number| Value::Float(number) == *other)
        }
        (Value::String(_) | Value::Int(_), Value::Bool(_)) => true,
        _ => false,
    };
    if may_be_read_as(a, b) || may_be_read_as(b, a) { Err(incomparable(a, b)) } else { Ok(a == b) }
}

/// One sure match settles it, even if another item cannot be compared.
fn is_among(value: &Value, collection: &Value) -> Result<bool, ExecutionError> {
    let answers: Vec<_> = match collection {
        Value::List(items) => items.iter().map(|item| equal(value, item)).collect(),
        Value::Map(fields) => fields.map.keys().map(|key| equal(value, &key.into())).collect(),
        other => {
            let why = format!("`in` takes a list or a map, not {}; for text, use `contains`", other.type_of());
            return Err(ExecutionError::function_error("in", why));
        }
    };
    if answers.iter().any(|answer| matches!(answer, Ok(true))) {
        return Ok(true);
    }
    answers.into_iter().find(Result::is_err).unwrap_or(Ok(false))
}

pub(super) fn declare(context: &mut Context<'_, '_>) {
    for (_, name, operate) in OPERATORS {
        // The names are ours alone, so none can be taken.
        let _ = context.add_function(name, operate);
    }
}

/// Has the expression use these in place of CEL's own.
pub(super) fn adopt(tree: &mut IdedExpr) {
    if let Expr::Call(call) = &mut tree.expr
        && let Some((_, ours, _)) = OPERATORS.iter().find(|(theirs, ..)| *theirs == call.func_name)
    {
        // A loop builds its list with `+`, which CEL does in place.
        let builds_list =
            call.args.first().is_some_and(|it| matches!(&it.expr, Expr::Ident(name) if name.starts_with('@')));
        if !builds_list {
            call.func_name = (*ours).into();
        }
    }
    super::check::parts(&mut tree.expr).into_iter().for_each(adopt);
}
