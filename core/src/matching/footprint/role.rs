//! What a program does with a word, or a tool with an argument. Both tables speak in these terms.

use crate::policy::diagnostic::suggestion;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Access: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        const BOTH = Self::READ.bits() | Self::WRITE.bits();
        /// If the path is a folder, everything in it goes too.
        const SWEEP = 1 << 2;
        /// The file is run.
        const RUN = 1 << 3;
        /// What the file holds is neither shown nor changed. In a rule: such touches do not count.
        const DISCREET = 1 << 4;
        /// In a tool's role: it prints lines from the files beneath the path.
        const SEARCH = 1 << 5;
    }
}

impl Access {
    /// Whether a rule for this access is about such a touch.
    pub(crate) fn concerns(self, touch: Self) -> bool {
        let is_removal = touch.contains(Self::SWEEP) && !touch.contains(Self::READ);
        (self & touch).intersects(Self::BOTH)
            && !(self & touch).contains(Self::DISCREET)
            && (is_removal || !self.contains(Self::SWEEP))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Only printed, searched for or stored.
    Data,
    Path(Access),
    /// Where the other operands are copied or moved to.
    Target,
    /// The folder that the rest of the call works in.
    Folder,
    /// A file that is run. The words after it are its own.
    Script,
    Shell,
    PowerShell,
    /// PowerShell, as base64 of UTF-16.
    EncodedPowerShell,
    /// A line for `cmd.exe`.
    Cmd,
    Sql,
    /// A name that is left out of a folder.
    Skipped,
    /// Source in another language: its string literals count.
    Code,
    /// An `awk` program, which is code only if it can reach beyond its input.
    Awk,
    /// A `sed` script.
    Sed,
    Patch,
    /// The start of a wrapped command.
    Command,
    /// A wrapped command that ends at `;` or `+`.
    Exec,
    /// A name to look for, which counts once something is done with what is found.
    Name,
    /// The text that stands for each input in a wrapped command.
    Placeholder,
    Host,
    /// A host, or only the name of a remote, an image or a package.
    Address,
    /// `host:path`, a URL or a local path.
    Remote(Access),
    /// Data, unless `@` marks a file to send.
    Upload,
    /// Prose whose URLs are fetched.
    Urls,
    /// A setting that can change what is run.
    Config,
    /// Nothing is known: it counts as a path, and as shell.
    Any,
}

const ROLES: &[(&str, Role)] = &[
    ("powershell", Role::PowerShell),
    ("encoded", Role::EncodedPowerShell),
    ("cmd", Role::Cmd),
    ("sql", Role::Sql),
    ("skip", Role::Skipped),
    ("search", Role::Path(Access::READ.union(Access::SEARCH))),
    ("sed", Role::Sed),
    ("awk", Role::Awk),
    ("load", Role::Path(Access::READ.union(Access::DISCREET))),
    ("address", Role::Address),
    ("data", Role::Data),
    ("read", Role::Path(Access::READ)),
    ("write", Role::Path(Access::WRITE)),
    ("path", Role::Path(Access::BOTH)),
    ("remove", Role::Path(Access::WRITE.union(Access::SWEEP))),
    ("move", Role::Path(Access::BOTH.union(Access::SWEEP))),
    ("target", Role::Target),
    ("folder", Role::Folder),
    ("script", Role::Script),
    ("shell", Role::Shell),
    ("code", Role::Code),
    ("patch", Role::Patch),
    ("command", Role::Command),
    ("exec", Role::Exec),
    ("name", Role::Name),
    ("placeholder", Role::Placeholder),
    ("host", Role::Host),
    ("remote", Role::Remote(Access::BOTH)),
    ("source", Role::Remote(Access::READ)),
    ("upload", Role::Upload),
    ("urls", Role::Urls),
    ("config", Role::Config),
    ("any", Role::Any),
];

impl Role {
    /// Whether it is a line for some shell.
    pub(super) fn is_line(self) -> bool {
        matches!(self, Self::Shell | Self::PowerShell | Self::Cmd)
    }

    /// Whether it is run with all the user's rights.
    pub(super) fn is_code(self) -> bool {
        self.is_line() || matches!(self, Self::Code | Self::EncodedPowerShell)
    }

    pub(super) fn named(name: &str) -> Result<Self, String> {
        let known = ROLES.iter().find(|(known, _)| *known == name).map(|(_, role)| *role);
        known.ok_or_else(|| format!("unknown role `{name}`{}", suggestion(name, ROLES.iter().map(|(name, _)| *name))))
    }
}
