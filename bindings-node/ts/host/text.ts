/** A result as a model reads it. */
export function textOf(result: unknown): string {
  if (result instanceof Error) return result.message;
  return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
}

export function withContext(text: string, context: string[]): string {
  return [text, ...context].filter(Boolean).join("\n\n");
}

/** The text of a message's content, which every framework gives as a string or as parts. */
export function textIn(content: string | readonly { type?: unknown; text?: unknown }[] = ""): string {
  if (typeof content === "string") return content;
  return content
    .flatMap(({ type, text }) => (text !== undefined && String(type).endsWith("text") ? [text] : []))
    .join("\n");
}

/** A message's content with this text in place of its own. `type` is the framework's name for a part with text. */
export function withText<Part extends { type?: unknown }>(
  content: string | Part[],
  text: string,
  type: string,
): string | Part[] {
  const others = typeof content === "string" ? [] : content.filter((part) => !String(part.type).endsWith("text"));
  return others.length === 0 ? text : [...(text ? [{ type, text } as object as Part] : []), ...others];
}
