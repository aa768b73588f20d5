"""For load balancers and Prometheus."""

import sqlalchemy as sa
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from afterword.meetings.metrics import Metrics
from afterword.meetings.people.access import Role, require_role
from afterword.web.callers import CurrentHome, Known

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
def health(home: CurrentHome) -> dict[str, str]:
    """Open to all. 503 while the database does not answer."""
    with home.engine.connect() as connection:
        connection.execute(sa.select(1))
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(caller: Known, home: CurrentHome) -> Response:
    """Behind a proxy every request comes from loopback, so even that needs a token."""
    require_role(caller, Role.ADMIN, Role.MONITOR)
    return Response(generate_latest(Metrics(home)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
