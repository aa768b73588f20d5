"""Last step of the built-in transcript: was the speech in a language that the model knows?

Given another, the model writes nothing, or spells the sounds out as words of no language. The text shows that
for free, and the model's own confidence in a few passages then tells it from terse or technical talk.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from string import punctuation

from afterword.domain.documents import from_json
from afterword.domain.files import Blob
from afterword.domain.languages import LANGUAGES, WHISPER_CURE
from afterword.domain.prepared import Sound
from afterword.domain.speech import SPEECH_RATE
from afterword.domain.transcript import Speaker, Transcript
from afterword.pipeline.detection import Batch
from afterword.pipeline.dictation import Cut
from afterword.pipeline.other_recognisers import cut_of
from afterword.pipeline.tools import Queue, Tools
from afterword.planning.language import detect_language
from afterword.workflow.stages import Failure, Step
from afterword.workflow.tasks import task

_SAMPLES = 3
_LEAST_SAMPLE_MS = 3_000
_COMMON_SHARE = 0.2
_MOST_MS_PER_WORD = 2_000
_CONFIDENCE = 0.8
_MOST_OF_THE_TALK = 0.8
_NONSENSE_WORDS = 200
_NONSENSE_SHARE = 0.12
"""Faint speech in a known language gives few words, or common ones. Only many others prove nonsense."""


@dataclass(frozen=True, slots=True)
class Talker:
    speaker: Speaker | None
    talk_ms: int
    samples: tuple[Cut, ...]
    """Each is one of their longest passages."""


@dataclass(frozen=True, slots=True)
class Inquiry:
    transcript: Blob
    talkers: tuple[Talker, ...]


@task(Queue.SPEECH)
def find_unknown_speech(inquiry: Inquiry, tools: Tools) -> dict[int, bool]:
    """The talkers whom the model did not understand, by number, and whether their text is surely nonsense."""
    from afterword.media.sound import read_samples

    said: defaultdict[str | None, list[str]] = defaultdict(list)
    for line in from_json(Transcript, tools.files.read(inquiry.transcript)).lines:
        said[line.speaker] += line.text.split()

    def is_clear(cut: Cut) -> bool:
        samples = read_samples(tools.files, cut.pieces, cut.passages[0].span, SPEECH_RATE)
        # Woken, the model is sure of itself in any language.
        hear, half = partial(tools.models.recognizer().words, wake=False), len(samples) // 2
        if hear(samples, None, _CONFIDENCE):
            return True
        # The model is deaf to some passages of any language, and then hears their halves.
        return not hear(samples) and any(
            hear(part, None, _CONFIDENCE) for part in (samples[:half], samples[half:])
        )

    unknown = {}
    for number, talker in enumerate(inquiry.talkers):
        words = said[talker.speaker.id if talker.speaker else None]
        fluent, common = len(words) * _MOST_MS_PER_WORD >= talker.talk_ms, _common_share(words)
        if not (fluent and common > _COMMON_SHARE) and not any(map(is_clear, talker.samples)):
            unknown[number] = fluent and len(words) >= _NONSENSE_WORDS and common < _NONSENSE_SHARE
    return unknown


def _common_share(words: Sequence[str]) -> float:
    language = detect_language(words)
    if language is None:
        return 0
    common = sum(word.lower().strip(punctuation) in LANGUAGES[language].common_words for word in words)
    # One of so many languages always fits a word or two by chance.
    return (common - 1) / len(words)


def check_language(
    step: Step,
    batches: Sequence[Sequence[Batch]],
    transcript: Blob,
    speaker_of: Callable[[Sound], Speaker | None],
) -> None:
    """Stops the stage if the transcript is mostly nonsense. Warns of any other talker not understood."""
    singles: defaultdict[Speaker | None, list[Batch]] = defaultdict(list)
    for minute in batches:
        for batch in minute:
            singles[speaker_of(batch.sound)] += [Batch(batch.sound, (one,)) for one in batch.passages]
    talkers = [talker for speaker, own in singles.items() if (talker := _talker(speaker, own)).samples]
    if not talkers:
        return
    unknown = step.one(
        find_unknown_speech.job(Inquiry(transcript, tuple(talkers)), work_s=0.1 * len(talkers))
    )
    doubt = f"too unclear, or in none of the built-in recogniser's {len(LANGUAGES)} languages"
    nonsense_ms = sum(talkers[number].talk_ms for number, surely in unknown.items() if surely)
    if nonsense_ms >= _MOST_OF_THE_TALK * sum(talker.talk_ms for talker in talkers):
        raise Failure(f"The speech is {doubt}. {WHISPER_CURE} If it is one of them, name it with --language.")
    if unknown:
        names = ", ".join(speaker.name for number in unknown if (speaker := talkers[number].speaker))
        whose = f" for {names}" if names else ""
        step.warn(f"The transcript{whose} may be wrong or incomplete: the sound is {doubt}. {WHISPER_CURE}")


def _talker(speaker: Speaker | None, singles: Sequence[Batch]) -> Talker:
    def talk_ms(single: Batch) -> int:
        return single.passages[0].talk_ms

    longest = [one for one in nlargest(_SAMPLES, singles, talk_ms) if talk_ms(one) >= _LEAST_SAMPLE_MS]
    return Talker(speaker, sum(map(talk_ms, singles)), tuple(map(cut_of, longest)))
