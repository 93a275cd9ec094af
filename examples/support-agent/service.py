"""A support agent as a web service. Every rule about what the agent may do is in hookline.yaml."""

import argparse
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, Depends, FastAPI, Header, HTTPException
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from scripted_model import ScriptedModel
from shop import Shop

from hookline import Denied, Hooks, TicketError
from hookline.langchain import middleware

ROLES = {"desk1": "support", "desk2": "support", "lead": "manager", "ops": "admin"}


@dataclass
class User:
    id: str
    role: str


def signed_in(x_user: Annotated[str, Header()]) -> User:
    """A real service would check a credential here."""
    if x_user not in ROLES:
        raise HTTPException(401, f"X-User is one of: {', '.join(ROLES)}.")
    return User(x_user, ROLES[x_user])


def manager(user: Annotated[User, Depends(signed_in)]) -> User:
    if user.role != "manager":
        raise HTTPException(403, "Only a manager answers tickets.")
    return user


def create_app(shop: Shop) -> FastAPI:
    hooks = Hooks.load(Path(__file__).with_name("hookline.yaml"))
    agent = create_agent(
        ScriptedModel(),
        shop.tools(),
        middleware=[middleware(hooks, user=lambda runtime: asdict(runtime.context))],
        context_schema=User,
        checkpointer=InMemorySaver(),
    )
    app = FastAPI(title="Support agent")

    async def run(update: Any, thread: str, user: User) -> dict[str, Any]:
        try:
            state = await agent.ainvoke(update, {"configurable": {"thread_id": thread}}, context=user)
        except Denied as halted:
            return {"halted": str(halted)}
        if held := state.get("__interrupt__"):
            return {"held": [pause.value for pause in held]}
        return {"reply": state["messages"][-1].text}

    @app.post("/chat/{conversation}")
    async def chat(
        conversation: str, message: Annotated[str, Body(embed=True)], user: Annotated[User, Depends(signed_in)]
    ) -> dict[str, Any]:
        return await run({"messages": [("user", message)]}, f"{user.id}/{conversation}", user)

    @app.post("/tickets/{ticket_id}/{answer}")
    async def resolve(
        ticket_id: str, answer: Literal["approve", "reject"], user: Annotated[User, Depends(manager)]
    ) -> dict[str, Any]:
        try:
            if answer == "approve":
                ticket = hooks.approve(ticket_id, by=user.id)
            else:
                ticket = hooks.reject(ticket_id, "A manager said no.", by=user.id)
        except TicketError as error:
            raise HTTPException(409, str(error)) from error
        # The approval is bound to the user whose call was held, so the run goes on as that user.
        return await run(None, ticket.session_id, User(**ticket.user))

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    uvicorn.run(create_app(Shop()), host="127.0.0.1", port=parser.parse_args().port)
