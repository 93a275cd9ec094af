// What each Node adapter adds to one tool call and its model turn, in microseconds, under the default packs.
// The same scripted loop runs with the adapter and without it, in turns. In LangChain, the second has a middleware that
// does nothing. Run `npm ci` in tests/adapters_node first, and for Mastra in tests/slow/mastra.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hookline, root } from "../tests/adapters_node/installed.mjs";
import { ISOLATED } from "../tests/adapters_node/isolated.mjs";
import { runOnce } from "../tests/adapters_node/scenes.mjs";
import { call, Script } from "../tests/adapters_node/script.mjs";

const CALLS = 20;

const passing = (request, handler) => handler(request);
const EMPTY = { name: "empty", wrapModelCall: passing, wrapToolCall: passing };
/** The driver's first middleware is LangChain's own approvals, which add a step to each turn. */
const alone = ([, own = EMPTY]) => [own];

const load = (name) => import(`../tests/adapters_node/drivers/${name}.mjs`);
const ADAPTERS = {
  langchain: { rounds: 30, parts: { around: alone }, driver: async () => (await load("langchain")).langchain },
  "openai-agents": { rounds: 30, driver: async () => (await load("openai")).openai },
  "ai-6": { rounds: 60, driver: async () => (await load("ai")).aiDriver(6) },
  "ai-7": { rounds: 60, driver: async () => (await load("ai")).aiDriver(7) },
  mastra: {
    rounds: 9,
    parts: { child: new Script(), anonymous: true },
    driver: async () => (await import("../tests/slow/mastra/driver.mjs")).mastra(2),
  },
  claude: { rounds: 7, driver: async () => (await load("claude")).claude },
};

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

async function measure({ rounds, parts, driver: loadDriver }) {
  const driver = await loadDriver();
  const home = mkdtempSync(join(tmpdir(), "hookline-"));
  execFileSync(join(root, "bindings-node/native/hookline"), ["init"], { cwd: home });
  const hooks = hookline.Hooks.load(join(home, "hookline.yaml"));
  async function time(hooks) {
    const script = new Script(...Array.from({ length: CALLS }, (_, at) => [call("read", `src/file${at}.js`)]));
    const start = performance.now();
    await runOnce(driver, { hooks, script, home, ...parts });
    if (script.ran.length !== CALLS) throw new Error(`${script.ran.length} of ${CALLS} calls ran`);
    return ((performance.now() - start) * 1000) / CALLS;
  }
  const pairs = [];
  const [first, end] = process.env.BENCH_QUICK ? [0, 1] : [-Math.ceil(rounds / 5), rounds];
  for (let round = first; round < end; round++) {
    const pair = {};
    for (const side of round % 2 ? ["bare", "hooked"] : ["hooked", "bare"]) {
      pair[side] = await time(side === "hooked" ? hooks : undefined);
    }
    if (round >= 0) pairs.push(pair);
  }
  rmSync(home, { recursive: true, maxRetries: 10 });
  return {
    bare_us: median(pairs.map(({ bare }) => bare)),
    added_us: median(pairs.map(({ bare, hooked }) => hooked - bare)),
  };
}

// Each has a process of its own, since some frameworks slow every promise in theirs.
function measureApart(name) {
  const [program, ...args] = [...ISOLATED, fileURLToPath(import.meta.url), name];
  return JSON.parse(execFileSync(program, args, { stdio: ["ignore", "pipe", "inherit"] }));
}

const only = process.argv[2];
const installed = (name) => name !== "mastra" || existsSync(join(root, "tests/slow/mastra/node_modules"));
const all = () =>
  Object.fromEntries(
    Object.keys(ADAPTERS)
      .filter(installed)
      .map((name) => [name, measureApart(name)]),
  );
console.log(JSON.stringify(only ? await measure(ADAPTERS[only]) : all(), null, 2));
