from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import HttpUrl

from afterword.domain.errors import Conflict, NotFound, UnusableInput
from afterword.domain.scopes import Scope
from afterword.meetings.people import access, accounts, sessions, tokens
from afterword.meetings.refusals import Forbidden, NotSignedIn, Throttled
from afterword.store.service_tables import sign_in_attempts
from afterword.store.tables import metadata
from tests.service.calls import new_meeting, put_chunk, with_settings
from tests.support.homes import eventually
from tests.support.service import PASSWORD, serving

EMPTY = {"participants": []}


def test_the_database_holds_no_password_token_or_cookie(service, api, home):
    user = service.user("anna")
    meeting = new_meeting(api)
    service.browser().post("/api/v1/session", json={"login": PASSWORD, "password": "in the wrong box"})
    secrets = [
        PASSWORD,
        service.token(user),
        service.browser("anna").cookies["afterword"],
        api.post(f"/meetings/{meeting}/invitations", json={"name": "Gleb"}).json()["token"],
    ]

    with home.engine.connect() as connection:
        dump = str([connection.execute(table.select()).all() for table in metadata.sorted_tables])

    assert "$argon2id$" in dump
    assert [secret for secret in secrets if secret in dump] == []


def test_a_login_is_the_same_however_it_is_typed(home):
    user = accounts.create_user(home, " Анна@Example.org ", "мой пароль длинный")

    assert sessions.check_password(home, "анна@example.ORG", "мои\u0306 пароль длинный", "") == user.id
    with pytest.raises(Conflict):
        accounts.create_user(home, "АННА@example.org", PASSWORD)
    with pytest.raises(UnusableInput, match="10"):
        accounts.create_user(home, "boris", "short")


def test_guesses_are_throttled_even_in_parallel_and_lock_nobody_else_out(any_home):
    anna = accounts.create_user(any_home, "anna", PASSWORD)

    def guess(password):
        with pytest.raises((NotSignedIn, Throttled)) as refusal:
            sessions.check_password(any_home, "anna", password, "192.0.2.1")
        return refusal.type

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(guess, "abcdefghijkl"))
    outcomes += map(guess, "mnopq")

    assert outcomes.count(NotSignedIn) == sessions.TRIES_AT_A_LOGIN_FROM_AN_ADDRESS
    assert guess(PASSWORD) is Throttled
    assert sessions.check_password(any_home, "anna", PASSWORD, "192.0.2.2") == anna.id
    with any_home.engine.begin() as connection:
        connection.execute(sign_in_attempts.update().values(at_ms=sign_in_attempts.c.at_ms - 16 * 60_000))
    assert sessions.check_password(any_home, "anna", PASSWORD, "192.0.2.1") == anna.id


def test_a_throttled_browser_is_told_how_long_to_wait(service):
    browser = service.browser()

    answers = [browser.post("/api/v1/session", json={"login": "x", "password": "y"}) for _ in range(6)]

    assert [answer.status_code for answer in answers] == [401] * 5 + [429]
    assert answers[-1].headers["retry-after"] == "900"


def test_a_cookie_changes_nothing_unless_the_request_comes_from_our_own_pages(service):
    service.user("anna")
    browser = service.browser("anna")
    port = browser.base_url.port

    def create(**headers):
        return browser.post("/api/v1/meetings", json=EMPTY, headers=headers).status_code

    assert create() == create(origin=f"http://localhost:{port}", host=f"localhost:{port}") == 201
    assert create(origin="https://elsewhere.example") == create(origin="null") == 403
    assert create(origin="http://127.0.0.1:1") == 403
    assert create(origin=f"http://rebound.example:{port}", host=f"rebound.example:{port}") == 403
    del browser.headers["origin"]
    assert create() == 403
    assert browser.get("/api/v1/meetings").status_code == 200


def test_behind_a_proxy_the_public_name_is_ours_and_the_cookie_needs_tls(home):
    with serving(with_settings(home, public_url=HttpUrl("https://meet.example.org"))) as service:
        service.user("anna")
        signed_in = service.browser().post(
            "/api/v1/session",
            json={"login": "anna", "password": PASSWORD},
            headers={"Origin": "https://meet.example.org", "X-Forwarded-Proto": "https"},
        )

    name, *attributes = signed_in.headers["set-cookie"].split("; ")
    assert name.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(attributes)


def test_signing_out_a_new_password_and_removal_each_end_what_they_should(service, home):
    anna = service.user("anna")
    first, second, token = (
        service.browser("anna"),
        service.browser("anna"),
        service.client(service.token(anna)),
    )
    meeting, cookie = new_meeting(token), first.cookies["afterword"]

    first.delete("/api/v1/session")
    assert access.identify(home, cookie) is None
    assert second.get("/api/v1/meetings").status_code == 200
    accounts.set_password(home, anna.id, "another few words")
    assert (second.get("/api/v1/meetings").status_code, token.get("/meetings").status_code) == (401, 200)
    accounts.delete_user(home, anna.id)
    assert token.get("/meetings").status_code == 401
    assert service.client(service.token()).get(f"/meetings/{meeting}").status_code == 200


def test_tokens_and_links_stop_working_when_they_expire_or_are_revoked(service, api, home):
    anna, boris = (access.identify(home, service.token(service.user(login))) for login in ("anna", "boris"))
    meeting = new_meeting(api)
    share, brief = (api.post(f"/meetings/{meeting}/shares", json={"days": days}).json() for days in (1, 1e-6))
    invitation = api.post(f"/meetings/{meeting}/invitations", json={"name": "Gleb"}).json()

    with pytest.raises(NotFound):
        tokens.revoke_token(home, boris, anna.credential_id)
    tokens.revoke_token(home, anna, anna.credential_id)
    api.delete(f"/meetings/{meeting}/shares/{share['id']}")
    api.delete(f"/meetings/{meeting}/invitations/{invitation['id']}")

    assert [token.login for token in tokens.list_tokens(home, access.OPERATOR)] == [None, "boris"]
    short_lived = tokens.create_token(home, "brief", user_id=None, days=1e-6)
    for secret in (share["token"], brief["token"], invitation["token"], short_lived):
        eventually(lambda secret=secret: access.identify(home, secret) is None, within_s=10)


def test_only_the_holder_of_the_setup_key_creates_the_first_administrator_and_only_once(any_home):
    key, spare = accounts.new_setup_key(any_home), accounts.new_setup_key(any_home)
    for wrong in ("", "aw_guess", tokens.create_token(any_home, "server", Scope.INGEST, user_id=None)):
        with pytest.raises(Forbidden):
            accounts.create_first_admin(any_home, wrong, "stranger", PASSWORD)
    with pytest.raises(UnusableInput):
        accounts.create_first_admin(any_home, key, " ", PASSWORD)
    assert access.identify(any_home, key) is None

    anna = accounts.create_first_admin(any_home, key, "anna", PASSWORD)

    assert (anna.admin, accounts.needs_setup(any_home)) == (True, False)
    for used in (key, spare):
        with pytest.raises(Forbidden):
            accounts.create_first_admin(any_home, used, "stranger", PASSWORD)
    with pytest.raises(Conflict, match="only administrator"):
        accounts.delete_user(any_home, anna.id)


def test_a_conferencing_servers_meeting_belongs_to_its_organiser_and_outlives_a_change_of_token(service, api):
    anna = service.client(service.token(service.user("anna@example.org")))
    old, new, other = (
        service.client(service.token(None, Scope.INGEST, name)) for name in ("jitsi", "jitsi", "bbb")
    )
    people = [{"id": "anna", "email": "Anna@example.org"}]
    hers, nobodys = (
        new_meeting(old, participants=people, organizer="anna"),
        new_meeting(old, participants=people),
    )

    assert [one["id"] for one in anna.get("/meetings").json()["meetings"]] == [hers]
    assert [put_chunk(client, nobodys).status_code for client in (other, new)] == [404, 201]
    assert put_chunk(other, new_meeting(api)).status_code == 201
    assert put_chunk(other, new_meeting(anna)).status_code == 404
    assert old.get(f"/meetings/{hers}").status_code == 403


def test_a_guest_adds_their_own_tracks_and_name_and_nothing_else(service, api):
    meeting = new_meeting(api)
    invitation = api.post(f"/meetings/{meeting}/invitations", json={"name": "Gleb"}).json()
    guest, own = service.client(invitation["token"]), invitation["participant"]
    own_entry = f"/meetings/{meeting}/participants/{own}"

    assert put_chunk(guest, meeting, participant=own).status_code == 201
    assert guest.put(own_entry, json={"name": "Глеб"}).status_code == 204
    assert guest.put(own_entry, json={"email": "gleb@example.org"}).status_code == 403
    assert put_chunk(guest, meeting).status_code == 403
    assert put_chunk(guest, new_meeting(api), participant=own).status_code == 404
