"""Mail, publishing and webhooks, from a stored meeting to real servers."""

import json
import re
import subprocess
import sys
from datetime import timedelta

import pytest

from afterword.domain.edits import Author
from afterword.domain.errors import NotFound
from afterword.domain.meeting import Options
from afterword.importers.detect import read_input
from afterword.meetings import commands
from afterword.meetings.arrival.intake import submit
from afterword.meetings.editing.corrections import correct
from afterword.meetings.release import release_mail
from afterword.meetings.results import Results
from afterword.meetings.sending import read_saved_mail
from afterword.planning.edits.changes import LineEdit, edit_line
from afterword.store.sends import list_sends
from afterword.store.share_tables import shares
from afterword.store.shares import create_share, find_share, list_shares, revoke_share
from afterword.workflow.tables import TaskState, tasks
from afterword.workflow.views import recent_alerts
from tests.delivery.servers import SECRET, body, drive_server, parse
from tests.support.homes import environment
from tests.support.loopback import closed_port
from tests.support.stepping import step_through

PUBLIC = "https://meet.example.org"
ANNA, BORIS = "anna@example.org", "boris@example.org"


def token_in(message):
    (token,) = set(re.findall(rf"{PUBLIC}/s/(\w+)", body(message, "plain") + body(message, "html")))
    return token


def open_alerts(meeting):
    with meeting.home.engine.connect() as connection:
        return sorted(alert.stage for alert in recent_alerts(connection) if not alert.resolved_ms)


def test_nothing_leaves_unless_sending_is_asked_for(meeting, inbox, receiver, tmp_path):
    with drive_server(tmp_path / "drive") as drive:
        outlets = {"smtp_url": inbox.url, "webdav_url": drive, "webhook_url": receiver.url}
        meeting.run(Options(), webhook_secret=SECRET, **outlets)
        commands.retry(meeting.home, meeting.id, "summary")
        report = meeting.go_on()

    assert report.status == "complete"
    assert (inbox.messages, receiver.requests, list((tmp_path / "drive").iterdir())) == ([], [], [])


def test_everyone_gets_the_notes_and_the_organizer_the_recording_each_with_their_own_link(meeting, inbox):
    report = meeting.run(smtp_url=inbox.url, public_url=PUBLIC)

    assert (report.status, report.warnings) == ("complete", ())
    assert sorted(message["Subject"] for message in inbox.to(ANNA)) == [
        "Notes: Humming",
        "Recording: Humming",
    ]
    assert [message["Subject"] for message in inbox.to(BORIS)] == ["Notes: Humming"]
    assert {send.message_id for send in meeting.sends()} == {one["Message-ID"] for one in inbox.messages}
    tokens = [token_in(message) for message in inbox.messages]
    with meeting.home.engine.connect() as connection:
        for token, recipient in zip(tokens, inbox.recipients, strict=True):
            assert recipient in find_share(connection, token).label
    assert len(set(tokens)) == 3
    stored = b"".join(path.read_bytes() for path in meeting.folder.rglob("*") if path.is_file())
    assert not any(token.encode() in stored for token in tokens)


def test_no_rerun_or_retry_mails_anyone_twice(meeting, inbox):
    meeting.run(smtp_url=inbox.url)
    meeting.run(Options(), smtp_url=inbox.url)
    meeting.run(smtp_url=inbox.url, attended=True)
    for stage in ("transcript", "summary", "notes_mail", "recording_mail"):
        commands.retry(meeting.home, meeting.id, stage)
        meeting.go_on()
    with meeting.home.engine.begin() as connection:  # as if each runner had died just before its result
        connection.execute(tasks.update().where(tasks.c.once).values(state=TaskState.PARKED))

    assert meeting.run(smtp_url=inbox.url).status == "complete"
    assert len(inbox.messages) == 3


def test_a_refused_address_blocks_nobody_and_a_retry_tries_it_alone(meeting, inbox):
    inbox.refusals[BORIS] = ["550 5.1.1 No such user"]

    report = meeting.run(smtp_url=inbox.url, public_url=PUBLIC)

    (warning,) = report.warnings
    assert report.status == "complete"
    assert BORIS in warning
    assert "550 5.1.1 No such user" in warning
    assert inbox.recipients == [ANNA, ANNA]
    assert [send.state for send in meeting.sends() if send.recipient == BORIS] == ["failed"]
    assert len(meeting.shares()) == 2

    commands.retry(meeting.home, meeting.id, "notes_mail")

    assert meeting.go_on().warnings == ()
    assert inbox.recipients == [ANNA, ANNA, BORIS]


def test_a_server_that_refuses_everyone_raises_an_alert(meeting, inbox):
    inbox.refusals = {ANNA: ["550 Not today"] * 2, BORIS: ["550 Not today"]}

    assert meeting.run(smtp_url=inbox.url).status == "partial"
    assert open_alerts(meeting) == ["notes_mail"]


@pytest.mark.parametrize(
    "reply", ["553 5.7.1 Sender address rejected", "550 relay not permitted", "450 Later"]
)
def test_a_refusal_that_is_not_about_the_recipient_raises_an_alert_for_one_message(meeting, inbox, reply):
    inbox.refusals = {ANNA: [reply] * 14}

    assert meeting.run(smtp_url=inbox.url).status == "partial"
    assert "recording_mail" in open_alerts(meeting)


def test_greylisting_is_waited_out(meeting, inbox):
    inbox.refusals[BORIS] = ["451 4.7.1 Try again later"] * 5

    assert meeting.run(smtp_url=inbox.url, public_url=PUBLIC).warnings == ()
    assert len(inbox.to(BORIS)) == 1
    assert len(meeting.shares()) == 3


def test_an_unconfirmed_message_is_sent_again_with_the_same_id_and_both_links_work(meeting, inbox):
    inbox.hangs_up = 1

    meeting.run(smtp_url=inbox.url, public_url=PUBLIC)

    assert len(inbox.messages) == 4
    assert len({message["Message-ID"] for message in inbox.messages}) == 3
    with meeting.home.engine.connect() as connection:
        assert all(find_share(connection, token_in(message)) for message in inbox.messages)


@pytest.mark.parametrize(
    ("typed", "recipients", "warned"),
    [
        ("boris at example.org", [ANNA], True),
        ("boris@example.org, eve@example.org", [ANNA], True),
        ("Boris <boris@Example.ORG>", [ANNA, BORIS], False),
        ("ANNA@example.org", [ANNA], False),
        (None, [ANNA], False),
    ],
)
def test_addresses_are_read_as_people_type_them(meeting, inbox, typed, recipients, warned):
    meeting.set_email("boris", typed)

    report = meeting.run(smtp_url=inbox.url)

    assert sorted(send.recipient for send in meeting.sends() if send.kind == "notes") == recipients
    assert [typed in warning for warning in report.warnings] == [True] * warned


def test_a_person_who_asked_for_mail_is_told_when_nobody_has_an_address(meeting):
    meeting.set_email("anna", None)
    meeting.set_email("boris", None)

    assert meeting.run().warnings == ()
    assert "no participant has an email address" in meeting.run(attended=True).warnings[-1]


@pytest.mark.parametrize(("attended", "tries"), [(False, 7), (True, 3)])
def test_a_dead_server_stalls_the_mail_with_an_alert_until_a_retry(meeting, inbox, receiver, attended, tries):
    hook = {"webhook_url": receiver.url, "webhook_secret": SECRET}
    with closed_port() as port:
        report = meeting.run(smtp_url=f"smtp://me:hunter2@127.0.0.1:{port}", attended=attended, **hook)

    assert report.status == "partial"
    assert (meeting.stages["notes_mail"].status, meeting.stages["notes_mail"].attempts) == ("stalled", tries)
    assert "cannot be reached" in meeting.stages["notes_mail"].reason
    assert "hunter2" not in repr(report) + json.dumps(receiver.accepted)
    assert open_alerts(meeting) == ["notes_mail", "recording_mail"]
    assert {"alert.raised notes_mail", "meeting.partial"} <= set(receiver.heard())

    assert meeting.run(smtp_url=inbox.url, **hook).status == "complete"
    assert (len(inbox.messages), open_alerts(meeting)) == (3, [])
    assert "meeting.complete" in receiver.heard()


def test_with_no_server_mail_is_saved_and_is_still_sent_once_there_is_one(meeting, inbox):
    (warning,) = meeting.run().warnings

    folder = meeting.folder / "outbox" / meeting.id
    assert ".eml" in warning
    assert str(folder) in warning
    assert sorted(parse(path.read_bytes())["To"].addresses[0].addr_spec for path in folder.iterdir()) == [
        ANNA,
        ANNA,
        BORIS,
    ]
    assert meeting.run(smtp_url=inbox.url).warnings == ()
    assert len(inbox.messages) == 3
    commands.delete(meeting.home, meeting.id)
    assert not folder.exists()


def test_saved_mail_and_links_are_reached_through_the_database(any_home, meeting):
    meeting_id = submit(any_home, read_input(meeting.source, meeting.folder), Options(send=True))

    (warning,) = step_through(any_home, meeting_id).warnings

    assert ("afterword mail" if any_home.settings.storage_url else "outbox") in warning
    with any_home.engine.begin() as connection:
        sends = list_sends(connection, meeting_id)
        share, token = create_share(connection, meeting_id, "Vera", timedelta(days=3650))
        assert find_share(connection, token) == share
    assert [parse(read_saved_mail(any_home, meeting_id, send.id))["Message-ID"] for send in sends] == [
        send.message_id for send in sends
    ]
    assert len(sends) == 3


def test_a_link_stops_working_when_it_expires_or_is_revoked(meeting):
    with meeting.home.engine.begin() as connection:
        made = [create_share(connection, meeting.id, label, timedelta(days=1)) for label in "abc"]
        connection.execute(
            shares.update().where(shares.c.label == "a").values(expires_ms=shares.c.created_ms)
        )
        revoke_share(connection, meeting.id, made[1][0].id)
        with pytest.raises(NotFound):
            revoke_share(connection, "another meeting", made[2][0].id)

        assert [bool(find_share(connection, token)) for _, token in made] == [False, False, True]
        assert [share.label for share in list_shares(connection, meeting.id) if share.active] == ["c"]
        assert find_share(connection, made[2][0].id) is None


def test_with_no_public_url_the_transcript_is_attached_and_nothing_is_linked(meeting, inbox):
    meeting.run(smtp_url=inbox.url)

    (attached,) = inbox.to(BORIS)[0].iter_attachments()
    assert "boris boris" in attached.get_content().lower()
    assert not any("http" in body(one, "plain") or "href" in body(one, "html") for one in inbox.messages)
    assert meeting.shares() == []


def test_held_mail_leaves_the_meeting_complete_and_goes_out_corrected_on_release(meeting, inbox):
    report = meeting.run(Options(send=True, hold_mail=True), smtp_url=inbox.url)

    assert (report.status, meeting.stages["notes_mail"].status, inbox.messages) == ("complete", "waiting", [])
    line = Results(meeting.home, meeting.id).content.transcript.lines[0]
    edit = LineEdit("We decided to move the launch to the second week of March.")
    correct(
        meeting.home, meeting.id, Author("1", "Anna"), lambda draft: edit_line(draft.corrected, line.id, edit)
    )
    assert [release_mail(meeting.home, meeting.id) for _ in range(2)] == [True, False]
    assert meeting.go_on().status == "complete"
    assert len(inbox.messages) == 3
    assert "move the launch" in body(inbox.to(BORIS)[0], "plain")


def test_the_recording_is_published_once_and_the_mail_carries_its_links(meeting, inbox, tmp_path):
    with drive_server(tmp_path / "drive") as drive:
        meeting.run(smtp_url=inbox.url, webdav_url=f"{drive}/Calls/2027")
        video = tmp_path / f"drive/Calls/2027/Humming ({meeting.id})/recording.mp4"
        written = video.stat().st_mtime_ns
        commands.rename(meeting.home, meeting.id, "Renamed")
        meeting.run(smtp_url=inbox.url, webdav_url=f"{drive}/Calls/2027")

    assert video.read_bytes() == Results(meeting.home, meeting.id).open("recording.mp4").read()
    assert [path.stat().st_mtime_ns for path in (tmp_path / "drive").rglob("*.mp4")] == [written]
    text = body(inbox.to(ANNA, "Recording")[0], "plain")
    assert f"http://{drive.partition('@')[2]}/Calls/2027/Humming%20%28{meeting.id}%29/audio.m4a" in text
    assert "word" not in text.replace("Afterword", "")


def test_without_the_drive_the_mail_links_to_our_own_pages(meeting, inbox):
    with closed_port() as port:
        report = meeting.run(smtp_url=inbox.url, public_url=PUBLIC, webdav_url=f"http://127.0.0.1:{port}")

    assert (report.status, open_alerts(meeting)) == ("partial", ["publish"])
    assert token_in(inbox.to(ANNA, "Recording")[0])


def test_webhooks_are_signed_keep_their_id_through_retries_and_hold_no_speech(meeting, receiver):
    receiver.statuses = [500, 503]

    meeting.run(attended=True, webhook_url=receiver.url, webhook_secret=SECRET)
    meeting.run(attended=True, webhook_url=receiver.url, webhook_secret=SECRET)

    stages = [f"stage.done {name}" for name in ("recording", "speakers", "summary", "transcript")]
    assert receiver.heard() == ["meeting.complete", *stages]
    assert len(receiver.requests) == 7
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 5
    assert not any(b"boris" in request.body.lower() for request in receiver.requests)


def test_a_webhook_follows_no_redirect_and_a_run_without_send_does_not_repeat_it(meeting, receiver):
    receiver.statuses = [307] * 5

    meeting.run(attended=True, webhook_url=f"{receiver.url}/hook", webhook_secret=SECRET)
    meeting.run(Options(), webhook_url=f"{receiver.url}/hook", webhook_secret=SECRET)

    assert [request.path for request in receiver.requests] == ["/hook"] * 5
    assert all("redirect" in send.detail for send in meeting.sends() if send.recipient == "webhook")


def test_process_with_send_mails_from_finished_work(meeting, inbox, tmp_path):
    def afterword(*arguments):
        variables = environment(meeting.home.settings, smtp_url=inbox.url)
        command = [sys.executable, "-m", "afterword", *arguments, "--json"]
        return json.loads(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)

    report = afterword("process", meeting.source, "--out", tmp_path / "out", "--send")

    assert report["id"] == meeting.id
    assert len(inbox.messages) == 3
    assert [send["state"] for send in afterword("mail", meeting.id)] == ["sent"] * 3
