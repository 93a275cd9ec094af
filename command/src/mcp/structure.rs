//! A tool's `structuredContent`. Clients throw away a success whose structure does not fit the tool's output schema.

use serde_json::{Value, json};

use super::proxy::log;

/// The field of `structuredContent` that carries the hooks' context.
const CONTEXT_FIELD: &str = "hookline_context";
const MISFIT: &str = "This result is marked as an error only because a hook has changed or supplied it, \
    and it does not fit the tool's output schema. Do not repeat the call for that reason.";

/// The Python client reads a schema by the draft that it names, and the Node client by draft 7, in which formats count.
/// A schema that cannot be compiled rules nothing out.
fn fits(schema: &Value, value: &Value) -> bool {
    if schema.is_null() {
        return value.is_object();
    }
    let validators = [jsonschema::validator_for(schema), jsonschema::draft7::new(schema)];
    validators.iter().flatten().all(|validator| validator.is_valid(value))
}

/// A value as structured content. Servers wrap a plain value in an object with one field, which the schema names.
pub(super) fn of(schema: &Value, value: Value) -> Option<Value> {
    let fields = schema["properties"].as_object().filter(|fields| fields.len() == 1);
    let wrapper = fields.and_then(|fields| fields.keys().next()).filter(|name| value.get(name).is_none());
    let wrapped = wrapper.map(|name| json!({name: value}));
    wrapped.into_iter().chain([value]).find(|candidate| fits(schema, candidate))
}

/// Makes a hook's result acceptable to clients. If it cannot fit, it becomes an error with the same text.
pub(super) fn conform(schema: &Value, result: &mut Value, text: &str) {
    if schema.is_null() || result["isError"] == true {
        return;
    }
    match result.get("structuredContent") {
        Some(structure) if fits(schema, structure) => {}
        None if let Some(structure) = of(schema, text.into()) => result["structuredContent"] = structure,
        _ => mark_as_misfit(result, text),
    }
}

fn mark_as_misfit(result: &mut Value, text: &str) {
    let Some(fields) = result.as_object_mut() else { return };
    let in_text = serde_json::from_str::<Value>(text).ok();
    let structure = fields.shift_remove("structuredContent").filter(|it| in_text.as_ref() != Some(it));
    let texts = structure.map(|it| it.to_string()).into_iter().chain([MISFIT.into()]);
    if let Value::Array(content) = fields.entry("content").or_insert(json!([])) {
        content.extend(texts.map(|text| json!({"type": "text", "text": text})));
    }
    fields.insert("isError".into(), true.into());
}

/// Some clients show the model only the structure, so the context goes there too if the schema allows.
pub(super) fn add_context(schema: &Value, result: &mut Value, context: &[String]) {
    let Some(structure) = result.get_mut("structuredContent").filter(|it| !it.is_null()) else { return };
    let mut extended = structure.clone();
    let is_added = extended.as_object_mut().map(|fields| fields.insert(CONTEXT_FIELD.into(), json!(context))).is_some();
    if is_added && fits(schema, &extended) {
        *structure = extended;
    } else {
        log("a tool's output schema has no room for a hook's context, so it is only in the result's `content`");
    }
}
