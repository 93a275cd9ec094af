//! The policy files that are built in.

use crate::policy::diagnostic::suggestion;

#[derive(Clone, Copy)]
pub(crate) struct Pack {
    pub(crate) name: &'static str,
    /// A summary in a comment, the rules, and last its `examples`.
    text: &'static str,
}

macro_rules! packs {
    ($($name:literal)*) => {
        [$(Pack { name: $name, text: include_str!(concat!("../../../packs/", $name, ".yaml")) }),*]
    };
}

impl Pack {
    pub(crate) const ALL: &[Self] =
        &packs!["secrets" "files" "git" "shell" "cloud" "containers" "database" "publish" "read-only"];

    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let unknown =
            || format!("there is no pack `{name}`{}", suggestion(name, Self::ALL.iter().map(|pack| pack.name)));
        Self::ALL.iter().find(|pack| pack.name == name).copied().ok_or_else(unknown)
    }

    /// The file without its examples, which every start would otherwise have to parse.
    pub(crate) fn rules(self) -> &'static str {
        self.text.split_once("\nexamples:").map_or(self.text, |(rules, _)| rules)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn summary(self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}
