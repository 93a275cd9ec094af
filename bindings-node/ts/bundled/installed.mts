// A bundle cannot hold native code. So bundlers, which alone take the `module` condition in `exports`, are given the
// files of this folder, and those load the installed package when the bundle runs.

import { createRequire } from "node:module";

/** The exports of an entry of the package, such as `./ai`. */
export function installed(entry: string): object {
  // A CommonJS bundle has no `import.meta`.
  const bundle = import.meta.url ?? __filename;
  const load = createRequire(bundle);
  let manifest: string;
  try {
    manifest = load.resolve("hookline/package.json");
  } catch (cause) {
    throw new Error(
      `hookline has native code, so it must be installed beside the bundle, and it was not found from ${bundle}. ` +
        "Run `npm install hookline` where the bundle runs. In Next.js, add `hookline` to `serverExternalPackages`.",
      { cause },
    );
  }
  const within = createRequire(manifest);
  const { version, exports } = within(manifest);
  if (!exports[entry]) throw new Error(`hookline ${version}, which is installed beside this bundle, has no ${entry}.`);
  // A copy lacks `__esModule`, so every bundler also offers the whole as the default export, as Node does.
  return { ...within(exports[entry].default) };
}
