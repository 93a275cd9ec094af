import asyncio
import queue

from hookline import Hooks, deny, halt, session


def test_a_callback_takes_a_condition_and_can_end_the_run():
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: halt("Too much."), when="args.amount > 100")
    assert hooks.check("refund", {"amount": 5})
    verdict = hooks.check("refund", {"amount": 500})
    assert (verdict.action, verdict.directives["continue"]) == ("deny", False)


def test_a_callback_that_only_observes_changes_nothing():
    hooks = Hooks()
    hooks.pre_tool_use(lambda call: deny("No."), id="trial", mode="observe")
    verdict = hooks.check("refund", {})
    assert (verdict.allowed, verdict.observed) == (True, [{"hook": "trial", "action": "deny", "reason": "No."}])


def test_tickets_have_their_user_and_callbacks_hear_of_them():
    hooks, heard = Hooks([{"ask": "Sure?"}]), []
    hooks.on(["TicketOpened", "TicketResolved"], lambda event: heard.append(event.hook_event_name))
    with session("s1", user={"id": "u1"}):
        hooks.check("refund", {})
    (ticket,) = hooks.pending(user="u1")
    assert (ticket.user, hooks.pending(user="u2")) == ({"id": "u1"}, [])
    assert (hooks.approve(ticket.ticket).state, heard) == ("approved", ["TicketOpened", "TicketResolved"])


def test_an_async_callback_hears_that_a_ticket_is_resolved_with_or_without_a_loop():
    hooks, heard = Hooks([{"ask": "Sure?"}]), queue.SimpleQueue()

    @hooks.ticket_resolved
    async def notify(event):
        await asyncio.sleep(0)
        heard.put(event.tool_name)

    async def within_a_loop():
        assert hooks.reject(hooks.check("cancel", {}).ticket).state == "rejected"
        return await asyncio.to_thread(heard.get, timeout=30)

    assert (hooks.approve(hooks.check("refund", {}).ticket).state, heard.get_nowait()) == ("approved", "refund")
    assert asyncio.run(within_a_loop()) == "cancel"
