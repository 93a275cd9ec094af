// The session and the user of the surrounding request or run.

import { AsyncLocalStorage } from "node:async_hooks";
import { refuseUnknown } from "./errors.js";
import type { Session } from "./types.js";

export interface Surroundings extends Session {
  /** Inside a tool that an agent has called: the call's id. An agent that starts there is a subagent. */
  callId?: string | undefined;
}

export const surroundings: AsyncLocalStorage<Surroundings> = new AsyncLocalStorage();

/**
 * Runs `work`, and all that it starts, in this session and for this user. They are the defaults of `check`, `emit`,
 * guarded functions and adapters.
 */
export function withSession<T>(session: Session, work: () => T): T {
  const outer = surroundings.getStore();
  const { sessionId = outer?.sessionId, user = outer?.user } = refuseUnknown(session, ["sessionId", "user"]);
  return surroundings.run(
    { sessionId, user, callId: sessionId === outer?.sessionId ? outer?.callId : undefined },
    work,
  );
}
