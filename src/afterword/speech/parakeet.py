"""Recognition with NVIDIA's Parakeet TDT: greedy decoding, to words with times."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from afterword.domain.languages import LANGUAGES
from afterword.domain.speech import Floats
from afterword.domain.transcript import Word
from afterword.speech.encoder import Encoder
from afterword.speech.features import log_mel
from afterword.speech.sessions import open_session

PREDICTOR = "predictor.onnx"
JOINT = "joint.onnx"
VOCABULARY = "vocabulary.json"

FRAME_MS = 80
MAX_FRAMES = 256
"""The graphs hold the relative positions of this many frames, so they take 20.48 s at most."""
JOINT_WIDTH = 640
STATE_SHAPE = (4, JOINT_WIDTH)

_WORD_START = "▁"
_MAX_TOKENS_PER_FRAME = 10
_RUNAWAY_WORDS_PER_FRAME = 3
_WOKEN_CONFIDENCE = 0.85
"""Woken, the model also writes down noise, and a second language in the letters of the first."""


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    frame: int
    frames: int
    probability: float
    """Of the model's own first choice, even if that was denied."""


@dataclass(frozen=True, slots=True)
class _Guess:
    word: Word
    probabilities: tuple[float, ...]


class Parakeet:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.encoder = encoder
        self._predictor = open_session(folder / PREDICTOR)
        self._joint = open_session(folder / JOINT)
        self._vocabulary: list[str] = json.loads((folder / VOCABULARY).read_bytes())
        self._blank = len(self._vocabulary)
        self._letters: dict[str | None, NDArray[np.bool_]] = {}

    def words(
        self, samples: Floats, language: str | None = None, confidence: float = 0, wake: bool = True
    ) -> list[Word]:
        state = self.encoder.begin(log_mel(samples))
        words = self.read(self.encoder.finish(state), language, confidence)
        if wake and not words:
            return self.read(
                self.encoder.finish(state, wake=True), language, max(confidence, _WOKEN_CONFIDENCE)
            )
        return words

    def read(self, encoded: Floats, language: str | None = None, confidence: float = 0) -> list[Word]:
        guesses = _without_runaways(_group_tokens(self._decode(encoded, language)))
        if guesses and fmean(p for guess in guesses for p in guess.probabilities) < confidence:
            return []
        return [guess.word for guess in guesses]

    def _decode(self, encoded: Floats, language: str | None) -> Iterator[_Token]:
        """The joint scores each token, then the blank, then how many frames to move on."""
        prediction, state = self._predictor(np.array([self._blank]), np.zeros(STATE_SHAPE, np.float32))
        frame = emitted_here = 0
        while frame < len(encoded):
            row = self._joint(encoded[frame : frame + 1], prediction)[0][0]
            scores, frames = row[: self._blank + 1], int(row[self._blank + 1 :].argmax())
            token = int(scores.argmax())
            if token != self._blank:
                # The model cannot be told the language, but it can be denied other alphabets.
                if not _belongs(self._vocabulary[token], language):
                    token = int(np.where(self._letters_of(language), scores[:-1], -np.inf).argmax())
                certainty = 1 / float(np.exp(scores - scores.max()).sum())
                yield _Token(self._vocabulary[token], frame, frames, certainty)
                prediction, state = self._predictor(np.array([token]), state)
                emitted_here += 1
            if frames or token == self._blank or emitted_here == _MAX_TOKENS_PER_FRAME:
                frame, emitted_here = frame + max(frames, 1), 0

    def _letters_of(self, language: str | None) -> NDArray[np.bool_]:
        if language not in self._letters:
            self._letters[language] = np.array(
                [any(map(str.isalpha, token)) and _belongs(token, language) for token in self._vocabulary]
            )
        return self._letters[language]


def _belongs(token: str, language: str | None) -> bool:
    return not token.startswith("<") and (language is None or LANGUAGES[language].can_spell(token))


def _group_tokens(tokens: Iterable[_Token]) -> list[_Guess]:
    groups: list[list[_Token]] = []
    for token in tokens:
        if token.text.startswith(_WORD_START) or not groups:
            groups.append([])
        groups[-1].append(token)
    guesses = []
    for group in groups:
        # Punctuation comes late, and must not stretch the word.
        if spoken := [token for token in group if any(map(str.isalnum, token.text))]:
            text = "".join(token.text for token in group).removeprefix(_WORD_START)
            end_frame = spoken[-1].frame + max(spoken[-1].frames, 1)
            word = Word(text, group[0].frame * FRAME_MS, end_frame * FRAME_MS)
            guesses.append(_Guess(word, tuple(token.probability for token in spoken)))
    return guesses


def _without_runaways(guesses: list[_Guess]) -> list[_Guess]:
    """At a mumble the decoder may stop listening, and pour out a stock phrase faster than anyone speaks."""
    starts = Counter(guess.word.start_ms for guess in guesses)
    runaways_ms = [ms for ms, words in starts.items() if words >= _RUNAWAY_WORDS_PER_FRAME]
    return [
        guess
        for guess in guesses
        if not any(
            guess.word.start_ms - FRAME_MS <= ms <= guess.word.end_ms + 2 * FRAME_MS for ms in runaways_ms
        )
    ]
