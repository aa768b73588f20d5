"""Walks every route that the app has, so a new one is closed to outsiders until it is listed here."""

import re
import shutil
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from fastapi.routing import iter_route_contexts
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable

from afterword.domain.scopes import Scope
from afterword.meetings.home import open_home
from afterword.meetings.people import accounts
from afterword.meetings.settings import Settings
from afterword.store.tables import metadata
from afterword.workflow.tables import flows, stages
from tests.service.calls import TUS, begin_upload, id_of, new_meeting
from tests.support.service import serving

TITLE = "Humming"
OPEN = (
    r"GET /(healthz|openapi\.json|docs.*|static.*)|\w+ /(login|setup)|OPTIONS /api/v1/uploads|POST .*/session"
)
# Whatever names nothing of Anna's and is not the administrators', if it shows and changes nothing of hers.
MEMBER = rf"{OPEN}|(?!\w+ /(users|operations|metrics))[^{{]*"
MEETING = r"/api/v1/meetings/\{meeting_id\}"
ALLOWED = {
    "stranger": OPEN,
    "user": MEMBER,
    "user's browser": MEMBER,
    "ingest token": rf"{OPEN}|POST /api/v1/(meetings|uploads)",
    "metrics token": rf"{OPEN}|GET /metrics",
    "guest": rf"{OPEN}|GET /join/\{{token\}}(/state)?",
    "share link": rf"{OPEN}|GET /s/\{{token\}}.*|GET {MEETING}(/files.*|/transcript|/lines/.*|/matches)?"
    r"|GET /api/v1/search|GET /meetings/\{meeting_id\}",
}


@pytest.fixture(scope="module")
def world(tmp_path_factory, processed):
    """Anna's finished meeting, with one of everything that a path can name."""
    folder, meeting = processed
    home = open_home(Settings(home=shutil.copytree(folder, tmp_path_factory.mktemp("walked") / "home")))
    with serving(home) as service:
        service.user("root", admin=True)
        anna = accounts.find_user(home, "owner")
        api = service.client(service.token(anna))
        share = api.post(f"/meetings/{meeting}/shares").json()
        invitation = api.post(f"/meetings/{meeting}/invitations", json={"name": "Gleb"}).json()
        names = {
            "meeting_id": meeting,
            "upload_id": id_of(begin_upload(api, 10)),
            "share_id": share["id"],
            "invitation_id": invitation["id"],
            "send_id": api.get(f"/meetings/{meeting}/mail").json()[0]["id"],
            "user_id": anna.id,
            "participant": "anna",
            "kind": "microphone",
            "name": "transcript.json",
            "stage": "transcript",
            "token": "aw_wrong",
        }
        yield service, api, names, {"share link": share["token"], "guest": invitation["token"]}
    home.engine.dispose()


def every_route(app):
    for route in iter_route_contexts(app.routes):
        for method in sorted(route.methods or {"GET"}):
            if method != "HEAD" or "GET" not in route.methods:
                yield method, route.path_format


def filled(pattern, names):
    return re.sub(r"\{(\w+)\}", lambda slot: names.get(slot[1], "1"), pattern)


def rows_about(home, names):
    """All that is stored of Anna and her meeting."""
    tables = [*metadata.sorted_tables, flows, stages]
    tables = [table for table in tables if table.name != "load_samples" and "search" not in table.name]
    with home.engine.connect() as connection:
        rows = [str(row) for table in tables for row in connection.execute(table.select())]
    return {row for row in rows if names["meeting_id"] in row or names["user_id"] in row}


def client_of(who, service, links):
    if who == "user's browser":
        service.user("vera")
        return service.browser("vera")
    secret = {
        "user": lambda: service.token(service.user("boris")),
        "ingest token": lambda: service.token(None, Scope.INGEST),
        "metrics token": lambda: service.token(None, Scope.METRICS),
    }.get(who, lambda: links.get(who))()
    return service.client(secret)


@pytest.mark.parametrize("who", ALLOWED)
def test_every_route_keeps_a_meeting_from_those_it_is_not_for(world, who):
    service, _, names, links = world
    client, names = client_of(who, service, links), names | {"token": links.get(who, names["token"])}
    # Signing out comes last.
    routes = sorted(every_route(service.app), key=lambda route: route[1].endswith(("/session", "/logout")))
    before, let_in, leaked = rows_about(service.home, names), [], []

    for method, pattern in routes:
        answer = client.request(
            method, service.url + filled(pattern, names), params={"q": "anna"}, headers=TUS
        )
        sent_to_sign_in = answer.headers.get("location", "").startswith(("/login", "/setup"))
        refused = answer.status_code in (401, 403, 404) or sent_to_sign_in
        assert answer.status_code < 500
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        if not (refused or re.fullmatch(ALLOWED[who], f"{method} {pattern}")):
            let_in.append((method, pattern, answer.status_code))
        if "@example.org" in answer.text or (TITLE in answer.text and who not in links):
            leaked.append((method, pattern))

    assert len(routes) > 30
    assert (let_in, leaked) == ([], [])
    assert rows_about(service.home, names) == before


def test_the_walk_names_real_things_so_their_owner_and_a_link_get_in(world):
    service, api, names, links = world
    paths = ["", "/files/{name}", "/shares", "/mail/{send_id}"]
    shared = service.client(links["share link"])

    assert {api.get(filled("/meetings/{meeting_id}" + path, names)).status_code for path in paths} == {200}
    assert api.get(f"/uploads/{names['upload_id']}").status_code == 200
    assert shared.get(f"/meetings/{names['meeting_id']}").json()["title"] == TITLE
    assert shared.get(f"/meetings/{new_meeting(api)}").status_code == 404
    assert service.browser().get(f"/s/{links['share link']}/files/recording.mp4").status_code == 200


def test_no_request_that_schemathesis_can_make_is_a_server_error(world):
    service, api, names, _ = world
    schemathesis.serializer.alias("application/offset+octet-stream", "application/octet-stream")
    schema = schemathesis.openapi.from_dict(service.app.openapi())
    operations = [found.ok() for found in schema.get_all_operations()]
    failures = []

    # Deleting comes last, so that the other operations reach real things.
    for operation in sorted(operations, key=lambda one: (one.method == "delete", -len(one.path))):
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=5, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def call(case):
                for name in {"meeting_id", "upload_id", "stage"} & set(case.path_parameters or ()):
                    case.path_parameters[name] = names[name]
                headers = TUS | {"Authorization": api.headers["authorization"]}
                answer = case.call(base_url=service.url, headers=headers)
                if answer.status_code >= 500:
                    failures.append(case.as_curl_command())

            with suppress(Unsatisfiable, SkipTest):  # nothing about the operation can be made wrong
                call()

    assert len(operations) > 25
    assert failures == []
