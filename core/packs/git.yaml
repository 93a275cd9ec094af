# Holds git commands that discard work or rewrite shared history.
hooks:
  - id: git/force-push
    match: { command: ["git push {--force,--mirror}", "!git push --dry-run", "!* --help"] }
    ask: This overwrites history that others may have. Use `--force-with-lease`, or push a new branch.

  - id: git/delete-remote
    match: { command: ["git push {--delete,--prune}", "!git push --dry-run", "!* --help"] }
    ask: This deletes a branch or a tag for everyone. Leave it unless the user asked for that.

  - id: git/reset
    match: { command: ["git reset {--hard,--merge}", git read-tree --reset -u, "!* --help"] }
    ask: This discards uncommitted changes. Run `git stash` first, or use `git reset --keep`.

  - id: git/clean
    match: { command: [git clean --force, "!git clean --dry-run", "!* --help"] }
    ask: This deletes untracked files for good. See them with `git clean -n`, and remove the ones that you made by name.

  - id: git/discard-changes
    match:
      command:
        # A checkout of files counts as having `--`. A last `*` is optional, so this needs one path.
        - git checkout {-- * *,.,--force}
        - git {restore,switch --force,checkout-index -f}
        - "!git restore --staged"
        - "!git {checkout,restore} {--ours,--theirs}"
        - "!* --help"
    ask: This discards uncommitted changes to files. Use `git stash push -- PATH`, or undo your own edits by editing.

  - id: git/restore-worktree
    match: { command: git restore --staged --worktree }
    ask: This discards uncommitted changes to files. Leave out `--worktree` to only unstage them.

  - id: git/stash-drop
    match: { command: ["git stash {drop,clear}", "!* --help"] }
    ask: This deletes stashed work. Leave the stash, or use `git stash pop`, which drops it only once it is applied.

  - id: git/delete-branch
    match: { command: [git branch -D, git update-ref -d, "!* --help"] }
    ask: This deletes a branch even if it is not merged. Use `git branch -d`, which checks first.

  - id: git/remove-worktree
    match: { command: ["git {worktree remove,submodule deinit} --force", "!* --help"] }
    ask: This deletes a checkout with its uncommitted changes. Leave out `--force`, so that git checks first.

  - id: git/rewrite-history
    match: { command: ["git {filter-branch,filter-repo,lfs migrate import}", "{git-filter-repo,bfg}", "!* {--help,--dry-run,--analyze}"] }
    ask: This rewrites every commit. Do it in a fresh clone, once the user has agreed.

  - id: git/expire
    match:
      command: ["git reflog {expire,delete}", "git gc --prune={now,all}", git prune, "!* {--help,--dry-run,-n}"]
    ask: This removes the means of recovering lost commits. Plain `git gc` keeps them.

  - id: git/other-systems
    match: { command: ["hg {revert,purge,strip,update -C,update --clean}", svn revert, "!* {--help,--dry-run,--print}"] }
    ask: This discards uncommitted changes or commits. Shelve them, or save a diff first.

examples:
  ask:
    - hg update -C
    - svn revert -R .
    - git push -f
    - git push origin +main
    - git push origin --delete main
    - git push origin :topic
    - git -C api reset --hard HEAD~1
    - git reset --ha
    - git clean -fdx
    - git checkout .
    - git checkout -- src/app.js
    - git checkout HEAD~2 src
    - git checkout '*.js'
    - git config alias.undo 'reset --hard' && git undo
    - git -c alias.x='!git clean -f' x
    - git clean --fo
    - git restore src/
    - git restore -SW .
    - git stash drop
    - git branch -D topic
    - git worktree remove -f ../topic
    - git filter-branch --tree-filter 'rm a' HEAD
    - git reflog expire --expire=now --all
    - git -c alias.n=reset n --hard
  allow:
    - hg log -k revert
    - hg update default
    - git checkout main
    - git checkout v1.2.0
    - git checkout fix/parser.js
    - git -c alias.s=status s
    - git checkout -b topic origin/main
    - git checkout --theirs -- package-lock.json
    - git restore --staged src/
    - git switch -Cfixup
    - git branch -d topic
    - git push --force-with-lease
    - git push -n --force
    - git clean -n
    - git stash pop
    - git stash drop --help
    - git reset --soft HEAD~1
    - git remote prune origin
    - git commit -m 'explain git reset --hard'
