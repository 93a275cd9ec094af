// What each Node adapter adds to one tool call and its model turn, in microseconds, under the default packs.
// The same scripted loop runs with the adapter and without it, in turns. In LangChain, the second has a middleware that
// does nothing. Run `npm ci` in tests/adapters_node first, and for Mastra in tests/slow/mastra.

import { execFileSync, fork } from "node:child_process";
import { on } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hookline, root } from "../tests/adapters_node/installed.mjs";
import { ISOLATED } from "../tests/adapters_node/isolated.mjs";
import { runOnce } from "../tests/adapters_node/scenes.mjs";
import { call, Script } from "../tests/adapters_node/script.mjs";

const CALLS = 20;
const FILE = fileURLToPath(import.meta.url);

const passing = (request, handler) => handler(request);
const EMPTY = { name: "empty", wrapModelCall: passing, wrapToolCall: passing };
/** The driver's first middleware is LangChain's own approvals, which add a step to each turn. */
const alone = ([, own = EMPTY]) => [own];

const load = (name) => import(`../tests/adapters_node/drivers/${name}.mjs`);
/** The compiler needs about as many rounds to warm up as are then measured. */
const ADAPTERS = {
  langchain: { rounds: 60, parts: { around: alone }, driver: async () => (await load("langchain")).langchain },
  "openai-agents": { rounds: 100, driver: async () => (await load("openai")).openai },
  "ai-6": { rounds: 200, driver: async () => (await load("ai")).aiDriver(6) },
  "ai-7": { rounds: 200, driver: async () => (await load("ai")).aiDriver(7) },
  mastra: {
    rounds: 25,
    parts: { child: new Script(), anonymous: true },
    driver: async () => (await import("../tests/slow/mastra/driver.mjs")).mastra(2),
  },
  // Nearly all of this loop is Claude Code, which starts afresh in each round.
  claude: { rounds: 7, warmUp: 2, driver: async () => (await load("claude")).claude },
};

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/** One side of a comparison. It times a loop each time that its parent asks. */
async function serve({ parts, driver: loadDriver }, side, home) {
  const driver = await loadDriver();
  const hooks = side === "hooked" ? hookline.Hooks.load(join(home, "hookline.yaml")) : undefined;
  process.on("message", async () => {
    const script = new Script(...Array.from({ length: CALLS }, (_, at) => [call("read", `src/file${at}.js`)]));
    const start = performance.now();
    await runOnce(driver, { hooks, script, home, ...parts });
    if (script.ran.length !== CALLS) throw new Error(`${script.ran.length} of ${CALLS} calls ran`);
    process.send(((performance.now() - start) * 1000) / CALLS);
  });
  process.send("ready");
}

// Before Node 24, an AsyncLocalStorage slows every promise in its process. In one process, the bare loop would pay for
// the adapter's.
async function startSide(name, side, home) {
  const child = fork(FILE, [name, side, home]);
  const messages = on(child, "message");
  child.on("exit", (code) => child.emit("message", new Error(`the ${side} loop has ended with status ${code}`)));
  async function answer() {
    const [message] = (await messages.next()).value;
    if (message instanceof Error) throw message;
    return message;
  }
  await answer();
  function time() {
    child.send("go");
    return answer();
  }
  return { time, stop: () => child.kill() };
}

async function measure(name) {
  const { rounds, warmUp = rounds } = ADAPTERS[name];
  const home = mkdtempSync(join(tmpdir(), "hookline-"));
  execFileSync(join(root, "bindings-node/native/hookline"), ["init"], { cwd: home });
  const sides = { bare: await startSide(name, "bare", home), hooked: await startSide(name, "hooked", home) };
  const pairs = [];
  const [first, end] = process.env.BENCH_QUICK ? [0, 1] : [-warmUp, rounds];
  for (let round = first; round < end; round++) {
    const pair = { bare: await sides.bare.time(), hooked: await sides.hooked.time() };
    if (round >= 0) pairs.push(pair);
  }
  for (const side of Object.values(sides)) side.stop();
  rmSync(home, { recursive: true, maxRetries: 10 });
  return {
    bare_us: median(pairs.map(({ bare }) => bare)),
    added_us: median(pairs.map(({ bare, hooked }) => hooked - bare)),
  };
}

function measureOffline(name) {
  const [program, ...args] = [...ISOLATED, FILE, name];
  return JSON.parse(execFileSync(program, args, { stdio: ["ignore", "pipe", "inherit"] }));
}

const [only, side, home] = process.argv.slice(2);
const installed = (name) => name !== "mastra" || existsSync(join(root, "tests/slow/mastra/node_modules"));
const all = () =>
  Object.fromEntries(
    Object.keys(ADAPTERS)
      .filter(installed)
      .map((name) => [name, measureOffline(name)]),
  );
if (side) await serve(ADAPTERS[only], side, home);
else console.log(JSON.stringify(only ? await measure(only) : all(), null, 2));
