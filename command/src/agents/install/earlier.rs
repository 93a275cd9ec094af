//! What the entries in an agent's settings already say. A second `install` keeps all that it is not told to change.

use std::path::{Path, PathBuf};

use clap::Parser;
use hookline::internal::agents::Agent;

use super::{json, script};
use crate::failure::Failure;
use crate::policy::PolicyArgs;

/// A line that runs `hookline hook`.
#[derive(Parser)]
struct Line {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    hook: crate::agents::hook::Args,
}

/// The options that an installed line is made from.
pub(super) struct Choices {
    pub(super) policy: PolicyArgs,
    pub(super) timeout: Option<u32>,
    pub(super) program: Option<PathBuf>,
}

/// The line's program and options. The agent runs it in `folder`.
fn parse(line: &str, agent: Agent, folder: &Path) -> Option<Choices> {
    let for_powershell = line.strip_prefix("& ").map(|line| line.replace("''", r"'\''"));
    let mut words = shlex::split(for_powershell.as_deref().unwrap_or(line))?;
    words.truncate(words.iter().position(|word| word == "||" || word == ";").unwrap_or(words.len()));
    let at = words.windows(2).position(|pair| pair == ["hook", agent.name()])?;
    // An absolute path is written anew, since the program may have moved.
    let program = words.first().filter(|word| at == 1 && !word.contains('/')).map(PathBuf::from);
    let Line { mut policy, hook } = Line::try_parse_from(&words[at..]).ok()?;
    for path in policy.config.iter_mut().chain(&mut policy.root) {
        let text = path.to_string_lossy();
        let (first, rest) = text.split_once('/').unwrap_or((&text, "."));
        *path = match first.trim_matches(['$', '{', '}']) {
            "~" | "HOME" if first != "HOME" => etcetera::home_dir().ok()?.join(rest),
            name if first.starts_with('$') && name.ends_with("_PROJECT_DIR") => folder.join(rest),
            _ => folder.join(&*path),
        };
    }
    Some(Choices { policy, timeout: hook.timeout, program })
}

impl Choices {
    /// Fills in what was not given from the entries in `settings`. Returns the options that this has added.
    pub(super) fn keep_earlier(
        &mut self,
        agent: Agent,
        settings: &Path,
        folder: &Path,
    ) -> Result<Vec<&'static str>, Failure> {
        let lines = if agent == Agent::GitAgent { script::lines(settings) } else { json::lines(settings, agent) };
        let (given, mut kept) = (self.policy.clone(), Vec::new());
        for line in lines {
            let Some(Self { policy, timeout, program }) = parse(&line, agent, folder) else {
                if given.config.is_empty() && (line.contains(" --config") || line.contains(" -c ")) {
                    let mend = "name its policy with --config, or run `hookline uninstall` first";
                    return Err(Failure::Refused(format!("the entry `{line}` cannot be read; {mend}")));
                }
                continue;
            };
            let own = &mut self.policy;
            add_new(&mut own.config, policy.config.into_iter().filter(|_| given.config.is_empty()));
            add_new(&mut own.dialect, policy.dialect.into_iter().filter(|_| given.dialect.is_empty()));
            own.first_sight |= policy.first_sight;
            own.root = own.root.take().or(policy.root);
            own.store = own.store.take().or(policy.store);
            self.timeout = self.timeout.or(timeout);
            self.program = self.program.take().or(program);
        }
        kept.extend((self.policy.config != given.config).then_some("--config"));
        kept.extend((self.policy.dialect != given.dialect).then_some("--dialect"));
        kept.extend((self.policy.first_sight != given.first_sight).then_some("--first-sight"));
        kept.extend((self.policy.store != given.store).then_some("--store"));
        Ok(kept)
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
