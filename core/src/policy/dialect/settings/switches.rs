//! The settings that turn hooks off, restrict them or give them variables. A narrower scope never has a say over
//! a wider one's hooks.

use std::collections::BTreeMap;

use crate::matching::wildcard::Wildcard;
use crate::policy::document::Node;
use crate::policy::hook::Scope;

/// Settings files of one dialect, from the widest scope on.
type Files<'f> = &'f [(Scope, &'f Node)];

/// What holds for one file's hooks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Switches {
    /// The setting that turns them off.
    pub(super) off: Option<&'static str>,
    /// Whether `permissions.allow` counts for nothing here.
    pub(super) bars_approvals: bool,
    /// The `env` of this scope, and of the wider ones.
    pub(super) own_environment: BTreeMap<String, String>,
    wider_environment: BTreeMap<String, String>,
    urls: Option<Vec<String>>,
    variables: Option<Vec<String>>,
}

impl Switches {
    pub(crate) fn of(scope: Scope, files: Files<'_>) -> Self {
        let up_to = |last: Scope| &files[..files.partition_point(|(scope, _)| *scope <= last)];
        let (managed, binding) = (up_to(Scope::Managed), up_to(scope));
        let (wider, own) = binding.split_at(binding.partition_point(|(wider, _)| *wider < scope));
        let locks = |key| scope > Scope::Managed && last_flag(managed, key) == Some(true);
        let is_disabled = last_flag(managed, "disableAllHooks").or(last_flag(binding, "disableAllHooks"));
        let off = if is_disabled == Some(true) {
            Some("disableAllHooks")
        } else {
            locks("allowManagedHooksOnly").then_some("allowManagedHooksOnly")
        };
        Self {
            off,
            bars_approvals: locks("allowManagedPermissionRulesOnly"),
            own_environment: environment(own),
            wider_environment: environment(wider),
            urls: widest_list(binding, "allowedHttpHookUrls"),
            variables: widest_list(binding, "httpHookAllowedEnvVars"),
        }
    }

    /// Of two variables with one name, the later stands.
    pub(super) fn environment(&self) -> Vec<(String, String)> {
        self.wider_environment.clone().into_iter().chain(self.own_environment.clone()).collect()
    }

    pub(super) fn allows_url(&self, url: &str) -> bool {
        self.urls.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| covers_url(pattern, url)))
    }

    pub(super) fn allows_variable(&self, name: &String) -> bool {
        self.variables.as_ref().is_none_or(|names| names.contains(name))
    }
}

fn last_flag(files: Files<'_>, key: &str) -> Option<bool> {
    files.iter().rev().find_map(|(_, file)| file.get(key).flag())
}

/// Lists add up within the widest scope that has one.
fn widest_list(files: Files<'_>, key: &str) -> Option<Vec<String>> {
    let (widest, _) = files.iter().find(|(_, file)| file.has(key))?;
    let items = files.iter().filter(|(scope, _)| scope == widest).flat_map(|(_, file)| file.get(key).items());
    Some(items.filter_map(Node::text).map(String::from).collect())
}

fn environment(files: Files<'_>) -> BTreeMap<String, String> {
    let entries = files.iter().flat_map(|(_, file)| file.get("env").entries());
    entries.filter_map(|entry| Some((entry.key.to_string(), entry.value.read::<&str>().ok()?.into()))).collect()
}

/// A URL's scheme and host, and the rest.
fn split_origin(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |at| at + 3);
    url.split_at(url[host..].find(['/', '?', '#', '\\']).map_or(url.len(), |end| host + end))
}

/// A star in the host stays in the host: `https://*.example.com/*` must not cover `https://other/.example.com/`.
fn covers_url(pattern: &str, url: &str) -> bool {
    let ((origins, paths), (origin, path)) = (split_origin(pattern), split_origin(url));
    let has_hidden_host = origin.contains('@') && !origins.contains('@') && origins != "*";
    let covers_origin = Wildcard::stars(&origins.to_lowercase()).matches(&origin.to_lowercase()) && !has_hidden_host;
    let covers_path = match paths {
        "" => origins.ends_with('*') || matches!(path, "" | "/"),
        _ => Wildcard::stars(paths).matches(if path.is_empty() { "/" } else { path }),
    };
    covers_origin && covers_path
}
