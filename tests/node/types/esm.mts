import { ApprovalRequired, deny, Hooks, modify, type Verdict } from "hookline";

const hooks = Hooks.load(["hookline.yaml"], {
  hooks: {
    preToolUse: async (ctx) => {
      if (ctx.toolName === "cli" && ctx.args.command?.includes("rm -rf")) return { action: "block", reason: "No." };
      if (ctx.toolName === "write" && !ctx.args.path.startsWith("/safe/")) {
        return { action: "modify", args: { ...ctx.args, path: `/safe/${ctx.args.path}` } };
      }
      return { action: "allow" };
    },
    onError: async (ctx) => {
      console.error(`Agent error: ${ctx.error}`);
    },
  },
});

new Hooks({
  rules: [{ match: { pattern: /drop/i }, deny: "No." }],
  hooks: { preToolUse: async (ctx) => (ctx.toolName === "cli" ? { action: "block", reason: "No shell." } : undefined) },
});
hooks.on("PreToolUse", { command: "npm install" }, ({ args }) => modify({ ...args, command: "npm ci" }));
hooks.on(["Stop", "SubagentStop"], { maxDenials: 2 }, () => deny("Not yet."));
hooks.on("PostToolUse", ({ result }) => console.log(result));
hooks.onVerdict(({ action, event }) => [action].push(event.toolName as "deny"));

const verdict: Verdict = await hooks.emit({ hook_event_name: "Stop", session_id: "s1" });
(await hooks.check("Bash", { command: "ls" }, { sessionId: "s1", extra: 1 })).args.command satisfies string;
if (verdict.ticket) hooks.approve(verdict.ticket, { by: "me" }).state satisfies string;

const read = hooks.guard(async ({ path }: { path: string }) => path.length, { sessionId: ({ path }) => path });
(await read({ path: "a" })) satisfies number;
const count = hooks.guard("count", async (path: string) => path.length, { onRefusal: "return" });
count("a") satisfies Promise<number | string>;
// @ts-expect-error: a refusal is text
count("a") satisfies Promise<number>;
hooks.guard("first", <T,>(items: T[]) => items[0])([1]) satisfies number | undefined;
await read({ path: "a" }).catch((error) => error instanceof ApprovalRequired && error.ticket.length);

// @ts-expect-error: the parameter's type is kept
read({ path: 1 });
// @ts-expect-error: no such event
hooks.on("PreToolUs", () => {});
// @ts-expect-error: no such match field
hooks.on("PreToolUse", { comand: "ls" }, () => {});
// @ts-expect-error: no such action
hooks.on("PreToolUse", () => ({ action: "denny" }));
// @ts-expect-error: a boolean is no answer
hooks.on("PreToolUse", () => false);
// @ts-expect-error: no such callback
new Hooks({ hooks: { preToolUs() {} } });

hooks.addRule({ match: { when: "args.amount > 1" }, limit: { max: 5, window: "24h" }, deny: "No.", halt: true });
hooks.addRule({ on: "PostToolUse", redact: ["secrets", { regex: /ACC-\d+/ }], mode: "observe" });
hooks.on("TicketOpened", ({ ticket }) => console.log(ticket?.user?.id, hooks.pending({ user: "u1" })));
hooks.addRule({
  match: { args: { to: { not_from: "prompt", regex: /@/ }, port: [22, 23], dry: false } },
  ask: "Sure?",
});

// @ts-expect-error: a string is no answer
hooks.on("PreToolUse", () => "deny");
// @ts-expect-error: nor is a promise of one
hooks.on("PreToolUse", async () => "deny");
// @ts-expect-error: no such test
hooks.addRule({ match: { args: { amount: { gt: 100 } } }, deny: "No." });
// @ts-expect-error: nothing of that name can be masked
hooks.addRule({ on: "PostToolUse", redact: ["emails"] });
// @ts-expect-error: a limit needs its `max`
hooks.addRule({ limit: { per: "user.id" }, deny: "No." });
