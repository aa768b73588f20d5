"""The tasks that turn passages into words with another recogniser than the built-in one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from afterword.domain.documents import to_json
from afterword.domain.files import Blob
from afterword.domain.prepared import SoundPiece
from afterword.domain.recognisers import ANSWER_TIMEOUT_S, Dictation, Recogniser
from afterword.domain.speech import SAMPLES_PER_MS, SPEECH_RATE, Floats
from afterword.pipeline.tools import Queue, Tools
from afterword.planning.passages import Passage, Recognised
from afterword.planning.reels import GAP_MS, joined, trimmed, unreel
from afterword.planning.word_times import align, spread, tokens_of
from afterword.workflow.tasks import NotYet, Retry, Wait, task

# Two minutes in all, which outlasts a rate limit that counts by the minute.
_NETWORK = Retry(tries=7, first_delay=timedelta(seconds=2), growth=2)
_PATIENCE = timedelta(seconds=ANSWER_TIMEOUT_S)


@dataclass(frozen=True, slots=True)
class Cut:
    """Some passages of one source."""

    pieces: tuple[SoundPiece, ...]
    passages: tuple[Passage, ...]


@dataclass(frozen=True, slots=True)
class Reel:
    """What a recogniser is given at once."""

    recogniser: Recogniser
    cuts: tuple[Cut, ...]
    language: str | None
    take: int = 0
    """Raised to submit the same sound again."""

    def passages(self) -> list[tuple[Passage, ...]]:
        return [joined(cut.passages) for cut in self.cuts]


@dataclass(frozen=True, slots=True)
class Submitted:
    ticket: str
    passages: tuple[tuple[Passage, ...], ...]
    recogniser: Recogniser


@dataclass(frozen=True, slots=True)
class Dictated:
    passages: tuple[Blob, ...]
    """For each cut, JSON of a `tuple[Recognised, ...]`."""
    letters: dict[str, int]
    """How much was said in each language, as far as the recogniser tells."""


@task(Queue.SPEECH)
def transcribe_here(reel: Reel, tools: Tools) -> Dictated:
    return _transcribe(reel, tools)


@task(Queue.LIGHT, retry=_NETWORK, patience=_PATIENCE)
def transcribe_remotely(reel: Reel, tools: Tools) -> Dictated:
    return _transcribe(reel, tools)


@task(Queue.LIGHT, retry=_NETWORK, patience=_PATIENCE)
def submit_reel(reel: Reel, tools: Tools) -> str:
    return tools.recognisers().polling(reel.recogniser).submit(_sound(reel, tools), reel.language)


@task(Queue.LIGHT, retry=_NETWORK, wait=Wait(every=timedelta(seconds=10), deadline=timedelta(minutes=30)))
def collect_reel(submitted: Submitted, tools: Tools) -> Dictated | NotYet:
    answers = tools.recognisers().polling(submitted.recogniser).result(submitted.ticket)
    if answers is None:
        return NotYet(f"The recognition service is still working on {submitted.ticket}.")
    return _store(_by_their_times(submitted.passages, answers), answers, tools)


def _transcribe(reel: Reel, tools: Tools) -> Dictated:
    transcriber = tools.recognisers().transcriber(reel.recogniser)
    if transcriber.gives_word_times:
        answers = transcriber.transcribe(_sound(reel, tools), reel.language)
    if transcriber.gives_word_times:
        return _store(_by_their_times(reel.passages(), answers), answers, tools)
    # With no times, only a request for each passage says who spoke when.
    answers, cuts = [], []
    for cut in reel.cuts:
        parts = []
        for passage in map(trimmed, cut.passages):
            own = transcriber.transcribe(_passage_sound(cut.pieces, passage, tools), reel.language)
            tokens = [token for answer in own for token in tokens_of(answer.text)]
            parts.append(Recognised(passage, tuple(spread(tokens, passage.talk))))
            answers += own
        cuts.append(tuple(parts))
    return _store(cuts, answers, tools)


def _passage_sound(pieces: Sequence[SoundPiece], passage: Passage, tools: Tools) -> Floats:
    from afterword.media.sound import read_samples
    from afterword.speech.features import at_usual_level

    return at_usual_level(read_samples(tools.files, pieces, passage.span, SPEECH_RATE))


def _sound(reel: Reel, tools: Tools) -> Floats:
    import numpy as np

    return np.concatenate(
        [
            np.pad(_passage_sound(cut.pieces, passage, tools), (0, GAP_MS * SAMPLES_PER_MS))
            for cut, passages in zip(reel.cuts, reel.passages(), strict=True)
            for passage in passages
        ]
    )


def _by_their_times(
    cuts: Sequence[Sequence[Passage]], answers: Iterable[Dictation]
) -> list[tuple[Recognised, ...]]:
    words = [word for one in answers if one.words for word in align(tokens_of(one.text), one.words)]
    passages = [passage for cut in cuts for passage in cut]
    parts = map(Recognised, passages, map(tuple, unreel(passages, words)))
    return [tuple(islice(parts, len(cut))) for cut in cuts]


def _store(cuts: Iterable[tuple[Recognised, ...]], answers: Iterable[Dictation], tools: Tools) -> Dictated:
    letters: Counter[str] = Counter()
    for answer in answers:
        if answer.language:
            letters[answer.language] += len(answer.text.strip())
    blobs = tuple(tools.files.write(to_json(tuple[Recognised, ...], parts)) for parts in cuts)
    return Dictated(blobs, dict(+letters))
