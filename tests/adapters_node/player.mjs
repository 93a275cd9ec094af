// Plays the cases of tests/turns, whose README has their format, in a framework's real loop.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { parse } from "yaml";
import { checks } from "./checks.mjs";
import { here, hookline, root } from "./installed.mjs";
import { scratch } from "./scenes.mjs";
import { call, Script, SECRET } from "./script.mjs";

const FOLDER = join(root, "tests/turns");
const CASES = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".yaml"))
  .flatMap((file) => parse(readFileSync(join(FOLDER, file), "utf8"), { maxAliasCount: -1 }));

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const filled = (value, names) =>
  JSON.parse(JSON.stringify(value).replace(/\$([A-Z]+)/g, (all, name) => names[name] ?? all));
const refuseUnknown = (rest) => assert.deepEqual(rest, {}, "the player does not know these keys");

function turnOf(given) {
  if (given.error) return new Error(given.error);
  return typeof given === "string" ? given : given.flatMap(Object.entries).map(([name, args]) => call(name, args));
}

/** The lines of a file, which is then removed. */
function takeLines(file) {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  rmSync(file, { force: true });
  return lines;
}

let warnings = [];
process
  .removeAllListeners("warning")
  .on("warning", ({ name, message }) => name === "HooklineWarning" && warnings.push(message));

class Player {
  script = new Script();
  child = new Script();
  conversations = {};
  events = [];
  sessions = new Set();
  tickets = new Set();
  /** What has happened, to compare with a play that has no adapter. */
  story = [];

  constructor(driver, { name, lacks, streams, same_as_bare, ...given }, home, { stream, isBare }) {
    const { needs = [], anonymous, options = {}, files, listen, limits, steps, ...engine } = given;
    Object.assign(this, { driver, needs, anonymous, options, listen, limits, steps, home, stream, isBare });
    this.script.files = files;
    this.engine = engine;
  }

  async play() {
    await this.restart({});
    try {
      for (const step of this.steps) {
        if ("prompt" in step || "resume" in step) await this.run(step);
        else for (const [name, value] of Object.entries(step)) await this[name](value);
      }
    } finally {
      await this.agent?.close?.();
    }
    return this.story;
  }

  async restart(changes) {
    const { policy: rules = [], callbacks = [], store, ...rest } = Object.assign(this.engine, changes);
    refuseUnknown(rest);
    await this.agent?.close?.();
    this.agent = undefined;
    const { home, limits, listen } = this;
    this.hooks = new hookline.Hooks({ rules, root: home, store: store ?? join(home, "state.db"), limits });
    this.register(callbacks);
    if (listen) this.hooks.onVerdict(({ event }) => event.event !== "Error" && this.observe(event));
    if (listen?.includes("Error")) this.hooks.onError((event) => this.observe(event));
  }

  observe(event) {
    if (!this.listen.includes(event.event)) return;
    this.events.push({ ...event, toolName: event.toolName.replace(/^mcp__.*__/, "") });
    this.sessions.add(event.sessionId);
  }

  register(callbacks) {
    for (const { on, match, fail, answer, throws, replace, ...rest } of callbacks) {
      refuseUnknown(rest);
      this.hooks.on(on, { ...match, fail }, ({ args }) => {
        if (throws) throw new Error(throws);
        return replace ? hookline.modify(JSON.parse(JSON.stringify(args).replaceAll(...replace))) : answer;
      });
    }
  }

  approve(details) {
    this.hooks.approve(this.hooks.pending()[0].ticket, details);
  }

  reject(details) {
    this.hooks.reject(this.hooks.pending()[0].ticket, details);
  }

  start(conversation) {
    const { script, child, home, stream, needs, anonymous } = this;
    const options = Object.entries(this.options).map(([name, it]) => [
      camel(name),
      it.function ? () => it.function : it,
    ]);
    const mcp = needs.includes("mcp") && {
      command: process.execPath,
      args: [join(here, "mcp-server.mjs"), join(home, "ran")],
    };
    const parts = { script, child, home, stream, mcp, anonymous, conversation, hasShell: needs.includes("shell") };
    return this.driver.start({
      ...parts,
      hooks: this.isBare ? undefined : this.hooks,
      options: Object.fromEntries(options),
    });
  }

  async run({ prompt, resume: answer, conversation: name = "main", prefill, model = [], child = [], expect, ...rest }) {
    refuseUnknown(rest);
    this.script.load(model.map(turnOf));
    this.child.load(child.map(turnOf));
    this.conversations[name] ??= { id: this.anonymous ? undefined : name };
    const conversation = this.conversations[name];
    await tick();
    [this.events, warnings] = [[], []];
    let ending;
    try {
      this.agent ??= await this.start(conversation);
      ending = await this.agent.run({ conversation, prompt, prefill, answer, saved: answer && conversation.pause });
    } catch (error) {
      ending = { error };
    }
    await tick();
    conversation.pause = ending.saved ?? conversation.pause;
    const pending = this.hooks.pending();
    for (const { ticket } of pending) this.tickets.add(ticket);
    const seen = {
      ...ending,
      ran: [...this.script.ran, ...this.child.ran, ...takeLines(join(this.home, "ran"))].sort(),
      requests: this.script.requests,
      last: this.script.requests.at(-1) ?? "",
      childRequests: this.child.requests,
      events: this.events,
      sessions: this.sessions,
      pending,
      tickets: [...this.tickets].map((ticket) => this.hooks.ticket(ticket)?.state),
      scripts: takeLines(join(this.home, "scripts")),
      warned: warnings.join("\n"),
    };
    const read = this.script.seen.replace(/\\n +at [^\\"]+/g, "").replace(/call_\d+/g, "call");
    this.story.push([seen.ran, read, ending.text, Boolean(ending.saved), String(ending.error)]);
    const expected = { end: { answer: "Done." }, ...filled(expect ?? {}, { TICKET: pending[0]?.ticket }) };
    for (const [key, value] of Object.entries(expected)) checks[key](value, seen);
  }
}

/** Adds a test for each case that the driver's framework is capable of. */
export function playTurns(driver) {
  const can = (capability) => driver.can.includes(capability);
  for (const given of CASES.filter(({ needs = [], lacks = [] }) => needs.every(can) && !lacks.some(can))) {
    for (const stream of given.streams === "both" ? [false, true] : [false]) {
      const name = `${driver.name}: ${given.name}${stream ? ", streamed" : ""}`;
      test(name, { timeout: 180_000 }, async (t) => {
        const home = join(scratch(t), "project");
        const play = (isBare) => {
          rmSync(home, { recursive: true, force: true, maxRetries: 10 });
          mkdirSync(home);
          return new Player(driver, filled(given, { KEY: SECRET, DIR: home }), home, { stream, isBare }).play();
        };
        const story = await play(false);
        if (given.same_as_bare) assert.deepEqual(story, await play(true));
      });
    }
  }
}
