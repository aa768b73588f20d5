"""Second step of the transcript, with Whisper or a recognition service."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from afterword.domain.clock import Span
from afterword.domain.meeting import Meeting
from afterword.domain.recognisers import Recogniser, RecogniserName
from afterword.pipeline.detection import Batch, pieces_during
from afterword.pipeline.dictation import (
    Cut,
    Dictated,
    Reel,
    Submitted,
    collect_reel,
    submit_reel,
    transcribe_here,
    transcribe_remotely,
)
from afterword.pipeline.recognition import Minute
from afterword.planning.packing import packed
from afterword.planning.reels import GAP_MS
from afterword.workflow.stages import Failure, Step

_WORK_PER_S = 0.5
_SUBMISSION_MINUTES = 5
"""SpeechKit takes 500 submissions an hour, so everyone's speech of this many minutes goes into one."""
_LONGEST_SUBMISSION_MS = 15 * 60_000
"""As base64 of WAV that is 38 MB, and the limit is 60."""


def plan_dictation(
    step: Step,
    meeting: Meeting,
    recogniser: Recogniser,
    batches: Sequence[Sequence[Batch]],
    language: str | None,
    *,
    whole: bool,
) -> tuple[list[Minute], str | None]:
    """The first minutes of `batches` whose words are final, and the language that was heard most."""
    polled = recogniser.name is RecogniserName.SPEECHKIT
    if polled and language is None:
        step.warn("SpeechKit writes no capitals or punctuation unless it is told the language. Name it.")
    size = _SUBMISSION_MINUTES if polled else 1
    settled = len(batches) if whole else len(batches) // size * size
    minutes: list[Minute] = []
    letters: Counter[str] = Counter()
    for first in range(0, settled, size):
        window = batches[first : first + size]
        waiting = [batch for minute in window for batch in minute]
        # Whisper's times are too loose to trust with the change from one speaker to the next.
        groups = (
            packed(waiting, _length_ms, _LONGEST_SUBMISSION_MS) if polled else ([batch] for batch in waiting)
        )
        reels = [Reel(recogniser, tuple(map(cut_of, group)), language) for group in groups]
        results = [
            _polled(step, reel, meeting.transcript_restarts) if polled else _direct(step, reel)
            for reel in reels
        ]
        if len(minutes) == first and all(results):
            blobs = (blob for result in filter(None, results) for blob in result.passages)
            minutes += [[(batch.sound, next(blobs)) for batch in minute] for minute in window]
            for result in filter(None, results):
                letters.update(result.letters)
    return minutes, max(letters, key=letters.__getitem__, default=None)


def cut_of(batch: Batch) -> Cut:
    extent = Span(batch.passages[0].span.start_ms, batch.passages[-1].span.end_ms)
    return Cut(pieces_during(batch.sound, extent), batch.passages)


def _length_ms(passages_of: Batch | Cut) -> int:
    return sum(passage.span.length_ms + GAP_MS for passage in passages_of.passages)


def _work_s(reel: Reel) -> float:
    return _WORK_PER_S * sum(map(_length_ms, reel.cuts)) / 1000


def _direct(step: Step, reel: Reel) -> Dictated | None:
    chosen = transcribe_here if reel.recogniser.name is RecogniserName.WHISPER else transcribe_remotely
    return step.want([chosen.job(reel, work_s=_work_s(reel))])[0]


def _polled(step: Step, reel: Reel, restarts: int) -> Dictated | None:
    """A retry first asks again about the task that was paid for, and submits anew only if that fails too."""
    (ticket,) = step.want([submit_reel.job(reel, work_s=_work_s(reel) / 10)])
    if ticket is None:
        return None
    (outcome,) = step.peek([collect_reel.job(Submitted(ticket, tuple(reel.passages()), reel.recogniser))])
    if not isinstance(outcome, Failure):
        return outcome
    if reel.take >= restarts:
        raise outcome
    return _polled(step, replace(reel, take=reel.take + 1), restarts)
