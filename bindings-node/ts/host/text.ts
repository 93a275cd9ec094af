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
