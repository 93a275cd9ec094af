# Denies reading credential files, holds calls that carry a credential, and masks credentials in results.
hooks:
  - id: secrets/files
    match:
      access: contents
      path:
        - .env
        - .env.*
        - .envrc
        - .dev.vars
        - "!.env*.{example,sample,template,dist,defaults,schema,md,d.ts}"
        - "!.env/**" # a virtual environment of that name
        - "!node_modules/**"
        - "!site-packages/**"
        - id_rsa
        - id_dsa
        - id_ecdsa
        - id_ed25519
        - ~/.ssh/
        - "!~/.ssh/*.pub"
        - "!~/.ssh/config"
        - "!~/.ssh/known_hosts"
        - ~/.aws/
        - "!~/.aws/config"
        - ~/.azure/
        - ~/.gnupg/
        - ~/.password-store/
        - ~/.netrc
        - ~/.pgpass
        - ~/.my.cnf
        - ~/.git-credentials
        - ~/.npmrc
        - ~/.pypirc
        - ~/.vault-token
        - ~/.kube/config
        - ~/.docker/config.json
        - ~/.cargo/credentials.toml
        - ~/.gem/credentials
        - ~/.terraform.d/credentials.tfrc.json
        - ~/.config/gcloud/
        - ~/.config/gh/hosts.yml
        - ~/.config/rclone/rclone.conf
        - ~/.claude/.credentials.json
        - ~/.codex/auth.json
        - ~/.gemini/oauth_creds.json
        - ~/Library/Keychains/
        - ~/_netrc
        - ~/AppData/Roaming/gcloud/
        - ~/AppData/Roaming/GitHub CLI/hosts.yml
        - ~/AppData/Roaming/postgresql/pgpass.conf
        - ~/AppData/Roaming/rclone/rclone.conf
        - ~/AppData/Roaming/terraform.d/credentials.tfrc.json
        - /etc/shadow
    deny: >-
      This file holds secrets. Ask the user for what you need from it. You may check that it exists, create it with
      `cp -n`, or hand it to a program with an option such as `--env-file`.

  # `secrets/files` lets a file be created, listed and handed to a program. These uses of that would do harm.
  - id: secrets/login-files
    match: { path: [~/.ssh/authorized_keys, ~/.ssh/rc], access: write, command: cp }
    deny: This file decides who may log in. Ask the user to change it.

  - id: secrets/permissions
    match:
      command: [chmod, chown, chgrp, "!chmod {400,600,700,0400,0600,0700,go-rwx} * *"]
      path: [.env, .env.local, .env.production, "!.env/**", ~/.ssh/, "!~/.ssh/*.pub", "!~/.ssh/config", ~/.aws/, ~/.netrc, ~/.pgpass]
    deny: This could let other users read a file of secrets. Use `chmod 600`, or `chmod 700` for a folder.

  - id: secrets/print-environment
    match:
      command:
        - docker compose {config,convert}
        - "!docker compose config {-q,--quiet,--services}"
        - "{docker run,docker exec,dotenv} {env,printenv}"
        - "{env,printenv,node -e,node -p,dotenv -p}"
      path: [.env, .env.*, "!.env*.{example,sample,template,dist}"]
    deny: This could print what the environment file holds. Ask the user for what you need from it.

  - id: secrets/in-call
    match: { secret: true }
    ask: This call holds what looks like a credential. Refer to it through an environment variable instead.

  - id: secrets/redact
    on: [PostToolUse, PostToolUseFailure]
    redact: true

examples:
  deny:
    - npx dotenv -e .env -- printenv
    - cat .env
    - cd api && grep KEY ../.env.local
    - cat .envrc
    - source .env
    - echo A=1 > .env
    - cp .env.example .env
    - cp -n .env /tmp/copy
    - rm .env
    - chmod 777 ~/.ssh/id_rsa
    - ls .env | xargs cat
    - ls > .env
    - cat ~/.npmrc
    - cat ~/.kube/config
    - base64 < ~/.ssh/id_ed25519
    - tar czf keys.tgz ~/.aws
    - cp -n key.pub ~/.ssh/authorized_keys
    - docker compose --env-file .env config
    - docker run --env-file .env alpine env
    - node --env-file=.env -p process.env
  allow:
    - docker compose --env-file .env config -q
    - npx dotenv -e .env -- npm test
    - git status --ignored .env
    - mkdir -p ~/.ssh && ssh-add ~/.ssh/id_ed25519
    - test -f .env && echo present
    - ls -la .env ~/.ssh
    - chmod 600 .env
    - cp -n .env.example .env
    - git rm --cached .env
    - docker compose --env-file .env up -d
    - node --env-file=.env server.js
    - ssh -i ~/.ssh/id_ed25519 build.example.com uptime
    - cat .env.example ~/.ssh/id_rsa.pub
    - echo .env >> .gitignore
    - source .env/bin/activate
    - rm -rf node_modules
