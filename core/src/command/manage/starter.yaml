# hookline reads this file before and after each of an agent's tool calls. Edit it freely.
#   hookline check --shell 'cat .env'    see what it decides, and why
#   hookline lint                        find hooks that cannot fire
hooks:
  # A path rule covers every tool and shell spelling, but not a mere mention. "!" exempts.
  - id: secret-files
    match:
      path:
        - .env
        - .env.*
        - "!.env*.{example,sample,template,dist,schema,d.ts}"
        - "!.env/**" # a virtual environment of that name
        - id_{rsa,ecdsa,ed25519}
        - ~/.ssh/
        - "!~/.ssh/{*.pub,config,known_hosts}"
        - ~/.aws/
        - "!~/.aws/config"
        - ~/.{netrc,pgpass,git-credentials}
    deny: This file holds secrets. Ask the user for what you need from it.

  # A command rule holds for any order or spelling of the flags, and behind sudo, xargs or bash -c.
  - id: destructive-rm
    match:
      command: [rm -r /, rm -r ~, rm -r /etc, rm -r /usr, rm -r /home, rm -r /Users]
    deny: This would delete the system or a home folder.

  # `ask` holds the call until a person approves it.
  - id: delete-repository
    match: { command: rm -r, path: [./.git/HEAD, ./.git/objects], access: write }
    ask: This would delete the project's history.

  - id: destructive-git
    match:
      command:
        - git push --force
        - git push --mirror
        - git reset --hard
        - git clean --force
        - "!git clean --dry-run"
        - git checkout .
        - git checkout --force
        - git restore .
        - "!git restore --staged"
        - git switch --force
        - git stash clear
    ask: This can discard work for good.

  - id: restore-worktree
    match: { command: git restore --staged --worktree . }
    ask: This can discard work for good.

  - id: credentials
    match: { secret: true }
    ask: This call holds what looks like a credential. Prefer an environment variable.

  # In a project, hooks other than deny and ask wait for `hookline trust` on each machine.
  - id: redact-results
    on: [PostToolUse, PostToolUseFailure]
    redact: true
