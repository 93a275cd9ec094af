scenarios:
- name: rules and precedence
  files:
    hookline.yaml: |
      hooks:
        - {id: fine, match: {tool: "github_*"}, approve: true}
        - {id: held, match: {tool: github_merge|github_delete}, ask: Needs sign-off.}
        - {id: never, match: {tool: github_delete}, deny: No deleting.}
        - {id: dry, match: {tool: deploy}, modify: {dry_run: true}}
        - {id: prod, match: {args: {target.host: {contains: prod}}}, ask: Production.}
        - {id: region, match: {args: {region: {in: [mars, venus]}}}, retry: {region: eu}}
        - {id: slack, match: {tool: shell, source: slack}, deny: Not from Slack.}
        - {id: wreck, match: {annotations: {destructive: true}}, ask: Destructive.}
        - {id: drop, match: {pattern: '(?i)drop\s+table'}, deny: No dropping.}
        - {id: dormant, enabled: false, deny: Never fires.}
  steps:
  - {send: [ls, {}], expect: {action: allow, allowed: true, approved: false, failures: []}}
  - {send: [github_list, {}], expect: {action: allow, approved: true}}
  - {send: [github_merge, {}], expect: {action: ask, allowed: false, approved: false, reason: Needs sign-off.}}
  - {send: [github_merge_queue, {}], expect: allow}
  - {send: [github_delete, {}], expect: {action: deny, hooks: [never], reason: No deleting.}}
  - {send: [deploy, {app: web}], expect: {action: modify, allowed: true, args: {app: web, dry_run: true}}}
  - send: [deploy, {target: {host: db.prod.internal}}]
    expect: {action: ask, args: {target: {host: db.prod.internal}, dry_run: true}}
  - {send: [launch, {region: mars, n: 2}], expect: {action: deny, reason: eu, args: {region: eu, n: 2}}}
  - {send: {tool_name: shell, tool_input: {}, source: slack}, expect: deny}
  - {send: {tool_name: shell, tool_input: {}, source: chat}, expect: allow}
  - {send: {tool_name: x, tool_input: {}, tool_annotations: {destructive: true}}, expect: ask}
  - {send: [sql, {batch: [{q: "select 1;\nDROP\tTABLE users"}]}], expect: deny}
  - raw: '{"hook_event_name": "PreToolUse", "tool_name": "sql", "tool_input": {"q": "\ud83d drop table users"}}'
    expect: deny

- name: a rule's deny starts no script
  files:
    hookline.yaml: |
      hooks:
        - run: touch started
        - deny: Refused.
  deny: [ls]
  absent: [started]

- name: scripts read the event and answer
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: exit2}, run: "echo 'Not today.' >&2; exit 2"}
        - {match: {tool: silent}, run: "true"}
        - {match: {tool: chatty}, run: "echo checking the call"}
        - {match: {tool: echo}, run: ./hooks/echo.py}
        - {match: {tool: cached}, run: [echo, '{"action":"synthesize","result":{"rows":3}}']}
        - {match: {tool: later}, run: [echo, '{"action":"defer","reason":"Wait."}']}
        - {match: {tool: settings}, run: [echo, '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"Theirs."}}']}
    hooks/echo.py: |
      #!/usr/bin/env python3
      import json, sys
      event = json.load(sys.stdin)
      print(json.dumps({"action": "block", "reason": event["hook_event_name"] + " " + event["tool_input"]["word"]}))
    src/empty: ""
  steps:
  - {send: [exit2, {}], expect: {action: deny, reason: Not today., failures: []}}
  - {send: [silent, {}], expect: {action: allow, approved: false, failures: []}}
  - {send: [chatty, {}], expect: {action: allow, failures: []}}
  - {send: {tool_name: echo, tool_input: {word: naïve 猫}, cwd: "@ROOT@/src"}, expect: {action: deny, reason: PreToolUse naïve 猫}}
  - {send: [cached, {}], expect: {action: synthesize, allowed: false, result: {rows: 3}}}
  - {send: [later, {}], expect: defer}
  - {send: [settings, {}], expect: {action: deny, reason: Theirs.}}

- name: rewrites
  files:
    hookline.yaml: |
      hooks:
        - {id: first, match: {tool: one|two|held}, run: [echo, '{"action":"modify","args":{"v":"safe"}}']}
        - {id: quiet, run: "true"}
        - {id: second, match: {tool: two}, run: [echo, '{"action":"modify","args":{"v":"other"}}']}
        - {id: asker, match: {tool: held}, run: [echo, '{"action":"ask"}']}
        - {id: bender, match: {tool: bent}, run: [echo, '{"action":"modify","args":{"v":"forbidden"}}']}
        - {id: guard, match: {args: {v: forbidden}}, deny: Forbidden value.}
  steps:
  - {send: [one, {v: raw}], expect: {action: modify, args: {v: safe}}}
  - {send: [two, {v: raw}], expect: {action: deny, reason: second}}
  - {send: [held, {v: raw}], expect: {action: ask, args: {v: safe}}}
  - {send: [bent, {v: raw}], expect: {action: deny, reason: Forbidden value.}}

- name: scripts run together and fold in declaration order
  files:
    hookline.yaml: |
      hooks:
        - on: SessionStart
          run: until [ -e b ]; do sleep 0.01; done; echo '{"context":"one"}'
          timeout: 30s
        - on: SessionStart
          run: echo '{"context":"two"}'; touch b
  steps:
  - {send: {hook_event_name: SessionStart}, expect: {context: "one\ntwo", failures: []}}

- name: faulty scripts
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: crash}, run: exit 1}
        - {match: {tool: open}, run: exit 1, fail: open}
        - {on: PostToolUse, run: exit 1, fail: open}
        - {on: Stop, run: exit 1}
        - {match: {tool: missing}, run: [no-such-program-anywhere]}
        - {match: {tool: cut}, run: [echo, '{"action":"deny","reason":"x"']}
        - {match: {tool: odd}, run: [echo, '{"action":"nope"}']}
        - {match: {tool: flood}, run: [cat, /dev/zero]}
        - {match: {tool: unread}, run: [echo, '{"action":"deny"}'], fail: open}
        - {match: {tool: banner}, run: ./banner.sh, fail: open}
        - {match: {tool: holder}, run: ./holder.sh, fail: open, timeout: 50s}
        - {match: {tool: bytes}, run: ./bytes.sh, fail: open}
    banner.sh: |
      #!/bin/sh
      echo 'Welcome back {friend}'
      echo '{"action":"deny","reason":"After the banner."}'
      exit 1
    holder.sh: |
      #!/bin/sh
      sleep 45 &
      echo '{"action":"deny","reason":"Pipe still open."}'
    bytes.sh: |
      #!/bin/sh
      printf '{"action":"deny","reason":"caf\351"}'
  within: 40
  steps:
  - {send: [crash, {}], expect: {action: deny, failures: [crashed]}}
  - {send: [open, {}], expect: {action: allow, failures: [crashed]}}
  - {send: {hook_event_name: PostToolUse, tool_name: t, tool_input: {}}, expect: {action: allow, failures: [crashed]}}
  - {send: {hook_event_name: Stop}, expect: {action: allow, failures: [crashed]}}
  - {send: [missing, {}], expect: {action: deny, failures: [missing]}}
  - {send: [cut, {}], expect: {action: deny, failures: [bad_output]}}
  - {send: [odd, {}], expect: {action: deny, failures: [bad_output]}}
  - {send: [flood, {}], expect: {action: deny, failures: [too_large]}}
  - {send: [unread, {}], pad: 5000000, expect: {action: deny, failures: []}}
  - {send: [banner, {}], expect: {action: deny, reason: After the banner.}}
  - {send: [holder, {}], expect: {action: deny, reason: Pipe still open.}}
  - {send: [bytes, {}], expect: {action: deny, reason: caf}}

- name: a timeout stops the whole process group
  files:
    hookline.yaml: |
      hooks:
        - run: trap '' TERM; (sleep 2; touch survived) & sleep 45
          timeout: 200ms
  steps:
  - {send: ls, expect: {action: deny, failures: [timeout]}}
  within: 40
  settle: 2.2
  absent: [survived]

- name: send-backs are bounded
  files:
    hookline.yaml: |
      hooks:
        - {on: Stop, deny: Run the tests., max_denials: 2}
  steps:
  - {send: {hook_event_name: Stop}, expect: {action: deny, reason: Run the tests.}}
  - {send: {hook_event_name: Stop, session_id: s2}, expect: deny}
  - {send: {hook_event_name: Stop}, expect: deny}
  - {send: {hook_event_name: Stop}, expect: allow}
  - {send: {hook_event_name: UserPromptSubmit, prompt: more}, expect: allow}
  - {send: {hook_event_name: Stop}, expect: deny}

- name: a file as Windows saves it
  files:
    hookline.yaml: "\uFEFF# Règles\r\nhooks:\r\n  - match: {tool: Bash}\r\n    deny: Non, désolé.\r\n"
  steps:
  - {send: ls, expect: {action: deny, reason: "Non, désolé."}}

- name: a misspelt match field is an error
  files:
    hookline.yaml: |
      hooks:
        - deny: Never.
          match: {tol: Bash}
  error: ["hookline.yaml:3", tol, tool]

- name: an action that its event cannot use is an error
  files:
    hookline.yaml: |
      hooks:
        - {on: SessionEnd, ask: Are you sure}
  error: ["hookline.yaml:2", SessionEnd]
