// The server's API, with the token that this tab has been given.

const TOKEN = "hookline-token";

export class ApiError extends Error {
  /** @param {number} status 0 if there was no response. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

/**
 * A long id, or a number such as `1.0`, must be shown and sent back with the digits that the tool will get.
 * @param {string} _key @param {unknown} value @param {{source?: string}} [context]
 */
function keepDigits(_key, value, context) {
  const isRespelt = typeof value === "number" && String(value) !== context?.source;
  return isRespelt && context?.source ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
}

/** @param {string} text @returns {any} */
export const parse = (text) => JSON.parse(text, keepDigits);

/** A GET, or with a body a POST. @param {string} path @param {object} [body] */
export async function request(path, body) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  // A link that was cut short often ends in an ellipsis, which no header can carry.
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "the token is wrong");
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  }).catch((error) => {
    throw new ApiError(
      0,
      error.name === "TimeoutError" ? "the server does not answer" : "the server cannot be reached",
    );
  });
  if (response.ok) return parse(await response.text());
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error ?? `the server answered ${response.status}`);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
