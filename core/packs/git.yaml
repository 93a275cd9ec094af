# Holds what discards work or rewrites shared history.
hooks:
  - id: git/reset-hard
    match: { command: git reset --hard }
    ask: This discards uncommitted work. Run `git stash` first, or use `git reset --keep`.
  - id: git/stash-drop
    match: { command: [git stash drop, git stash clear] }
    ask: This discards stashed work. Leave the stash where it is.

examples:
  ask: [git reset --hard, git stash drop]
  allow: [git reset --soft HEAD~1, git stash list]
