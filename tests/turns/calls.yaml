# A tool call that is not held: before it, and after it.

- name: parallel calls each follow their verdict
  streams: both
  policy:
    - &vendor { id: vendor, match: { path: vendor/ }, deny: Vendor is off limits. }
    - &redact { on: PostToolUse, redact: true }
    - { run: [sh, -c, "cat >/dev/null; echo 1 >> '$DIR/scripts'"] }
    - { match: { path: old }, modify: { path: new } }
    - { context: Noted before. }
    - { on: PostToolUse, context: Noted after. }
    - { on: PostToolUseFailure, context: Noted failure. }
  callbacks:
    - { on: PreToolUse, match: { path: cached }, answer: { action: synthesize, result: from the cache } }
  listen: [PostToolUse, PostToolUseFailure]
  steps:
    - prompt: Go.
      model:
        - [read: vendor/x, read: old, read: cached, read: secret, read: missing]
        - [read: vendor/y]
        - [read: vendor/z]
      expect:
        ran: [read new, read secret, read missing]
        scripts: 4
        events_in_any_order:
          - { event: PostToolUse, args: { path: new } }
          - { event: PostToolUse, args: { path: secret } }
          - { event: PostToolUseFailure, error: no such file }
        model_read:
          Vendor is off limits.: 3
          contents of new: 1
          from the cache: 1
          no such file: 1
          Noted before.: 3
          Noted after.: 2
          Noted failure.: 1
          "A hook changed these arguments before the call ran: path.": 1
        never_read: [$KEY]

- name: a rewrite must fit the schema and pass the rules
  policy: [*vendor]
  callbacks:
    - { on: PreToolUse, match: { path: number }, answer: { action: modify, args: { path: [5] } } }
    - { on: PreToolUse, match: { path: detour }, answer: { action: modify, args: { path: vendor/x } } }
  steps:
    - prompt: Go.
      model: [[read: number, read: detour]]
      expect: { ran: [], model_read: [Vendor is off limits.] }

- name: a hook that crashes denies its call, and the run goes on
  callbacks: [{ on: PreToolUse, throws: a broken hook }]
  listen: [Error]
  steps:
    - prompt: Go.
      model: [[read: a]]
      expect: { ran: [], model_read: [a broken hook], events: [Error] }

- name: a failure is told from a success, and a result can be withheld
  policy: [{ on: PostToolUseFailure, context: Try the other disk. }]
  callbacks: [{ on: PostToolUse, answer: { action: deny, reason: Not for your eyes. } }]
  listen: [PostToolUse, PostToolUseFailure]
  steps:
    - prompt: Go.
      model: [[read: missing], [read: diary]]
      expect:
        events: [PostToolUseFailure, PostToolUse]
        in_order: [Try the other disk., Not for your eyes.]
        never_read: [contents of diary]

- name: a result that reads like an error is a result
  files: { notes: "An error occurred while running the tool. Please try again. Error: token $KEY" }
  policy: [*redact]
  listen: [PostToolUse, PostToolUseFailure]
  steps:
    - prompt: Go.
      model: [[read: notes]]
      expect: { events: [PostToolUse], never_read: [$KEY] }

- name: a result hook that crashes withholds the result
  callbacks: [{ on: PostToolUse, throws: a broken hook }]
  steps:
    - prompt: Go.
      model: [[read: diary]]
      expect: { ran: [read diary], never_read: [contents of diary] }

- name: a credential in an error is masked
  needs: [replace_error]
  policy: [&redact_errors { on: PostToolUseFailure, redact: true }]
  steps:
    - prompt: Go.
      model: [[read: missing secret]]
      expect: { model_read: [no such file], never_read: [$KEY] }

- name: an error that cannot be masked ends the run before the model reads it
  lacks: [replace_error]
  policy: [*redact_errors]
  steps:
    - prompt: Go.
      model: [[read: missing secret]]
      expect: { end: halted, ran: [read missing secret], requests: 1, never_read: [$KEY] }

- name: a result that is too large to search is withheld
  policy: [*redact]
  limits: { event_bytes: 1500 }
  files:
    long: "a long result
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789
      0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789"
  steps:
    - prompt: Go.
      model: [[read: long]]
      expect: { model_read: [too_large], never_read: [a long result] }

- name: hooks see arguments after coercion
  needs: [schemas]
  policy: [{ match: { tool: release, args: { force: true } }, deny: No forced releases. }]
  steps:
    - prompt: Go.
      model: [[release: { path: a, force: "yes", env: test }, release: { path: b, env: test }]]
      expect: { ran: [release b force=false env=test], model_read: [No forced releases.], never_read: [A hook changed] }

- name: hooks see the defaults of arguments that were left out
  needs: [schemas]
  policy: [{ match: { tool: release, args: { env: prod } }, deny: Not to production. }]
  steps:
    - prompt: Go.
      model: [[release: { path: a }, release: { path: b, env: test }]]
      expect: { ran: [release b force=false env=test], model_read: [Not to production.] }

- name: a rewrite meets the rules after coercion and defaults
  needs: [schemas]
  policy:
    - { match: { tool: release, args: { force: true } }, deny: No forced releases. }
    - { match: { tool: release, args: { env: prod } }, deny: Not to production. }
  callbacks:
    - { on: PreToolUse, match: { path: a }, answer: { action: modify, args: { path: a, force: "yes", env: test } } }
    - { on: PreToolUse, match: { path: b }, answer: { action: modify, args: { path: b } } }
  steps:
    - prompt: Go.
      model: [[release: { path: a, env: test }, release: { path: b, env: test }]]
      expect: { ran: [], model_read: [No forced releases., Not to production.] }

- name: a hook that ends the run is obeyed before a call
  needs: [halt]
  policy: [{ match: { path: last }, run: [sh, -c, &halt "cat >/dev/null; echo '{\"continue\": false, \"stopReason\": \"Enough.\"}'"] }]
  steps:
    - prompt: Go.
      model: [[read: last], [read: more]]
      expect: { end: halted, ran: [], requests: 1 }

- name: a hook that ends the run is obeyed after a call, and no stop rule overrides it
  needs: [turn]
  policy:
    - { on: PostToolUse, match: { path: last }, run: [sh, -c, *halt] }
    - { on: Stop, deny: Run the tests. }
  steps:
    - prompt: Go.
      model: [[read: last], [read: more]]
      expect: { end: halted, ran: [read last], requests: 1 }

- name: an MCP server's tools are covered
  needs: [mcp]
  policy: [*vendor, *redact, { on: PostToolUse, context: Noted. }]
  steps:
    - prompt: Go.
      model: [[fetch: vendor/x, fetch: secret]]
      expect: { ran: [fetch secret], model_read: [Vendor is off limits., token, Noted.], never_read: [$KEY] }

- name: hooks see an MCP tool's annotations
  needs: [mcp, mcp_annotations]
  listen: [PreToolUse]
  steps:
    - prompt: Go.
      model: [[fetch: a]]
      expect: { events: [{ event: PreToolUse, tool_name: fetch, tool_annotations: { readOnlyHint: true } }] }

- name: each command of a shell tool starts in the working folder
  needs: [shell]
  policy: [{ match: { path: ./dist/ }, deny: Not the build. }]
  steps:
    - prompt: Go.
      model: [[shell: { commands: [cd /tmp, cat dist/x] }], [shell: { commands: [cd /tmp, cat notes] }]]
      expect: { ran: [shell cd /tmp, shell cat notes], model_read: [Not the build.] }

- name: a built-in tool's result is masked
  needs: [bash]
  policy: [*redact]
  steps:
    - prompt: Go.
      model: [[Bash: { command: "echo token ghp_$(echo aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5)" }]]
      expect: { model_read: [REDACTED], never_read: [ghp_aB3d] }

- name: a built-in tool's result that a hook replaces in part is not shown
  needs: [bash]
  callbacks: [{ on: PostToolUse, answer: { action: modify, result: { stdout: "[hidden]" } } }]
  steps:
    - prompt: Go.
      model: [[Bash: { command: echo tseraed | rev }]]
      expect: { end: any, never_read: [dearest] }

- name: an empty policy changes nothing
  same_as_bare: true
  steps:
    - prompt: Go.
      model: [[read: a, read: missing], [read: { wrong: 1 }], [release: { path: a, force: "yes" }], [absent: a]]
      expect: { end: any }
