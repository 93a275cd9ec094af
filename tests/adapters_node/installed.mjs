// hookline as a user has it: a copy beside the frameworks, from where it can find them. A link could not.

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const here = dirname(fileURLToPath(import.meta.url));
export const root = join(here, "../..");
export const copy = join(here, "node_modules/hookline");

/** Test files run at the same time, so each file is replaced whole. */
function refresh(file) {
  const [source, target] = [join(root, file), join(copy, file)];
  if (existsSync(target) && readFileSync(source).equals(readFileSync(target))) return;
  cpSync(source, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
}

refresh("package.json");
for (const folder of ["bindings-node/lib", "examples/node"]) {
  mkdirSync(join(copy, folder), { recursive: true });
  for (const entry of readdirSync(join(root, folder), { recursive: true })) {
    if (/\.m?[jt]s$/.test(entry)) refresh(join(folder, entry));
  }
}
try {
  symlinkSync(join(root, "bindings-node/native"), join(copy, "bindings-node/native"));
} catch (error) {
  if (error.code !== "EEXIST") throw error;
}

export const hookline = await import("hookline");
export const adapters = {
  langchain: await import("hookline/langchain"),
  openai: await import("hookline/openai-agents"),
  ai: await import("hookline/ai"),
  mastra: await import("hookline/mastra"),
  claude: await import("hookline/claude"),
};
