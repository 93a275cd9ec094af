//! What happens when two hooks have the same id.

use std::sync::Arc;

use foldhash::HashMap;

use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::hook::{Dialect, Gate, Hook, Scope};

fn is_clio(hook: &Hook) -> bool {
    // A hook on trial replaces nothing.
    hook.origin.dialect == Dialect::Clio && !hook.observes
}

/// Each later hook of an id gets a number, as in `hookline.yaml:1#2`.
pub(super) fn number_repeats(hooks: &mut [Hook]) {
    let mut uses: HashMap<Arc<str>, usize> = HashMap::default();
    for hook in hooks.iter_mut().filter(|hook| !is_clio(hook)) {
        let count = uses.entry(Arc::clone(&hook.id)).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            hook.id = format!("{}#{count}", hook.id).into();
        }
    }
}

/// In CLIO, a hook replaces any of its id from a lower scope or an earlier place. One that has to be trusted first
/// leaves a wider scope's hook in force until then.
pub(super) fn replace_in_clio(hooks: Vec<Hook>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Arc<Hook>> {
    let mut winners: HashMap<Arc<str>, (bool, usize)> = HashMap::default();
    for (at, hook) in hooks.iter().enumerate().filter(|(_, hook)| is_clio(hook)) {
        let best = winners.entry(Arc::clone(&hook.id)).or_default();
        *best = (hook.scope == Scope::Managed, at).max(*best);
    }
    let mut kept: Vec<Option<Arc<Hook>>> = vec![None; hooks.len()];
    // From the back, so that a hook can point to its replacement.
    for (at, mut hook) in hooks.into_iter().enumerate().rev() {
        if let Some((_, winner)) = winners.get(&hook.id).filter(|(_, winner)| is_clio(&hook) && *winner != at) {
            hook.yields_to = kept[*winner].clone().filter(|it| it.gate() != Gate::Open && it.scope > hook.scope);
            if hook.yields_to.is_none() {
                diagnostics.push(replaced(&hook));
                continue;
            }
        }
        kept[at] = Some(Arc::new(hook));
    }
    kept.into_iter().flatten().collect()
}

fn replaced(hook: &Hook) -> Diagnostic {
    let message = format!("hook `{}` is replaced by a later or higher one with the same id", hook.id);
    let file = hook.origin.file.as_ref().map(|file| file.display().to_string());
    Diagnostic { file, line: Some(hook.line), ..Diagnostic::new(Severity::Note, "replaced", message) }
}
