# A turn around its tool calls: the prompt, the model, the stop and errors.

- name: events come in order in one session, and their context is read
  needs: [turn]
  policy: [{ on: SessionStart, context: Welcome. }, { on: UserPromptSubmit, context: Be brief. }]
  listen: [SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure, Stop, Error]
  steps:
    - prompt: Read a.
      model: [[read: a]]
      expect:
        events:
          - SessionStart
          - { event: UserPromptSubmit, prompt: Read a. }
          - { event: PreToolUse, tool_name: read, args: { path: a }, tool_use_id: { present: true } }
          - PostToolUse
          - Stop
        sessions: 1
        always_read: [Welcome., Be brief.]
        in_order: [Welcome., Be brief.]

- name: model events come around each request
  needs: [before_model, after_model, after_calls]
  listen: [BeforeModel, AfterModel, PreToolUse]
  steps:
    - prompt: Go.
      model: [[read: a]]
      expect: { events: [BeforeModel, AfterModel, PreToolUse, BeforeModel, AfterModel] }

- name: a stop rule sends the agent back within its budget
  needs: [turn]
  streams: both
  policy: [&send_back { on: Stop, deny: Run the tests., max_denials: 2 }]
  listen: [UserPromptSubmit, Stop]
  steps:
    - prompt: Go.
      model: [First., [read: a], Second., Third., Fourth.]
      expect:
        end: { answer: Third. }
        requests: 4
        in_order: [First., Run the tests., contents of a, Second., Run the tests.]
        events:
          - UserPromptSubmit
          - { event: Stop, stop_hook_active: false, last_assistant_message: First. }
          - { event: Stop, stop_hook_active: true, last_assistant_message: Second. }
          - { event: Stop, stop_hook_active: true, last_assistant_message: Third. }

- name: a stop that a callback holds does not pass for an end
  needs: [turn]
  callbacks: [{ on: Stop, answer: { action: ask, reason: Someone must look first. } }]
  steps:
    - prompt: Go.
      model: [First., First., First., First., First., First., First., First., First., First.]
      expect: { end: any, noticed: Someone must look first. }

- name: a hook that is added after attaching is heard
  needs: [turn]
  steps:
    - prompt: Go.
    - register:
        - { on: PostToolUse, answer: { action: allow, context: Noted after. } }
        - { on: UserPromptSubmit, answer: { action: allow, context: Be brief. } }
        - { on: PreToolUse, match: { path: vendor/ }, answer: { action: deny, reason: Vendor is off limits. } }
    - prompt: Go on.
      model: [[read: a, read: vendor/x]]
      expect: { ran: [read a], model_read: [Noted after., Be brief., Vendor is off limits.] }

- name: a refused prompt reaches no model and no stop rule, then or later
  needs: [turn]
  policy: [&no_credentials { on: UserPromptSubmit, match: { secret: true }, deny: No credentials. }]
  listen: [Stop]
  steps:
    - prompt: Use $KEY
      expect: { end: { refused: No credentials. }, requests: 0, events: [] }
    - prompt: Hello.
      expect: { never_read: [$KEY] }

- name: a prompt is heard although a prefill follows it, and the prefill stays last
  needs: [turn, prefill]
  policy: [*no_credentials, { on: UserPromptSubmit, context: Be brief. }]
  steps:
    - { prompt: $KEY, prefill: "Sure,", expect: { end: { refused: No credentials. }, requests: 0 } }
    - prompt: Go.
      prefill: Sure,
      conversation: other
      expect: { requests: 1, in_order: [Go., Be brief., "Sure,"], model_read: { "Sure,": 1 } }

- name: a model's error is reported, and is no stop
  needs: [turn]
  policy: [*send_back]
  listen: [Stop, Error]
  steps:
    - prompt: Go.
      model: [{ error: the model is down }]
      expect: { end: { error: the model is down }, events: [{ event: Error, error: the model is down }] }

- name: a model request can be rewritten and given context
  needs: [before_model]
  policy: [{ on: BeforeModel, context: Think first. }]
  callbacks: [{ on: BeforeModel, replace: [Paris, Rome] }]
  steps:
    - prompt: Go to Paris.
      model: [[read: a]]
      expect: { model_read: [Go to Rome., Think first., contents of a], never_read: [Paris] }

- name: a model request has the system prompt
  needs: [before_model]
  callbacks: [{ on: BeforeModel, replace: [You are a test., You are a trial.] }]
  steps:
    - prompt: Go.
      expect: { model_read: [You are a trial.], never_read: [You are a test.] }

- name: a denied model request is not made
  needs: [before_model]
  policy: [{ on: BeforeModel, match: { pattern: contents of diary }, deny: That is private. }]
  steps:
    - prompt: Go.
      model: [[read: a], [read: diary]]
      expect: { end: { refused: That is private. }, requests: 2, never_read: [contents of diary] }

- name: a model's answer is masked
  needs: [after_model]
  streams: both
  policy: [{ on: AfterModel, redact: true }]
  steps:
    - prompt: Go.
      model: [It is $KEY today.]
      expect: { end: { answer: today. }, answer_lacks: [$KEY] }

- name: a hook answers for the model
  needs: [synthesize_model]
  streams: both
  callbacks: [{ on: BeforeModel, answer: { action: synthesize, result: Canned. } }]
  steps:
    - prompt: Go.
      expect: { end: { answer: Canned. }, requests: 0 }
