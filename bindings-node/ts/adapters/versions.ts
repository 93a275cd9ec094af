// The installed frameworks, against the versions in `peerDependencies`. Not every package manager enforces those.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addon } from "../addon.js";
import { HooklineError, typed } from "../errors.js";

const checked = new Set<string>();

/** Some packages do not export their `package.json`. A bundled program has none at all. */
function installedVersion(name: string): string | undefined {
  const files = require.resolve.paths?.(name)?.map((folder) => join(folder, name, "package.json"));
  const file = files?.find(existsSync);
  return file && JSON.parse(readFileSync(file, "utf8")).version;
}

export function requireVersions(...names: string[]): void {
  for (const name of names.filter((name) => !checked.has(name))) {
    const range: string = require("../../../package.json").peerDependencies[name];
    const [least = "", below = ""] = range.match(/[\d.]+/g) ?? [];
    const version = installedVersion(name);
    if (version) typed(() => addon.checkVersion(name, version, least, below));
    checked.add(name);
  }
}

/** The error for a private name that an adapter needs, and that this version of its framework lacks. */
export function lacks(name: string, feature: string): HooklineError {
  return new HooklineError(`this version of ${name} lacks ${feature}, which hookline needs. Upgrade hookline.`);
}
