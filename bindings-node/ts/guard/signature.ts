// Reads a function's parameters from its source, which is the only place where their names and defaults are.

/** Stands for a default that is not written out as a literal, such as `env = process.env.TARGET`. */
export const COMPUTED: unique symbol = Symbol("computed");

/** A parameter, or a field that a parameter destructures. */
export interface Binding {
  /** A destructuring pattern has no name. */
  name?: string;
  isRest?: boolean;
  default?: unknown;
  /** The fields of an object pattern, by their keys. */
  fields?: Map<string, Binding>;
}

/**
 * White space or a comment; or a token: a string, a template, a regex where no value precedes it, a decimal number, a
 * word or a sign.
 */
const TOKEN =
  /\s+|\/\/.*|\/\*[\s\S]*?\*\/|("(?:\\[\s\S]|[^"\\])*"|'(?:\\[\s\S]|[^'\\])*'|`(?:\\[\s\S]|[^`\\])*`|(?<=[=(,[:?!&|>{]\s*)\/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\n])+\/|\d*\.\d+|[\p{ID_Continue}$]+|=>|\S)/gu;
const NAME = /^[\p{ID_Continue}$]+$/u;
/** The literals that JSON spells otherwise, or not at all. Minifiers write the first two. */
const WORDS = new Map<string, unknown>([
  ["!0", true],
  ["!1", false],
  ["undefined", undefined],
  ["void0", undefined],
  ["Infinity", Infinity],
]);

const nesting = (token: string) => ("([{".includes(token) ? 1 : ")]}".includes(token) ? -1 : 0);

/** Splits tokens at each separator that is outside all brackets. */
function split(tokens: string[], separator: string): string[][] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += nesting(token);
    if (depth === 0 && token === separator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/** A token as JSON spells it. One that is no part of a literal is left for the JSON parser to refuse. */
function asJson(token: string, next: string | undefined): string {
  if (token === "," && (next === "}" || next === "]")) return "";
  if (next === ":" && NAME.test(token)) return `"${token}"`;
  if (/^[\d.]\d|^\d/.test(token)) return String(Number(token.replaceAll("_", "")));
  if (!/^['`]/.test(token) || (token.startsWith("`") && token.includes("${"))) return token;
  return `"${token.slice(1, -1).replace(/\\(['`])|(\\.)|"/g, (_, quote, other) => quote ?? other ?? '\\"')}"`;
}

function literal(tokens: string[]): unknown {
  if (WORDS.has(tokens.join(""))) return WORDS.get(tokens.join(""));
  try {
    return JSON.parse(tokens.map((token, at) => asJson(token, tokens[at + 1])).join(""));
  } catch {
    return COMPUTED;
  }
}

function bindingOf(tokens: string[]): Binding {
  const [target = [], ...value] = split(tokens, "=");
  const [head = ""] = target;
  const binding: Binding = NAME.test(head) ? { name: head } : { isRest: head === "." };
  if (value.length > 0) binding.default = literal(tokens.slice(target.length + 1));
  if (head === "{") binding.fields = new Map(split(target.slice(1, -1), ",").flatMap(fieldOf));
  return binding;
}

/** A computed key and a rest name no field. */
function fieldOf(tokens: string[]): [string, Binding][] {
  const [key = ""] = tokens;
  const name = NAME.test(key) ? key : literal([key]);
  return typeof name === "string" ? [[name, bindingOf(tokens[1] === ":" ? tokens.slice(2) : tokens)]] : [];
}

/** A bound or native function shows none. */
export function signatureOf(fn: object): Binding[] {
  const tokens: string[] = [];
  let [depth, start] = [0, -1];
  for (const [, token] of Function.prototype.toString.call(fn).matchAll(TOKEN)) {
    if (token === undefined) continue;
    if (depth === 0 && token === "=>") return [bindingOf(tokens.slice(-1))];
    if (depth === 0 && token === "(") start = tokens.length + 1;
    depth += nesting(token);
    if (start >= 0 && depth === 0) break;
    tokens.push(token);
  }
  return split(tokens.slice(start), ",").map(bindingOf);
}
