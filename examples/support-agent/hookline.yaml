# yaml-language-server: $schema=../../schema/hookline.schema.json
hooks:
  - id: listed-tools
    match:
      tool: ["!get_order", "!cancel_order", "!refund", "!run_sql", "!find_contact", "!send_email", "!fetch"]
    deny: The support agent does not have that tool.

  - id: refund-sign-off
    match: { tool: refund, when: args.amount > 100 }
    ask: A refund over 100 needs sign-off.

  - id: refund-cap
    match: { tool: refund, when: args.amount > 1000 }
    deny: A refund over 1,000 cannot be made here.

  - id: refund-count
    match: { tool: refund }
    limit: { max: 3 }
    deny: A conversation has at most three refunds.

  - id: refund-total
    match: { tool: refund }
    limit: { max: 500, sum: args.amount }
    deny: A conversation refunds at most 500.

  - id: rate
    limit: { max: 20, per: user.id, window: 1m }
    deny: That is over twenty calls in a minute. Try again shortly.

  - id: sql
    match: { tool: run_sql, when: user.role != "admin" }
    deny: Only an admin can run SQL.

  - id: order-status
    on: PostToolUse
    match: { tool: [get_order, cancel_order] }
    remember: { status: "{args.order_id: result.status}" }

  - id: pending-only
    match: { tool: cancel_order, when: 'memory.status[args.order_id] != "pending"' }
    deny: Look the order up first. Only a pending order can be cancelled.

  - id: known-addresses
    match: { tool: send_email, args: { to: { not_from: [prompt, find_contact.email] } } }
    deny: That address came from neither the user nor the address book.

  - id: listed-hosts
    match: { tool: fetch, host: ["!help.shop.example", "!*.carrier.example"] }
    deny: That host is not on the list.

  - id: loops
    limit: { max: 3, per: "[session, tool, args]", window: 1m }
    deny: The agent is repeating the same call.
    halt: true

  - id: cards
    on: [PostToolUse, PostToolUseFailure]
    redact: [secrets, card]
