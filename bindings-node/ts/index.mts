// One implementation serves both module systems, so `instanceof` holds across them.

export * from "./index.js";
export { default } from "./index.js";
