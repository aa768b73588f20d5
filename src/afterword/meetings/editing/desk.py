"""Keeps the meetings that people are working on parsed and replayed, so that an edit costs little.

Machine texts and journal entries never change, so what is kept here cannot go out of date: each look reads
which text is current, and any entries that another process has added.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlalchemy import Engine

from afterword.domain.documents import to_json
from afterword.domain.edits import Edit, Talk
from afterword.domain.files import Blob
from afterword.domain.meeting import Meeting
from afterword.domain.transcript import Transcript
from afterword.planning.edits.journal import add_up
from afterword.planning.edits.machine import MachineText, machine_key
from afterword.planning.edits.replay import Corrected, Replayer
from afterword.store import edits
from afterword.store.files import blob_of

_DESKS = 6


@dataclass(frozen=True)
class Draft:
    """One machine text with one state of the journal on top."""

    journal: tuple[Edit, ...]
    corrected: Corrected

    @cached_property
    def blob(self) -> Blob:
        """The name that the corrected transcript has, or would have, in storage."""
        return blob_of(to_json(Transcript, self.corrected.transcript))


class Desk:
    def __init__(self, engine: Engine, meeting_id: str) -> None:
        self.lock = threading.RLock()
        self._engine = engine
        self._meeting_id = meeting_id
        self._journal: tuple[Edit, ...] = ()
        self._replayer: Replayer | None = None
        self._draft: Draft | None = None

    def journal(self) -> tuple[Edit, ...]:
        with self.lock, self._engine.connect() as connection:
            self._journal = edits.load_journal(connection, self._meeting_id, self._journal)
            return self._journal

    def draft(self, outline: Meeting, text: Blob, read: Callable[[], Transcript]) -> Draft:
        with self.lock:
            key, replayer, draft = machine_key(text), self._replayer, self._draft
            if not (replayer and replayer.machine.is_of(key, outline.participants)):
                replayer = self._replayer = Replayer(MachineText(key, read(), outline.participants))
            journal = self.journal()
            if not (draft and draft.journal is journal and draft.corrected.machine is replayer.machine):
                draft = self._draft = Draft(journal, replayer.replay(add_up(journal), self._talk))
            return draft

    def _talk(self, key: str) -> Talk:
        with self._engine.connect() as connection:
            return edits.load_talk(connection, self._meeting_id, key)


desk_of = lru_cache(maxsize=_DESKS)(Desk)
