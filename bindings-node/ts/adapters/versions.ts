// The installed frameworks, against the versions in `peerDependencies`. Not every package manager enforces those.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HooklineError, warn } from "../errors.js";

const checked = new Set<string>();

/** Some packages do not export their `package.json`. A bundled program has none at all. */
function installedVersion(name: string): string | undefined {
  const file = require.resolve
    .paths(name)
    ?.map((folder) => join(folder, name, "package.json"))
    .find(existsSync);
  return file && JSON.parse(readFileSync(file, "utf8")).version;
}

const isBelow = (version: string, bound: string) => version.localeCompare(bound, "en", { numeric: true }) < 0;

/** Throws for a package that is too old, and warns of one that is newer than any that the adapter is known to fit. */
export function requireVersions(...names: string[]): void {
  for (const name of names.filter((name) => !checked.has(name))) {
    const range: string = require("../../../package.json").peerDependencies[name];
    const [lowest = "", beyond = ""] = range.match(/[\d.]+/g) ?? [];
    const version = installedVersion(name);
    const found = `hookline works with ${name} ${range}, and ${version} is installed`;
    if (version && isBelow(version, lowest)) throw new HooklineError(`${found}. Upgrade ${name}.`);
    if (version && !isBelow(version, beyond))
      warn([`${found}. Check that your hooks still fire, or upgrade hookline.`]);
    checked.add(name);
  }
}

/** The error for a private name that an adapter needs, and that this version of its framework lacks. */
export function lacks(name: string, feature: string): HooklineError {
  return new HooklineError(`this version of ${name} lacks ${feature}, which hookline needs. Upgrade hookline.`);
}
