//! What the server has said of its tools.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub(super) struct Tool {
    pub(super) annotations: Value,
    pub(super) output_schema: Value,
}

impl Tool {
    /// A tool that the server does not list.
    pub(super) fn unlisted() -> Self {
        Self { annotations: with_defaults(&Value::Null), ..Self::default() }
    }
}

/// As MCP has it, a tool that does not say otherwise may destroy data and reach outside.
fn with_defaults(declared: &Value) -> Value {
    let mut hints = declared.as_object().cloned().unwrap_or_default();
    let writes = declared["readOnlyHint"] != true;
    for (name, usual) in [("readOnlyHint", false), ("destructiveHint", writes), ("openWorldHint", true)] {
        hints.insert(name.into(), declared[name].as_bool().unwrap_or(usual).into());
    }
    hints.into()
}

#[derive(Default)]
pub(super) struct Catalog(HashMap<String, Tool>);

impl Catalog {
    /// Takes in one page of `tools/list`.
    pub(super) fn learn(&mut self, page: &Value) {
        for tool in page["tools"].as_array().into_iter().flatten() {
            let known =
                Tool { annotations: with_defaults(&tool["annotations"]), output_schema: tool["outputSchema"].clone() };
            self.0.extend(tool["name"].as_str().map(|name| (name.to_owned(), known)));
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<Tool> {
        self.0.get(name).cloned()
    }

    pub(super) fn forget(&mut self) {
        self.0.clear();
    }
}
