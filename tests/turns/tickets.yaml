# A call that is held where the run cannot pause: the model is told the ticket, and makes the call again.

- name: a held call runs once when it is made again after an approval and a restart
  lacks: [pause]
  streams: both
  policy: [&prod { id: prod, match: { path: prod/ }, ask: Production needs sign-off. }]
  steps:
    - &hold
      prompt: Go.
      model: [[write: prod/db]]
      expect: { ran: [], pending: [prod/db], model_read: [Production needs sign-off., $TICKET] }
    - approve: {}
    - restart: {}
    - prompt: Go on.
      model: [[write: prod/db], [write: prod/db]]
      expect: { ran: [write prod/db], model_read: [wrote prod/db], tickets: [spent, pending] }

- name: a rejected call that is made again does not run
  lacks: [pause]
  policy: [*prod]
  steps:
    - prompt: Go.
      model: [[write: prod/db]]
    - reject: { reason: Not today. }
    - prompt: Go on.
      model: [[write: prod/db]]
      expect: { ran: [] }

- name: a call that is made again runs with its approver's edit
  lacks: [pause]
  policy: [*prod]
  steps:
    - *hold
    - approve: { args: { path: prod/copy } }
    - { prompt: Go on., model: [[write: prod/db]], expect: { ran: [write prod/copy] } }

- name: a call that is made again meets the rules with its approver's edit, after coercion
  needs: [schemas]
  lacks: [pause]
  policy: [*prod, { match: { tool: release, args: { force: true } }, deny: No forced releases. }]
  steps:
    - { prompt: Go., model: [[release: prod/db]], expect: { pending: [prod/db] } }
    - approve: { args: { path: prod/db, force: "yes" } }
    - { prompt: Go on., model: [[release: prod/db]], expect: { ran: [], model_read: [No forced releases.] } }
