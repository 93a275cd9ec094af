// What each Node adapter adds to one tool call and its model turn, in microseconds, under ten rules.
// The same scripted loop runs with and without the adapter, in turns. Run `npm ci` in tests/adapters_node first.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hookline } from "../tests/adapters_node/installed.mjs";
import { ISOLATED } from "../tests/adapters_node/isolated.mjs";
import { runOnce } from "../tests/adapters_node/scenes.mjs";
import { call, Script } from "../tests/adapters_node/script.mjs";

const CALLS = 20;
const RULES = [
  ...["vendor/", ".env", "~/.ssh/", "*.pem"].map((path) => ({ match: { path }, deny: "Off limits." })),
  ...["rm -rf", "git push --force", "npm publish"].map((command) => ({ match: { command }, ask: "Sure?" })),
  { match: { host: "*.prod.example.com" }, ask: "Sure?" },
  { match: { secret: true }, deny: "No credentials." },
  { match: { tool: "delete_*" }, deny: "No deleting." },
];

const load = (name) => import(`../tests/adapters_node/drivers/${name}.mjs`);
const ADAPTERS = {
  langchain: { rounds: 30, driver: async () => (await load("langchain")).langchain },
  "openai-agents": { rounds: 30, driver: async () => (await load("openai")).openai },
  "ai-6": { rounds: 60, driver: async () => (await load("ai")).aiDriver(6) },
  "ai-7": { rounds: 60, driver: async () => (await load("ai")).aiDriver(7) },
  claude: { rounds: 7, driver: async () => (await load("claude")).claude },
};

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

async function measure({ rounds, driver: loadDriver }) {
  const driver = await loadDriver();
  const home = mkdtempSync(join(tmpdir(), "hookline-"));
  const hooks = new hookline.Hooks({ rules: RULES, root: home });
  async function time(hooks) {
    const script = new Script(...Array.from({ length: CALLS }, (_, at) => [call("read", `src/file${at}.js`)]));
    const start = performance.now();
    await runOnce(driver, { hooks, script, home });
    if (script.ran.length !== CALLS) throw new Error(`${script.ran.length} of ${CALLS} calls ran`);
    return ((performance.now() - start) * 1000) / CALLS;
  }
  const pairs = [];
  for (let round = -Math.ceil(rounds / 5); round < rounds; round++) {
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
const all = () => Object.fromEntries(Object.keys(ADAPTERS).map((name) => [name, measureApart(name)]));
console.log(JSON.stringify(only ? await measure(ADAPTERS[only]) : all(), null, 2));
