// The `hooks` option: callbacks by name, in a plain object or as the methods of a class.

import { warn } from "./errors.js";
import type { Hooks } from "./hooks.js";
import type { EventName } from "./types.js";
import { type Fields, isRecord, keysOf } from "./values/read.js";

/** The names that are not an event's name with a small first letter. Most are GitAgent's. */
const EVENTS = new Map<string, EventName>([
  ["onSessionStart", "SessionStart"],
  ["onError", "Error"],
  ["preQuery", "BeforeModel"],
  ["postResponse", "AfterModel"],
  ["postToolFailure", "PostToolUseFailure"],
  ["onSessionEnd", "SessionEnd"],
]);

/** The engine refuses a name that is no event's. */
function eventOf(name: string): EventName {
  return EVENTS.get(name) ?? ((name.charAt(0).toUpperCase() + name.slice(1)) as EventName);
}

/** The names of an instance's callbacks. It may have other methods and fields. */
function callbacksOf(hooks: Hooks, instance: Fields): string[] {
  const names: string[] = [];
  for (let owner = instance; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    names.push(...Object.getOwnPropertyNames(owner));
  }
  const found = [...new Set(names)].filter((name) => {
    try {
      if (name !== "onVerdict") hooks.hears(eventOf(name));
    } catch (error) {
      const guess = /did you mean `(\w+)`/.exec(String(error))?.[1];
      // Only a long name, of nearly the event's length, is likelier to be a typo than a helper.
      const isTypo = guess && name.length > 7 && Math.abs(guess.length - name.length) <= 2;
      if (isTypo && typeof instance[name] === "function") {
        warn([`the method \`${name}\` of \`hooks\` is named for no event, and is never called; is it for ${guess}?`]);
      }
      return false;
    }
    return [instance[name]].flat().some((it) => typeof it === "function");
  });
  if (found.length === 0) throw new TypeError("`hooks` has no method that is named for an event, such as `preToolUse`");
  return found;
}

/** The method that each bound callback was made from, so that `off` can find it. */
export const unbound: WeakMap<object, unknown> = new WeakMap();

export function registerAll(hooks: Hooks, owner: Fields): void {
  for (const name of isRecord(owner) ? keysOf(owner) : callbacksOf(hooks, owner)) {
    for (const given of [owner[name] ?? []].flat()) {
      if (typeof given !== "function") throw new TypeError(`a callback is a function, not ${typeof given}`);
      const callback = Object.defineProperty(given.bind(owner), "name", { value: given.name });
      unbound.set(callback, given);
      if (name === "onVerdict") hooks.onVerdict(callback);
      else hooks.on(eventOf(name), callback);
    }
  }
}
