"""Puts the web app together. Nothing that it imports may load PyAV or a model."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from afterword.meetings.arrival.chunks import ChunkIntake
from afterword.meetings.home import Home
from afterword.web.api import (
    ask,
    corrections,
    files,
    live,
    meetings,
    operations,
    reference,
    search,
    session,
    sharing,
    uploads,
)
from afterword.web.chores import doing_chores
from afterword.web.guard import Guard
from afterword.web.pages.site import add_pages, error_page
from afterword.web.problems import DOCUMENTED_FAILURES, explain_failures

API = "/api/v1"


def create_app(home: Home) -> FastAPI:
    app = FastAPI(
        title="Afterword",
        version=version("afterword"),
        lifespan=doing_chores,
        generate_unique_id_function=lambda route: route.name,
        responses=DOCUMENTED_FAILURES,
        docs_url=None,
        redoc_url=None,
        strict_content_type=False,  # `Guard` keeps other sites out, whatever type they claim
        # Traces would carry paths, and share links have their secret there.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.home = home
    app.state.chunk_intake = ChunkIntake(home)
    app.add_middleware(uploads.TusEnvelope, path=f"{API}/uploads")
    app.add_middleware(Guard, settings=home.settings)
    explain_failures(app, error_page)

    api = APIRouter(prefix=API)
    for module in (live, uploads, meetings, files, corrections, search, ask, sharing, session):
        api.include_router(module.router)
    app.include_router(api)
    app.include_router(files.links)
    app.include_router(operations.router)
    app.include_router(reference.router)
    app.mount(reference.ASSETS_PATH, reference.assets)
    add_pages(app)
    return app
