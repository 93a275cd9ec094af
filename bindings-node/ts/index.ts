export { allow, approve, ask, context, defer, deny, halt, modify, synthesize } from "./answers.js";
export {
  ApprovalRequired,
  Denied,
  HooklineError,
  PolicyError,
  Refusal,
  StoreError,
  TicketError,
  ToolError,
} from "./errors.js";
export { Hooks } from "./hooks.js";
export { withSession } from "./session.js";
export type * from "./types.js";
