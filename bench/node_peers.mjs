// run.py copies this file to where it installs the peers.

export { checkCommand } from "cc-safety-net/api";
export { default as tapable } from "tapable";
export { runHooks } from "./node_modules/@open-gitagent/gitagent/dist/hooks.js";
