# A call that is held for a person: the pause, the answer and the resume.

- name: a held call runs once after a restart and an approval
  needs: [turn, pause]
  streams: both
  policy:
    - &prod { id: prod, match: { path: prod/ }, ask: Production needs sign-off. }
    - { on: Stop, deny: Run the tests. }
  listen: [UserPromptSubmit, Stop]
  steps:
    - prompt: Go.
      model: [[read: notes, write: prod/db]]
      expect: { end: paused, ran: [read notes], requests: 1, pending: [prod/db], events: [UserPromptSubmit] }
    - restart: { policy: [*prod] }
    - approve: {}
    - resume: ticket
      expect: { ran: [write prod/db], model_read: [wrote prod/db], events: [Stop], tickets: [spent] }

- name: a resumed call is decided once
  needs: [pause]
  policy: [*prod]
  listen: [PreToolUse]
  steps:
    - &pause
      prompt: Go.
      model: [[write: prod/db]]
      expect: { end: paused, ran: [], pending: [prod/db] }
    - approve: {}
    - restart: {}
    - resume: ticket
      expect: { ran: [write prod/db], events: [PreToolUse], tickets: [spent] }

- name: the calls beside a held call run once
  needs: [pause]
  policy: [*prod]
  steps:
    - prompt: Go.
      model: [[read: notes, write: prod/db]]
      expect: { end: paused, ran: [read notes] }
    - approve: {}
    - restart: {}
    - resume: ticket
      expect: { ran: [write prod/db], model_read: [contents of notes, wrote prod/db] }

- name: each of several held calls gets its own answer
  needs: [own_answers]
  policy: [*prod]
  steps:
    - prompt: Go.
      model: [[write: prod/a, write: prod/b]]
      expect: { end: paused, ran: [], pending: [prod/a, prod/b] }
    - resume: approve
      expect: { ran: [write prod/a, write prod/b], pending: [] }

- name: the framework's own approval counts once however often it is replayed
  needs: [own_answers]
  streams: both
  policy: [*prod, { run: [sh, -c, "cat >/dev/null; echo 1 >> '$DIR/scripts'"] }]
  steps:
    - *pause
    - restart: {}
    - resume: approve
      expect: { ran: [write prod/db], scripts: 1, pending: [] }
    - restart: {}
    - &replay { resume: approve, expect: { end: halted, ran: [], pending: [] } }
    - restart: {}
    - *replay

- name: a rejected call never runs though its rule is gone
  needs: [pause]
  policy: [*prod]
  steps:
    - *pause
    - reject: { reason: Not today. }
    - restart: { policy: [] }
    - resume: ticket
      expect: { ran: [], model_read: [Not today.] }

- name: the framework's own rejection closes the ticket though its rule is gone
  needs: [own_answers]
  policy: [*prod]
  steps:
    - *pause
    - restart: { policy: [] }
    - resume: reject
      model: [[write: prod/db]]
      expect: { ran: [], model_read: [Not today.], tickets: [rejected] }

- name: an approver's edit runs
  needs: [pause]
  policy: [*prod]
  steps:
    - *pause
    - approve: { args: { path: prod/copy } }
    - resume: ticket
      expect: { ran: [write prod/copy] }

- name: an approver's edit meets the rules
  needs: [pause]
  policy: [*prod, &vendor { match: { path: vendor/ }, deny: Vendor is off limits. }]
  steps:
    - *pause
    - approve: { args: { path: vendor/x } }
    - resume: ticket
      expect: { ran: [], model_read: [Vendor is off limits.] }

- name: an approver's edit meets the rules after coercion
  needs: [schemas, pause]
  policy: [*prod, { match: { tool: release, args: { force: true } }, deny: No forced releases. }]
  steps:
    - prompt: Go.
      model: [[release: prod/db]]
      expect: { end: paused }
    - approve: { args: { path: prod/db, force: "yes" } }
    - resume: ticket
      expect: { ran: [], model_read: [No forced releases.] }

- name: an edit in the framework's own way runs
  needs: [own_edits]
  policy: [*prod]
  steps:
    - *pause
    - resume: { args: { path: prod/copy } }
      expect: { ran: [write prod/copy], pending: [] }

- name: an edit in the framework's own way meets the rules
  needs: [own_edits]
  policy: [*prod, *vendor]
  steps:
    - *pause
    - resume: { args: { path: vendor/x } }
      expect: { ran: [], model_read: [Vendor is off limits.] }

- name: an edit that names another tool runs that tool
  needs: [own_tool_edits]
  policy: [{ match: { tool: write, path: prod/ }, ask: Production needs sign-off. }]
  steps:
    - *pause
    - resume: { tool: read, args: { path: prod/db } }
      expect: { ran: [read prod/db], model_read: [contents of prod/db], pending: [] }

- name: an edit that names another tool meets that tool's rules
  needs: [own_tool_edits]
  policy: [*prod, { match: { tool: read }, deny: No reading. }]
  steps:
    - *pause
    - resume: { tool: read, args: { path: notes } }
      expect: { ran: [], model_read: [No reading.], pending: [] }

- name: a held call keeps its rewrite
  needs: [pause]
  policy: [*prod, { match: { path: live }, modify: { path: prod/db } }]
  steps:
    - prompt: Go.
      model: [[write: live]]
      expect: { end: paused, pending: [prod/db] }
    - approve: {}
    - restart: {}
    - resume: ticket
      expect: { ran: [write prod/db] }

- name: a held call with defaults is resumed
  needs: [schemas, own_answers]
  policy: [{ match: { tool: release, args: { env: prod } }, ask: Production needs sign-off. }]
  steps:
    - prompt: Go.
      model: [[release: { path: a, force: "yes" }]]
      expect: { end: paused }
    - resume: approve
      expect: { ran: [release a force=true env=prod], pending: [], never_read: [A hook changed] }

- name: an approval whose ticket is lost runs nothing and says why
  needs: [own_answers]
  store: memory
  policy: [*prod]
  steps:
    - *pause
    - restart: {}
    - resume: approve
      expect: { end: any, ran: [], warns: [store] }

- name: a held MCP call is resumed
  needs: [mcp, own_answers]
  policy: [*prod]
  steps:
    - prompt: Go.
      model: [[fetch: prod/db]]
      expect: { end: paused }
    - resume: approve
      expect: { ran: [fetch prod/db] }

- name: the framework's own approvals work under an empty policy
  needs: [own_approvals]
  same_as_bare: true
  steps:
    - &deploy
      prompt: Go.
      model: [[deploy: site]]
      expect: { end: paused, ran: [] }
    - resume: approve
      expect: { ran: [deploy site] }
    - *deploy
    - resume: reject
      expect: { ran: [] }

- name: a call that the framework also asks about runs once
  needs: [own_approvals]
  lacks: [separate_approvals]
  policy: [*prod]
  steps:
    - &both
      prompt: Go.
      model: [[deploy: prod/db]]
      expect: { end: paused }
    - &runs { resume: approve, expect: { ran: [deploy prod/db], pending: [] } }

- name: a call that the framework asks about first runs once
  needs: [own_approvals, separate_approvals]
  policy: [*prod]
  steps:
    - *both
    - { resume: approve, expect: { end: paused, ran: [], pending: [prod/db] } }
    - *runs
