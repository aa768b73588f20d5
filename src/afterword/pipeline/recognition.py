"""Second step of the transcript: passages into words, with the built-in recogniser."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from afterword.domain.clock import Span
from afterword.domain.documents import to_json
from afterword.domain.files import Blob
from afterword.domain.languages import LANGUAGES
from afterword.domain.prepared import Sound, SoundPiece
from afterword.domain.speech import SPEECH_RATE
from afterword.pipeline.detection import Batch, pieces_during
from afterword.pipeline.tools import Queue, Tools
from afterword.planning.language import detect_language, evident_language
from afterword.planning.passages import Passage, Recognised
from afterword.speech.models import RECOGNISER
from afterword.workflow.stages import Step
from afterword.workflow.tasks import Job, task

RECOGNITION_CPU_PER_S = 0.06
_SHORT_REPLY_WORDS = 3
_MINUTES_BEFORE = 30
_MINUTES_AFTER = 1
"""How far around a short reply its language is looked for."""


@dataclass(frozen=True, slots=True)
class Recognition:
    pieces: tuple[SoundPiece, ...]
    passages: tuple[Passage, ...]
    language: str | None
    """Allows only its alphabet."""
    model: str = RECOGNISER


@dataclass(frozen=True, slots=True)
class Heard:
    passages: Blob
    """JSON of a `tuple[Recognised, ...]`."""
    short_replies: tuple[tuple[int, str], ...]
    """Each passage that is too short to show its language: its number and its text."""
    language: str | None
    words: int
    """The language and the length of the others."""


Minute = list[tuple[Sound, Blob]]
"""Recognised passages. Where a sound has the same passage twice, the later counts."""


@task(Queue.SPEECH)
def recognise_speech(recognition: Recognition, tools: Tools) -> Heard:
    from afterword.media.sound import read_samples
    from afterword.speech.recognition import Listener

    def recognise(passage: Passage) -> Recognised:
        samples = read_samples(tools.files, recognition.pieces, passage.span, SPEECH_RATE)
        listener = Listener(tools.models.recognizer(), samples, passage.span.start_ms, recognition.language)
        return listener.recognise(passage)

    parts = tuple(map(recognise, recognition.passages))
    texts = [[word.text for word in part.words] for part in parts]
    short = tuple((n, " ".join(text)) for n, text in enumerate(texts) if 0 < len(text) <= _SHORT_REPLY_WORDS)
    others = [word for text in texts if len(text) > _SHORT_REPLY_WORDS for word in text]
    return Heard(
        tools.files.write(to_json(tuple[Recognised, ...], parts)), short, detect_language(others), len(others)
    )


def plan_words(
    step: Step, batches: Sequence[Sequence[Batch]], language: str | None, *, whole: bool
) -> list[Minute]:
    """The first minutes of `batches` whose words are final. `whole` says that no more batches will come."""
    asked = [step.want(_job(batch.sound, batch.passages, None) for batch in minute) for minute in batches]
    heard: list[list[tuple[Batch, Heard]]] = []
    for minute, results in zip(batches, asked, strict=True):
        if None in results:
            break
        heard.append(list(zip(minute, filter(None, results), strict=True)))
    settled = (
        len(heard) if language or (whole and len(heard) == len(batches)) else len(heard) - _MINUTES_AFTER
    )
    minutes = [_mend_short_replies(step, heard, number, language) for number in range(settled)]
    return [minute or [] for minute in takewhile(lambda minute: minute is not None, minutes)]


def _mend_short_replies(
    step: Step, heard: Sequence[Sequence[tuple[Batch, Heard]]], number: int, given: str | None
) -> Minute | None:
    """The recogniser guesses the language of each passage, and from a word or two it often guesses wrong."""
    around = heard[max(0, number - _MINUTES_BEFORE) : number + _MINUTES_AFTER + 1]
    minute = [(batch.sound, first.passages) for batch, first in heard[number]]
    again = []
    for batch, first in heard[number]:
        if first.short_replies and (language := given or _language_of(batch.sound, around)):
            can_spell = LANGUAGES[language].can_spell
            if foreign := tuple(batch.passages[n] for n, text in first.short_replies if not can_spell(text)):
                again.append((batch.sound, _job(batch.sound, foreign, language)))
    seconds = step.want(job for _, job in again)
    for (sound, _), second in zip(again, seconds, strict=True):
        if second is None:
            return None
        minute.append((sound, second.passages))
    return minute


def _language_of(sound: Sound, around: Sequence[Sequence[tuple[Batch, Heard]]]) -> str | None:
    own: Counter[str] = Counter()
    everyone: Counter[str] = Counter()
    for minute in around:
        for batch, heard in minute:
            if heard.language:
                everyone[heard.language] += heard.words
                own[heard.language] += heard.words if batch.sound is sound else 0
    return evident_language(own, everyone)


def _job(sound: Sound, passages: tuple[Passage, ...], language: str | None) -> Job[Heard]:
    work_s = RECOGNITION_CPU_PER_S * sum(passage.span.length_ms for passage in passages) / 1000
    return recognise_speech.job(
        Recognition(pieces_during(sound, _extent(passages)), passages, language), work_s=work_s
    )


def _extent(passages: Sequence[Passage]) -> Span:
    return Span(min(p.span.start_ms for p in passages), max(p.span.end_ms for p in passages))
