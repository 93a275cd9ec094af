//! Permission rules, such as `Bash(git push *)` and `Read(./.env)`, in `permissions` and in a handler's `if`.

use super::matcher::TOOLS;
use super::{path_rule, shell_rule};
use crate::event::EventKind;
use crate::matching::footprint::Access;
use crate::matching::matcher::{Condition, FieldTest, HostRule, Name, Pattern, Reach, Test};
use crate::matching::wildcard::Wildcard;
use crate::policy::diagnostic::{Severity, suggestion};
use crate::policy::dialect::Compiler;
use crate::policy::dialect::mistakes::near_miss;
use crate::policy::document::{Checked, Node, Problem};
use crate::policy::hook::{Effect, Hook};

pub(super) const LISTS: [&str; 3] = ["deny", "ask", "allow"];
const READERS: [&str; 4] = ["Read", "Grep", "Glob", "LS"];
const EDITORS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
/// The subagent that runs when a call names none.
const DEFAULT_SUBAGENT: &str = "general-purpose";

/// What a rule is for, which decides how far it reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Refuse,
    Approve,
    Filter,
}

pub(super) fn compile(permissions: &Node, compiler: &mut Compiler<'_>) {
    if !permissions.is_map() && !permissions.items().is_empty() {
        let message = "`permissions` is a map, such as {\"deny\": [\"Bash(rm *)\"]}";
        compiler.report(Severity::Error, permissions.problem("bad-type", message));
    }
    for entry in permissions.entries().iter().filter(|entry| entry.value.is_list()) {
        if !LISTS.contains(&entry.key.as_str()) && entry.key != "additionalDirectories" {
            let message = format!("`{}` is ignored{}", entry.key, suggestion(&entry.key, LISTS.into_iter()));
            compiler.warn(&entry.value, "unknown-field", message);
        }
    }
    if compiler.switches.bars_approvals && permissions.has("allow") {
        let message = "`allowManagedPermissionRulesOnly` turns these allow rules off";
        compiler.report(Severity::Note, permissions.get("allow").problem("switched-off", message));
    }
    for list in LISTS {
        let nodes = permissions.get(list).items();
        let negations: Vec<_> = nodes.iter().map(|node| negation(node).filter(|_| list != "allow")).collect();
        for (at, node) in nodes.iter().enumerate().filter(|(at, _)| negations[*at].is_none()) {
            let compiled = compiler.attempt(|compiler| hook(node, list, &negations[at..], compiler));
            compiler.hooks.extend(compiled);
        }
        if let Some(first) = nodes.first().filter(|_| negations[0].is_some()) {
            compiler.warn(first, "bad-permission", "a `!` rule exempts paths from the rules before it; move it down");
        }
    }
}

/// A rule such as `Read(!sample.env)`, without its `!`.
fn negation(node: &Node) -> Option<Rule<'_>> {
    let rule = Rule::parse(node.text()?.trim(), Purpose::Refuse).ok().filter(Rule::is_on_files)?;
    Some(Rule { specifier: rule.specifier.strip_prefix('!')?.into(), ..rule })
}

/// `later` has the `!` rules that follow this one in its list.
fn hook(node: &Node, list: &str, later: &[Option<Rule<'_>>], compiler: &mut Compiler<'_>) -> Checked<Hook> {
    let not_text = |_| node.problem("bad-type", format!("`{list}` is a list of texts, such as [\"Bash(rm *)\"]"));
    let rule = node.read::<&str>().map_err(not_text)?;
    let parts = split(rule);
    if parts.len() > 1 && parts.iter().all(|part| Rule::parse(part, Purpose::Refuse).is_ok()) {
        return Err(node.problem("bad-permission", format!("`{rule}` is several rules in one; list each on its own")));
    }
    let (purpose, effect) = match list {
        "deny" => (Purpose::Refuse, Effect::Deny(format!("The permission rule {rule} denies this."))),
        "ask" => (Purpose::Refuse, Effect::Ask(format!("The permission rule {rule} asks first."))),
        _ => (Purpose::Approve, Effect::Approve),
    };
    let conditions = conditions(node, rule, purpose, later, compiler)?;
    Ok(Hook {
        // A call that cannot be read in full may be the one that the rule refuses.
        fails_closed: purpose == Purpose::Refuse,
        enabled: purpose != Purpose::Approve || !compiler.switches.bars_approvals,
        ..compiler.hook(node, vec![EventKind::PreToolUse, EventKind::PermissionRequest], conditions, effect)
    })
}

/// The rules in an `if`, which people join although the agent reads only one.
pub(super) fn split(text: &str) -> Vec<String> {
    const JOINTS: [&str; 8] = [") or ", ") OR ", ") || ", ")||", ") | ", ")|", "), ", "),"];
    let marked = JOINTS.iter().fold(text.to_owned(), |text, joint| text.replace(joint, ")\0"));
    let is_name_list = !text.contains('(');
    let rules: Vec<_> = marked.split(if is_name_list { '|' } else { '\0' }).map(|it| it.trim().to_owned()).collect();
    let is_rule = |rule: &String| rule.starts_with(char::is_uppercase) || rule.starts_with("mcp__");
    if rules.iter().all(is_rule) { rules } else { vec![text.into()] }
}

/// `Tool`, or `Tool(specifier)`.
struct Rule<'t> {
    tool: &'t str,
    specifier: String,
    purpose: Purpose,
}

/// The conditions of a handler's `if`.
pub(super) fn filter(node: &Node, text: &str, compiler: &mut Compiler<'_>) -> Checked<Vec<Condition>> {
    conditions(node, text, Purpose::Filter, &[], compiler)
}

fn conditions(
    node: &Node,
    text: &str,
    purpose: Purpose,
    later: &[Option<Rule<'_>>],
    compiler: &mut Compiler<'_>,
) -> Checked<Vec<Condition>> {
    let bad = |why: String| node.problem("bad-permission", format!("`{text}` {why}"));
    let rule = Rule::parse(text.trim(), purpose).map_err(bad)?;
    let conditions = compile_rule(&rule, node, later, compiler, bad)?;
    if let Some(flaw) = rule.flaw() {
        compiler.warn(node, "bad-permission", flaw);
    }
    Ok(conditions)
}

fn compile_rule(
    rule: &Rule<'_>,
    node: &Node,
    later: &[Option<Rule<'_>>],
    compiler: &mut Compiler<'_>,
    bad: impl Fn(String) -> Problem + Copy,
) -> Checked<Vec<Condition>> {
    let (mut conditions, approves) = (vec![rule.tools().map_err(bad)?], rule.purpose == Purpose::Approve);
    match (rule.tool, rule.parameter()) {
        // `/` covers every path on Unix, and `*` those on a drive.
        (tool, _) if rule.is_bare() && approves && EDITORS.contains(&tool) => {
            conditions.push(path_rule::unprotected(node, &["/".into(), "*".into()], compiler)?);
        }
        _ if rule.is_bare() => {}
        ("WebFetch", Some(("domain", host))) => conditions.extend(on_domain(host, approves).map_err(bad)?),
        ("Agent" | "Task", _) => conditions.push(rule.on_subagent().map_err(bad)?),
        ("Skill", _) => conditions.extend(rule.on_skill()),
        (_, Some((name, value))) if !approves => conditions.push(field(name, [value])),
        ("Bash" | "PowerShell" | "Monitor", _) => {
            let line = rule.without_prefix_mark(" *");
            let compile = if rule.tool == "PowerShell" { shell_rule::powershell } else { shell_rule::bash };
            conditions.push(compile(&line, rule.purpose, compiler).map_err(bad)?);
            // The agent checks the files that `tee` writes as it does a redirection's.
            if approves && line.starts_with("tee ") && line.contains('*') {
                conditions.push(path_rule::unprotected(node, &["./".into()], compiler)?);
            }
        }
        ("SlashCommand", _) => {
            let line = rule.without_prefix_mark("*");
            conditions.push(field("command", [&line, line.strip_suffix(" *").unwrap_or(&line)]));
        }
        (tool, _) if rule.is_on_files() || tool == "Cd" => return rule.on_path(node, conditions, later, compiler),
        ("WebFetch", _) => return Err(bad("can never match; write `WebFetch(domain:example.com)`".into())),
        (tool, _) => {
            let fix = near_miss(tool, &TOOLS).map(|meant| format!("`{meant}({})`", rule.specifier));
            let fix = fix.unwrap_or_else(|| format!("`{tool}` or `{tool}(argument:value)`"));
            return Err(bad(format!("can never match; write {fix}")));
        }
    }
    Ok(conditions)
}

fn named(tools: &[&str]) -> Condition {
    Condition::Field("tool_name", tools.iter().map(|name| Name::Wildcard(Wildcard::stars(name))).collect())
}

/// The argument fits one of these patterns.
fn field(path: &str, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Condition {
    let tests = patterns.into_iter().map(|pattern| Test::Glob(Wildcard::stars(pattern.as_ref())));
    Condition::Args(FieldTest { path: path.into(), tests: tests.collect() })
}

fn on_domain(host: &str, approves: bool) -> Result<Vec<Condition>, String> {
    let host = host.trim_end_matches('.').to_lowercase();
    let mut conditions = vec![Condition::Host(HostRule::of(vec![Wildcard::stars(&host)]))];
    // Any star but a leading `*.` stays within one label, or `example.*` would approve `example.other.test`.
    let (subdomains, rest) = host.strip_prefix("*.").map_or(("", host.as_str()), |rest| (r"(?:[\w-]+\.)+", rest));
    if approves && host != "*" && rest.contains('*') {
        let labels = regex_syntax::escape(rest).replace(r"\*", r"[\w-]*");
        let url = Pattern::new(&format!(r"(?i)^https?://{subdomains}{labels}\.?(?::[0-9]+)?(?:[/?#]|$)"))?;
        conditions.push(Condition::Args(FieldTest { path: "url".into(), tests: vec![Test::Regex(url)] }));
    }
    Ok(conditions)
}

impl<'t> Rule<'t> {
    fn parse(text: &'t str, purpose: Purpose) -> Result<Self, String> {
        let (tool, specifier) = match text.split_once('(') {
            Some((tool, rest)) => (tool, rest.strip_suffix(')').ok_or("lacks its closing parenthesis")?),
            None => (text, ""),
        };
        if tool.is_empty() || !tool.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c)) {
            return Err("is no rule; write `Tool` or `Tool(specifier)`".into());
        }
        // The agent escapes parentheses and backslashes in the rules that it saves.
        let unescaped = specifier.split(r"\\").map(|piece| piece.replace(r"\(", "(").replace(r"\)", ")"));
        Ok(Self { tool, specifier: unescaped.collect::<Vec<_>>().join(r"\"), purpose })
    }

    fn is_bare(&self) -> bool {
        matches!(self.specifier.as_str(), "" | "*")
    }

    fn is_on_files(&self) -> bool {
        READERS.contains(&self.tool) || EDITORS.contains(&self.tool)
    }

    fn tools(&self) -> Result<Condition, String> {
        let approves = self.purpose == Purpose::Approve;
        let mcp_name = self.tool.strip_prefix("mcp__");
        let server = mcp_name.and_then(|name| name.split_once("__")).map(|(server, _)| server);
        match self.tool {
            tool if approves && tool.contains('*') && server.is_none_or(|server| server.contains('*')) => {
                Err("is too broad to allow; name the tool, or one MCP server".into())
            }
            // `Monitor` can also open a socket, which allowing every command says nothing of.
            "Bash" if approves && self.is_bare() => Ok(named(&["Bash"])),
            "Bash" => Ok(named(&["Bash", "Monitor"])),
            "Edit" => Ok(named(&EDITORS)),
            "Agent" | "Task" => Ok(named(&["Agent", "Task"])),
            // The name may be a whole server's. One that holds `__` is, for the agent, only in a refusal.
            tool if mcp_name.is_some() && !tool.contains('*') && (server.is_none() || !approves) => {
                Ok(named(&[tool, &format!("{tool}__*")]))
            }
            tool => Ok(named(&[tool])),
        }
    }

    /// The specifier as `argument:value`. In a command, a drive or a URL, a colon is only text.
    fn parameter(&self) -> Option<(&str, &str)> {
        const OF_SHELLS: [&str; 4] = ["run_in_background", "timeout", "dangerouslyDisableSandbox", "description"];
        let (name, value) = self.specifier.split_once(':').map(|(name, value)| (name.trim(), value.trim()))?;
        let is_argument = match self.tool {
            // `Bash(timeout:*)` is about the program of that name.
            "Bash" | "PowerShell" | "Monitor" => OF_SHELLS.contains(&name) && self.specifier != "timeout:*",
            _ => name.len() > 1 && name.chars().all(|c| c.is_alphanumeric() || c == '_') && !value.starts_with("//"),
        };
        is_argument.then_some((name, value))
    }

    /// The specifier with a closing `:*` respelt as `ending`.
    fn without_prefix_mark(&self, ending: &str) -> String {
        let start = self.specifier.strip_suffix(":*");
        start.map_or_else(|| self.specifier.clone(), |start| format!("{}{ending}", start.trim_end()))
    }

    /// Why a rule that is valid matches nothing, or not what was meant.
    fn flaw(&self) -> Option<String> {
        let (is_shell, specifier) = (matches!(self.tool, "Bash" | "PowerShell"), &self.specifier);
        let host = specifier.strip_prefix("domain:").filter(|_| self.tool == "WebFetch");
        if let Some(meant) = near_miss(self.tool, &TOOLS) {
            Some(format!("no tool is called `{}`; did you mean `{meant}`?", self.tool))
        } else if host.is_some_and(|host| host.contains('/') || host.matches(':').count() == 1) {
            Some("`domain:` takes only a host; leave out any scheme, port and path".into())
        } else if is_shell && specifier.contains(":* ") {
            Some("`:*` stands for more words only at the end of a rule; elsewhere write ` *`".into())
        } else {
            let command = specifier.strip_prefix("command:").filter(|command| is_shell && *command != "*")?;
            Some(format!("a command needs no `command:` before it; write `{}({})`", self.tool, command.trim()))
        }
    }

    /// `kit:coder` may be a plugin's subagent, or an argument and its value.
    fn on_subagent(&self) -> Result<Condition, String> {
        let by_name = field("subagent_type", [&self.specifier]);
        if self.purpose == Purpose::Approve {
            return Ok(by_name);
        }
        let mut readings = vec![by_name];
        readings.extend(self.parameter().map(|(name, value)| field(name, [value])));
        if self.specifier == DEFAULT_SUBAGENT {
            readings.push(Condition::JsonPattern(Pattern::new(r#"^(?!.*"subagent_type": "[^"])"#)?));
        }
        Ok(Condition::AnyOf(readings))
    }

    /// `name`, `name *` or `name arguments`. A refusal also covers the name in a plugin or a subfolder.
    fn on_skill(&self) -> Vec<Condition> {
        let (line, approves) = (self.without_prefix_mark("*"), self.purpose == Purpose::Approve);
        let line = match self.parameter().filter(|_| !approves) {
            Some(("skill", name)) => name,
            Some(("args", value)) => return vec![field("args", [value])],
            _ => &line,
        };
        let (name, arguments) = line.trim_start_matches('/').split_once(' ').unwrap_or((line, "*"));
        let prefixes: &[&str] = if approves { &["", "/"] } else { &["", "/", "*:"] };
        let names = prefixes.iter().map(|prefix| format!("{prefix}{}", name.trim_start_matches('/')));
        let mut conditions = vec![field("skill", names)];
        if arguments != "*" {
            conditions.push(field("args", [arguments, arguments.strip_suffix(" *").unwrap_or(arguments)]));
        }
        conditions
    }

    /// `conditions` has the one on the rule's tools.
    fn on_path(
        &self,
        node: &Node,
        mut conditions: Vec<Condition>,
        later: &[Option<Rule<'_>>],
        compiler: &mut Compiler<'_>,
    ) -> Checked<Vec<Condition>> {
        let (reads, edits) = (READERS.contains(&self.tool), EDITORS.contains(&self.tool));
        let access = match self.purpose {
            Purpose::Refuse if edits => Access::WRITE,
            Purpose::Approve | Purpose::Filter if reads => Access::READ,
            _ => Access::BOTH,
        };
        match self.purpose {
            // A refusal holds for every tool. `Cd` is only about where a person may move the session.
            Purpose::Refuse if self.tool != "Cd" => conditions.clear(),
            Purpose::Approve if self.tool == "Read" => conditions = vec![named(&READERS)],
            _ => {}
        }
        let patterns = path_rule::patterns(node, &self.specifier, self.purpose, compiler);
        let applies = |it: &&Rule<'_>| it.tool == self.tool && path_rule::is_relative(&it.specifier);
        let negations: Vec<_> = later.iter().flatten().filter(applies).map(|it| it.specifier.clone()).collect();
        conditions.push(if self.purpose == Purpose::Approve && edits {
            path_rule::unprotected(node, &patterns, compiler)?
        } else if negations.is_empty() || !path_rule::is_relative(&self.specifier) {
            path_rule::condition(node, &patterns, Reach::AndBeneath, access, compiler)?
        } else {
            path_rule::with_negations(node, &patterns, &negations, access, compiler)?
        });
        Ok(conditions)
    }
}
