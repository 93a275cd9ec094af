//! A tool call's arguments, each read in the role that the table of tools gives it.

use compact_str::CompactString;
use serde_json::{Map, Value};

use super::Gap;
use super::reader::{Arg, Reader};
use super::role::{Access, Role};
use super::shell::World;
use super::tools::{Roles, Tools};
use crate::event::{Event, EventKind};
use crate::text::{json, shell_quote};

struct Tool<'t> {
    roles: Roles<'t>,
    /// The role of a string that the table says nothing of.
    fallback: Role,
    /// What the tool does to the paths that it is given.
    access: Access,
    /// The shells that may be the one that runs its lines.
    shells: &'static [Role],
}

impl Reader<'_> {
    pub(super) fn arguments(&mut self, event: &Event, tools: &Tools, world: World) {
        if let (EventKind::FileChanged, Some(path)) = (event.kind, event.text("file_path")) {
            self.text(Role::Path(Access::WRITE), path, world);
        }
        let roles = tools.roles(&event.tool_name, event.args["command"].as_str());
        let fallback = roles.of_tool().unwrap_or(Role::Any);
        let access = match fallback {
            Role::Path(access) => access - Access::SEARCH,
            _ if event.is_read_only() => Access::READ,
            _ => Access::BOTH,
        };
        if matches!(fallback, Role::Path(access) if access.contains(Access::SEARCH)) {
            let path = ["path", "dir_path", "directory"].into_iter().find_map(|field| event.args[field].as_str());
            self.note_search(&self.at_home(path.unwrap_or(".")), world);
        }
        let shells: &[Role] = match event.tool_name.as_str() {
            name if name.eq_ignore_ascii_case("powershell") => &[Role::PowerShell],
            name if cfg!(windows) && !name.eq_ignore_ascii_case("bash") => &[Role::PowerShell, Role::Shell],
            _ => &[Role::Shell],
        };
        self.unknown_access = access;
        // The tool returns while such a command is still running.
        self.route.is_skippable = ["run_in_background", "is_background", "background", "detach"]
            .into_iter()
            .any(|field| event.args[field] == true)
            || event.args["mode"] == "async";
        self.value(&event.args, fallback, &Tool { roles, fallback, access, shells }, world);
    }

    fn value(&mut self, value: &Value, role: Role, tool: &Tool<'_>, world: World) {
        match value {
            Value::String(text) if role == Role::Shell && tool.shells != [Role::Shell] => {
                tool.shells.iter().for_each(|shell| self.text(*shell, text, world));
            }
            Value::String(text) => {
                let inner = (role != Role::Data).then(|| self.json_in(text)).flatten();
                inner.iter().for_each(|inner| self.value(inner, role, tool, world));
                if inner.is_none() || role != Role::Any {
                    self.text(role, text, world);
                }
            }
            Value::Array(items) => {
                if let Some(words) = argv(items).filter(|_| matches!(role, Role::Shell | Role::Any)) {
                    // A list of words is a command. A list that starts with a whole line is a list of lines.
                    let is_lines = words.first().is_some_and(|first| first.text.contains(char::is_whitespace));
                    if role == Role::Shell && !is_lines {
                        return self.argv(words, world);
                    }
                    if !is_lines && self.programs.lookup(&words[0].text).1.is_some() {
                        self.guessing(|reader| reader.argv(words, world));
                    }
                }
                items.iter().for_each(|item| self.value(item, role, tool, world));
            }
            Value::Object(fields) => self.object(fields, role, tool, world),
            _ => {}
        }
    }

    /// Shell lines that a tool may run each in a new shell, or all in one.
    fn lines(&mut self, list: &Value, tool: &Tool<'_>, world: World) {
        let items = list.as_array().map_or(&[][..], Vec::as_slice);
        items.iter().for_each(|item| self.value(item, Role::Shell, tool, world));
        let lines: Vec<_> = items.iter().filter_map(Value::as_str).collect();
        if lines.len() > 1 {
            self.guessing(|reader| {
                reader.text(Role::Shell, &lines.join("\n"), world);
                argv(items).into_iter().for_each(|words| reader.argv(words, world));
            });
        }
    }

    /// Models send lists as JSON in a string, and servers decode them. Its escapes double at each level, which bounds them.
    fn json_in(&mut self, text: &str) -> Option<Value> {
        let (value, was_cut) = json::embedded(text)?;
        if was_cut {
            self.give_up(Gap::Json);
        }
        Some(value)
    }

    fn object(&mut self, fields: &Map<String, Value>, outer: Role, tool: &Tool<'_>, mut world: World) {
        let role_of = |key: &str| match tool.roles.of_field(key) {
            _ if tool.fallback == Role::Data => Role::Data,
            Some(Role::Path(Access::BOTH)) => Role::Path(tool.access),
            Some(role) => role,
            None if outer == Role::Data => Role::Data,
            None => tool.fallback,
        };
        let named = fields.iter().filter_map(|(key, value)| Some((key, value.as_str()?)));
        if let Some((_, folder)) = named.clone().find(|(key, _)| fields.len() > 1 && role_of(key) == Role::Folder) {
            self.text(Role::Folder, folder, world);
            world = self.enter(world, &self.at_home(folder));
        }
        // `{command: "git", args: ["push"]}` is one command.
        let rest = ["args", "arguments"].into_iter().find_map(|key| Some((key, as_words(fields.get(key)?)?)));
        let joined = rest.and_then(|(rest_key, words)| {
            let (key, program) = named.clone().find(|(key, _)| role_of(key) == Role::Shell)?;
            self.text(Role::Shell, &format!("{program} {words}"), world);
            Some([key.as_str(), rest_key])
        });
        if ["env", "environment"]
            .iter()
            .any(|key| fields.get(*key).is_some_and(|it| json::any_string(it, &mut |_| true)))
        {
            self.doubt();
        }
        for (key, value) in fields.iter().filter(|(key, _)| !joined.is_some_and(|keys| keys.contains(&key.as_str()))) {
            // A map from file names to their contents.
            if outer != Role::Data && key.contains(['/', '.', '\\']) {
                self.text(Role::Path(tool.access), key, world);
            }
            match role_of(key) {
                Role::Folder if fields.len() > 1 && value.is_string() => {}
                Role::Shell if key == "commands" && value.is_array() => self.lines(value, tool, world),
                role => self.value(value, role, tool, world),
            }
        }
    }
}

/// The words of a list, which may hold a list of its own, as in `["git", ["push"]]`.
fn argv(items: &[Value]) -> Option<Vec<Arg>> {
    let word = |item: &Value| (item.is_string() || item.is_number()).then(|| CompactString::from(json::display(item)));
    let (first, rest) = items.split_first()?;
    let rest = rest.iter().flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
    [first].into_iter().chain(rest).map(|item| word(item).map(Arg::from)).collect()
}

/// A program's arguments as shell text.
fn as_words(arguments: &Value) -> Option<String> {
    let quoted = |words: Vec<Arg>| words.iter().map(|word| shell_quote(&word.text)).collect::<Vec<_>>().join(" ");
    arguments.as_str().map(String::from).or_else(|| argv(arguments.as_array()?).map(quoted))
}
