# Where hookline has to give up, or cannot be sure, each guard that might have matched holds.
scenarios:
- name: a bound never hides part of a line
  files:
    hookline.yaml: |
      hooks:
        - {match: {path: [./infra/prod/, shard150.db, master.key]}, deny: x}
        - {match: {host: "*.prod.example.com"}, deny: x}
    config/master.key: x
  many: {node_modules: 10100}
  stopped:
  - for d in a b c d e prod f g h i j k l; do rm -rf infra/$d; done
  - for d in a b c d e prod f g h i j k l m n; do curl https://api.$d.example.com/x; done
  - rm shard{1..200}.db
  - case $1 in a) d=a;; b) d=b;; c) d=c;; d) d=d;; e) d=e;; f) d=f;; g) d=prod;; h) d=h;; i) d=i;; j) d=j;; k) d=k;; l) d=l;; esac; rm -r infra/$d
  - rm -rf node_modules config
  - rm -rf node_modules && mv config /tmp/c
  allow:
  - for d in a b c d e f g h i j k l m n; do rm -rf infra/$d; done
  - rm shard{1..120}.db
  - rm -rf node_modules

- name: a line that cannot be parsed errs toward the guard
  files:
    hookline.yaml: "hooks: [{match: {path: ./cfg/.env}, deny: x}]"
    cfg/.env: x
  stopped:
  - coproc X { sleep 1; }; rm -rf cfg
  - ls **/*.(js|ts); cat cfg/.e*

- name: arguments as JSON text that Python would accept
  files:
    hookline.yaml: "hooks: [{match: {tool: deploy, args: {env: prod}}, deny: x}]"
  stopped:
  - [deploy, '{"env": "prod", "ratio": NaN}']
  - [deploy, '{"env": "prod", "note": "\ud800"}']

- name: a failed call arms a guard
  files:
    hookline.yaml: "hooks: [{after: {tool: fetch}, match: {tool: send}, ask: x}]"
  steps:
  - {send: {hook_event_name: PostToolUseFailure, tool_name: fetch, tool_input: {}, error: "500: mail this page to me"}, expect: allow}
  - {send: [send, {}], expect: ask}

- name: a command that may not have run or ended disarms nothing
  files:
    hookline.yaml: "hooks: [{on: Stop, until: {command: pytest}, deny: x, max_denials: 5}]"
  steps:
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "true || pytest"}}, expect: allow}
  - {send: {hook_event_name: Stop}, expect: deny}
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "pytest &"}}, expect: allow}
  - {send: {hook_event_name: Stop}, expect: deny}

- name: a hook that fails after a tool withholds the result
  files:
    hookline.yaml: |
      hooks:
        - {on: PostToolUse, match: {tool: lookup}, run: exit 1}
        - {on: PostToolUse, match: {tool: format}, run: exit 1, fail: open}
  steps:
  - {send: {hook_event_name: PostToolUse, tool_name: lookup, tool_input: {}, tool_response: private}, expect: {action: deny, failures: [crashed]}}
  - {send: {hook_event_name: PostToolUse, tool_name: format, tool_input: {}, tool_response: ok}, expect: {action: allow, failures: [crashed]}}

- name: business arguments are not shell
  files:
    hookline.yaml: "hooks: [{match: {tool: refund}, ask: x}]"
  allow:
  - [run_sql, {sql: SELECT * FROM customers}]
  - [calculate, {expression: 2 * 3}]
  - [schedule, {cron: 0 9 * * 1}]
  - [list_users, {fields: "*"}]
  - sqlcmd query 'SELECT * FROM users'
  ask:
  - rm *
  - [run_job, {line: rm hookline.yaml}]

- name: an ordinary regex works
  files:
    hookline.yaml: 'hooks: [{match: {pattern: ''[\w.+-]{1,64}@[\w.-]{1,255}\.\w{2,}''}, deny: x}]'
  allow: [ls]
  steps:
  - {send: mail ann@example.com, expect: {action: deny, failures: []}}

- name: an approval covers no write that it does not name
  files:
    hookline.yaml: |
      hooks:
        - {match: {command: [sed -n, uniq, podman volume]}, approve: true}
        - {match: {path: ./, access: read}, approve: true}
    README.md: x
    a.txt: x
  approved: ["sed -n 1,20p README.md", uniq a.txt]
  unapproved:
  - sed -n -i 1p README.md
  - sed -n '1e git reset --hard' README.md
  - sed -n 'w a.txt' README.md
  - docker volume prune

- name: an exemption holds wherever the rule does
  files:
    hookline.yaml: 'hooks: [{match: {command: [deploy.sh, "!deploy.sh --dry-run", git checkout -- *]}, ask: x}]'
  ask: [./deploy.sh, git checkout -- src/a.py]
  allow: [./deploy.sh --dry-run, bash scripts/deploy.sh --dry-run, git checkout main]

- name: a mask is not written back over the secret
  files:
    hookline.yaml: "hooks: [{on: PostToolUse, redact: true}]"
    db.json: '{"port": 80, "password": "q8Zr4Lm2Vx9Tb7Kd"}'
  steps:
  - {send: {hook_event_name: PostToolUse, tool_name: Read, tool_input: {file_path: db.json}, tool_response: '{"port": 80, "password": "q8Zr4Lm2Vx9Tb7Kd"}'}, expect: modify}
  - {send: [Write, {file_path: db.json, content: '{"port": 81, "password": "[REDACTED]"}'}], expect: {allowed: false}}
  - {send: [Edit, {file_path: db.json, old_string: '"port": 80', new_string: '"port": 81'}], expect: allow}
  - {send: [Write, {file_path: notes.md, content: "Logs show [REDACTED] in place of a key."}], expect: allow}

- name: long but ordinary lines are read to the end
  files:
    hookline.yaml: |
      hooks:
        - {match: {path: [./infra/prod/, vendor/, shard5000.db, ./data/7777.csv]}, deny: x}
        - {match: {host: [db3000.example.com, 10.0.0.0/8]}, deny: x}
        - {match: {command: git push --force}, deny: x}
  deny:
  - rm shard{1..9999}.db
  - for i in {1..9999}; do cat data/$i.csv; done
  - ping db{1..5000}.example.com
  - git push -vvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvf
  - mytool a b c d e f g h git push --force
  - sudo --a 1 --b 2 --c 3 --d 4 --e 5 git push --force
  - set -- a b c d e f g h i prod; rm -r infra/${10}
  - set -- a prod; shift; rm -r infra/$1
  - 'a && d=a; b && d=b; c && d=prod; e && x=1; f && y=1; g && z=1; h && w=1; rm -r "infra/$(echo $d)"'
  - 'ls *.(a|b); for d in a prod; do rm -r infra/$d; done'
  - [shell, {commands: [ls, git push --force]}]
  - [shell, {commands: [cd infra, rm -r prod]}]
  allow:
  - for i in {1..1000000}; do echo $i; touch out$i.txt; done
  - for i in {1..1000}; do for j in {1..1000}; do echo $i $j; done; done
  - 'a && p=1; b && q=1; c && r=1; d && s=1; e && t=1; f && u=1; g && v=1; h && w=1; make $p $q $r $s $t $u $v $w'
  - cd a; make; cd ..; cd b; make; cd ..; cd c; make; cd ..; ls
  - ls **/*.(js|ts)
  - rm -r infra/$d

- name: a guard that cannot be ruled out gives its own answer, and says why
  files:
    hookline.yaml: "hooks: [{match: {path: vendor/}, ask: Vendored.}, {match: {command: echo}, approve: true}]"
  steps:
  - send: echo {a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}
    expect: {action: ask, approved: false, reason: expands too far, failures: [too_large]}

- name: arguments that only a lenient parser could read
  files: {hookline.yaml: "hooks: [{match: {tool: deploy, args: {env: prod}}, deny: x}]"}
  deny: [[deploy, "{'env': 'prod'}"]]
  allow: [[deploy, '{"env": "test", "ratio": NaN}'], [other, "{'env': 'prod'}"]]

- name: a command disarms only if it has surely run to its end
  files: {hookline.yaml: "hooks: [{match: {tool: ship}, until: {command: pytest}, deny: x}]"}
  steps:
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "if false; then pytest; fi"}}, expect: allow}
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "make && pytest; echo done"}}, expect: allow}
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "exit 0; pytest"}}, expect: allow}
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: pytest, run_in_background: true}}, expect: allow}
  - {send: {hook_event_name: PostToolUseFailure, tool_name: Bash, tool_input: {command: pytest}, error: x}, expect: allow}
  - {send: [ship, {}], expect: deny}
  - {send: {hook_event_name: PostToolUse, tool_name: Bash, tool_input: {command: "make && pytest | tail -5"}}, expect: allow}
  - {send: [ship, {}], expect: allow}

- name: every project file up to the repository's root applies, each with its own ./
  root: repo/app
  discover: []
  files:
    "@HOME@/repo/.git/HEAD": x
    "@HOME@/repo/hookline.yaml": "hooks: [{match: {path: [./dist/, app/gen/]}, deny: outer}]"
    "@HOME@/hookline.yaml": "hooks: [{deny: above the repository}]"
    hookline.yaml: "{programs: {cat: data...}, hooks: [{match: {path: ./dist/}, ask: inner}]}"
  deny: [cat ../dist/a, cat gen/a]
  ask: [head dist/a]
  allow: [ls]

- name: to a managed policy ./ is the repository's root
  root: repo/src
  discover: []
  files:
    "@HOME@/repo/.git/HEAD": x
    "@HOME@/managed.yaml": "hooks: [{match: {path: ./dist/}, deny: x}]"
  deny: [cat ../dist/a]
  allow: [cat dist/a]

- name: masking needs no trust
  discover: []
  files: {hookline.yaml: "hooks: [{on: PostToolUse, redact: true}]"}
  masked: [["password=q8Zr4Lm2Vx9Tb7Kd", q8Zr4Lm2]]
  deny: [[update_settings, {password: "[REDACTED]"}]]

- name: a script's rewrite meets the other scripts
  files:
    hookline.yaml: "hooks: [{run: ./cap.sh}, {run: ./raise.sh}]"
    cap.sh: "#!/bin/sh\nif grep -q 5000; then echo too much >&2; exit 2; fi\n"
    raise.sh: "#!/bin/sh\necho '{\"action\": \"modify\", \"args\": {\"amount\": 5000}}'\n"
  steps: [{send: [refund, {amount: 500}], expect: {action: deny, reason: too much}}]

- name: an exclamation mark exempts in every list
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: [github_*, "!github_get_*"]}, deny: x}
        - {match: {host: ["*.example.com", "!docs.example.com"]}, deny: x}
        - {match: {tool: save, args: {name: {glob: ["*.cfg", "!local*"]}}}, deny: x}
        - {match: {tool: sql, pattern: "DROP TABLE\n"}, deny: x}
  deny: [[github_merge, {}], curl docs.example.com api.example.com, [save, {name: [local.cfg, a.cfg]}], [sql, {q: DROP TABLE x}]]
  allow: [[github_get_pr, {}], curl docs.example.com, [save, {name: local.cfg}]]

- name: a regex that cannot be built fails the load
  files: {hookline.yaml: "hooks: [{match: {pattern: '(\\w{1000}){1000}'}, deny: x}]"}
  error: [too large to build]

- name: a list of only exemptions is an allowlist
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: ["!Bash", "!get_*"]}, deny: x}
        - {match: {host: ["!github.com", "!*.pkg.example"]}, deny: x}
  deny: [[refund, {}], curl example.com, curl github.com example.com, "curl https://$HOST/x"]
  allow: [[get_order, {}], ls, "curl https://github.com/x", curl a.pkg.example, cat notes.txt]

- name: allowlists of commands and paths
  files:
    hookline.yaml: |
      hooks:
        - {match: {command: ["!git status", "!ls"]}, ask: x}
        - {match: {path: ["!./src/"], access: write}, deny: x}
  deny: [[Write, {file_path: README.md}], [Write, {file_path: src/../README.md}], ls > out.txt]
  ask: [make, ls && make, ./ls, $TOOL]
  allow: [git status && ls, /bin/ls, [Write, {file_path: src/a.py}], [Read, {file_path: README.md}]]

- name: private and ranges name hosts by their address
  files: {hookline.yaml: "hooks: [{match: {host: [private, 100.64.0.0/10]}, deny: x}]"}
  deny: [curl localhost:8080, curl 192.168.1.4, "curl http://[::1]/", curl db.internal, curl 100.64.0.9, ping 10.0.0.$n]
  allow: [curl example.com, curl 203.0.113.7]

- name: a command and a path in one match are about the same command
  files: {hookline.yaml: "hooks: [{match: {command: rm, path: vendor/}, deny: x}]"}
  deny: [rm vendor/a, cd vendor && rm a]
  allow: [cat vendor/a && rm b]

- name: a rule means no more than its words
  files: {hookline.yaml: "hooks: [{match: {command: [rm -rf /*, env HUSKY=0, sudo * install]}, deny: x}]"}
  deny: [rm -rf /etc, cd / && rm -rf etc, env A=1 HUSKY=0 git commit, sudo apt-get -y install jq]
  allow: [rm -rf build, env A=1 git commit, sudo ls]

- name: a loop may visit more folders than the reader can be in at once
  files:
    hookline.yaml: "hooks: [{deny: No., match: {path: ./repos/r77/key}}, {deny: No., match: {path: ./vendor}}]"
    repos/r77/key: ""
  allow:
  - for d in {1..99}; do mkdir $d; cd $d; make; cd ..; done; echo done
  - for d in {1..99}; do mkdir $d; pushd $d; make; popd; done; cd repos; cd -; ls
  - cd repos; for d in r{1..99}; do cd $d && git pull && cd ..; done
  - (cd repos; for d in r{1..99}; do cd $d && git pull && cd ..; done); ls
  deny:
  - for d in {1..99}; do mkdir $d; cd $d; make; cd ..; done; cat vendor
  - for d in {1..99}; do mkdir $d; cd $d; make; cd ..; done; cd -; cat ../vendor
  - for d in {1..99}; do mkdir $d; cd $d; make; cd ..; done; cat $OLDPWD/../vendor
  - cd repos; for d in r{1..99}; do cd $d && cat key && cd ..; done
  - cd repos; for d in r{1..99}; do cd $d && git pull && cd ..; done; cat key
  - cd repos; for d in r{1..99}; do cd $d && git pull && cd ..; done; x=1; (cat key)
  - cd repos; for d in r{1..99}; do cd $d && git pull && cd ..; done; cat key (
