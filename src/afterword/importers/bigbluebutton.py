"""BigBlueButton's raw archive. It holds more than may be shown, so `events.xml` decides what is kept."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from xml.etree import ElementTree

from afterword.domain.clock import Span, clock_time, merge_spans
from afterword.domain.errors import UnusableInput
from afterword.domain.intake import Input
from afterword.domain.limits import MAX_MEETING_MS
from afterword.domain.meeting import TrackKind
from afterword.importers.folder import Folder, base_name
from afterword.importers.gathering import Recording, gather, unix_time
from afterword.planning.stretches import common

EVENTS = "events.xml"

_STARTS = {
    "StartRecordingEvent": TrackKind.FILE,
    "AudioTrackPublishedEvent": TrackKind.MICROPHONE,
    "StartWebRTCShareEvent": TrackKind.CAMERA,
    "StartWebcamShareEvent": TrackKind.CAMERA,
    "StartWebRTCDesktopShareEvent": TrackKind.SCREEN,
    "DeskshareStartedEvent": TrackKind.SCREEN,
}
_STOPS = {
    "StopRecordingEvent",
    "AudioTrackUnpublishedEvent",
    "StopWebRTCShareEvent",
    "StopWebcamShareEvent",
    "StopWebRTCDesktopShareEvent",
    "DeskshareStoppedEvent",
}
_OTHERS = {
    "RecordStatusEvent",
    "ParticipantJoinEvent",
    "ParticipantStatusChangeEvent",
    "AssignPresenterEvent",
    "MeetingConfigurationEvent",
    "WebcamsOnlyForModeratorEvent",
}
# The second is how some versions spell it.
_CAMERA_LOCKS = ("webcamsOnlyForModerator", "webacmsOnlyForModerator")
_MAX_RECORDINGS = 20_000


@dataclass(frozen=True, slots=True)
class _Event:
    at_ms: int
    name: str
    fields: dict[str, str]

    @property
    def user(self) -> str:
        return _plain_id(self.fields.get("userId") or self.fields.get("userid", ""))

    @property
    def file(self) -> str:
        return base_name(
            self.fields.get("filename") or self.fields.get("file") or f"{self.fields.get('stream')}.flv"
        )


@dataclass
class _Share:
    kind: TrackKind
    user: str
    file: str
    start_ms: int
    end_ms: int


@dataclass
class _Story:
    """What the events add up to, on the server's clock. Each switch is a list of (when, on)."""

    end_ms: int
    shares: list[_Share] = field(default_factory=list)
    recording: list[tuple[int, bool]] = field(default_factory=list)
    unlocked: list[tuple[int, bool]] = field(default_factory=list)
    moderating: defaultdict[str, list[tuple[int, bool]]] = field(default_factory=lambda: defaultdict(list))
    names: dict[str, str] = field(default_factory=dict)
    same_as: dict[str, str] = field(default_factory=dict)


def read(folder: Folder) -> Input | None:
    if not (folder.path / EVENTS).is_file():
        return None
    title, epoch_ms, events = _parse(folder.path / EVENTS)
    story = _follow(events)
    on_record = _while_on(story.recording, story.end_ms)
    if not on_record:
        raise UnusableInput(
            "Nobody pressed Record in this BigBlueButton meeting, so all of it is off the record.",
            f"If everyone agrees to its use, add a RecordStatusEvent to {EVENTS}.",
        )
    shifts_ms = accumulate((span.length_ms for span in on_record), initial=0)
    clock = [(span, at_ms - span.start_ms) for span, at_ms in zip(on_record, shifts_ms, strict=False)]
    if (length_ms := sum(span.length_ms for span in on_record)) > MAX_MEETING_MS:
        raise UnusableInput(f"{EVENTS} has {clock_time(length_ms)} on the record, which is past the limit.")

    recordings, hidden = [], False
    for share in story.shares:
        whole = [Span(share.start_ms, share.end_ms)]
        allowed = _both(whole, _public(story, share.user)) if share.kind is TrackKind.CAMERA else whole
        hidden |= _both(allowed, on_record) != _both(whole, on_record)
        person = None if share.kind is TrackKind.FILE else story.same_as.get(share.user, share.user)
        for stretch, shift_ms in clock:
            for span in _both(allowed, [stretch]):
                keep = Span(span.start_ms + shift_ms, span.end_ms + shift_ms)
                path, start_ms = folder.named(share.file), share.start_ms + shift_ms
                recordings.append(
                    Recording(person, share.kind, share.file, path, start_ms, keep.end_ms, keep=keep)
                )
        if len(recordings) > _MAX_RECORDINGS:
            raise UnusableInput(f"{EVENTS} cuts the media into over {_MAX_RECORDINGS} pieces.")

    notices = []
    if off_ms := story.end_ms - events[0].at_ms - length_ms:
        notices.append(f"What was off the record ({clock_time(off_ms)} in all) is left out.")
    if hidden:
        notices.append("Cameras are left out for as long as only moderators could see them.")
    if any(one.kind is TrackKind.FILE for one in recordings):
        notices.append(
            "The archive has mixed sound, so its speakers are told apart by voice and have no names."
        )
    started_at = unix_time(on_record[0].start_ms + epoch_ms) if epoch_ms is not None else None
    return gather(title or folder.path.name, recordings, story.names, started_at=started_at, notices=notices)


def _parse(path: Path) -> tuple[str, int | None, list[_Event]]:
    """The title, what turns the events' clock into Unix time, and the events that matter, with both ends."""
    title, epoch_ms, events, last_ms = "", None, list[_Event](), 0
    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag == "metadata":
                title = element.get("meetingName", title)
            elif element.tag == "event":
                at_ms, name = int(element.get("timestamp", "")), element.get("eventname", "")
                last_ms = max(last_ms, at_ms)
                if epoch_ms is None and (utc := element.findtext("timestampUTC")):
                    epoch_ms = int(utc) - at_ms
                if not events or name in _STARTS or name in _STOPS or name in _OTHERS:
                    events.append(_Event(at_ms, name, {one.tag: (one.text or "").strip() for one in element}))
                element.clear()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UnusableInput(
            f"{EVENTS} cannot be read ({error}), so it is unknown what was on the record.", "Copy it again."
        ) from error
    return title, epoch_ms, [*sorted(events, key=lambda event: event.at_ms), _Event(last_ms, "", {})]


def _follow(events: Sequence[_Event]) -> _Story:
    story = _Story(events[-1].at_ms, unlocked=[(events[0].at_ms, True)])
    shares: dict[str, _Share] = {}
    first_ids: dict[str, str] = {}
    presenter = ""
    for event in events:
        at_ms, fields = event.at_ms, event.fields
        if (kind := _STARTS.get(event.name)) and event.file not in shares:
            if kind is TrackKind.MICROPHONE and fields.get("source") == "screen_share_audio":
                kind = TrackKind.SCREEN_AUDIO
            in_name = _plain_id([*event.file.split("-"), ""][1])
            user = event.user or (presenter if kind is TrackKind.SCREEN else in_name) or kind.value
            shares[event.file] = _Share(kind, user, event.file, at_ms, story.end_ms)
        elif event.name in _STOPS and event.file in shares:
            shares[event.file].end_ms = min(at_ms, shares[event.file].end_ms)
        elif event.name == "RecordStatusEvent":
            story.recording.append((at_ms, fields.get("status", "").lower() == "true"))
        elif event.name == "ParticipantJoinEvent":
            story.names[event.user] = fields.get("name", "")
            story.same_as[event.user] = first_ids.setdefault(
                fields.get("externalUserId") or event.user, event.user
            )
            story.moderating[event.user].append((at_ms, fields.get("role") == "MODERATOR"))
        elif event.name == "ParticipantStatusChangeEvent" and fields.get("status") == "role":
            story.moderating[event.user].append((at_ms, fields.get("value") == "MODERATOR"))
        elif event.name == "AssignPresenterEvent":
            presenter = event.user
        story.unlocked += [
            (at_ms, fields[name].lower() == "false") for name in _CAMERA_LOCKS if name in fields
        ]
    story.shares = list(shares.values())
    return story


def _plain_id(user: str) -> str:
    """A person's second connection has a number after their id."""
    return re.sub(r"(?<=\w{4})_\d{1,3}$", "", user)


def _public(story: _Story, user: str) -> list[Span]:
    """When everyone could see this person's camera."""
    switches = (story.unlocked, story.moderating[user])
    return merge_spans(span for switch in switches for span in _while_on(switch, story.end_ms))


def _while_on(switch: Sequence[tuple[int, bool]], end_ms: int) -> list[Span]:
    ends_ms = [*(at_ms for at_ms, _ in switch[1:]), end_ms]
    spans = (Span(at_ms, until_ms) for (at_ms, on), until_ms in zip(switch, ends_ms, strict=False) if on)
    return merge_spans(span for span in spans if span.length_ms > 0)


def _both(some: Iterable[Span], others: Sequence[Span]) -> list[Span]:
    return [common(one, other) for one in some for other in others if one.overlap_ms(other)]
