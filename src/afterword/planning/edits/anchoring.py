"""Finds the words of a corrected line in a machine text that may be another one.

The words that the machine had there, with their neighbours, are aligned with those that it has now: first the
twins, which have the same spelling at nearly the same time, and then what lies between twins, by time.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from afterword.domain.clock import Span
from afterword.domain.edits import Doubt, Patch
from afterword.domain.transcript import Word
from afterword.planning.edits.machine import Heard, MachineText
from afterword.planning.edits.retiming import spelling
from afterword.planning.passages import middle_ms

Place = tuple[int, int]
"""A machine word, by its line and its place in that."""

_CONTEXT_MS = 1_500
_TWIN_MS = 700
"""Two recognisers put one word at most this far apart."""
_NEAR_MS = 120
"""A word further than this from every old one is new speech, not another reading."""


class _Role(Enum):
    KEPT = "kept"
    STRUCK = "struck"
    BESIDE = "beside"


class _Old(NamedTuple):
    word: Word
    role: _Role
    place: int = -1
    """In the patch's words, for one that was kept."""


@dataclass(frozen=True)
class Placement:
    taken: tuple[Heard, ...]
    """The machine's words that the line stands for."""
    words: tuple[Word, ...]
    written: tuple[int, ...]
    doubt: Doubt | None
    twinned: frozenset[Place]
    """Those of the taken words that were there before, and so are surely this line's."""

    @cached_property
    def places(self) -> frozenset[Place]:
        return frozenset((heard.line, heard.place) for heard in self.taken)

    @cached_property
    def words_by_line(self) -> Counter[int]:
        return Counter(heard.line for heard in self.taken)

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def surroundings(span: Span) -> Span:
    return Span(span.start_ms - _CONTEXT_MS, span.end_ms + _CONTEXT_MS)


def place(patch: Patch, machine: MachineText, claimed: Container[Place] = ()) -> Placement:
    """`claimed` names the words that other corrections stand for."""
    written = set(patch.written)
    old = [_Old(word, _Role.KEPT, at) for at, word in enumerate(patch.words) if at not in written]
    old += [_Old(word, _Role.STRUCK) for word in patch.struck]
    old += [_Old(word, _Role.BESIDE) for word in patch.beside]
    old.sort(key=lambda one: one.word.start_ms)
    new = machine.words_during(patch.source, surroundings(patch.span))
    twins = _twins([one.word for one in old], [one.word for one in new])
    was = {now: old[then] for then, now in twins}
    # Another recogniser may put all words a little later or earlier.
    lag_ms = median_low([middle_ms(new[now].word) - middle_ms(old[then].word) for then, now in twins] or [0])
    in_step = (
        [heard._replace(word=_earlier(heard.word, lag_ms)) for heard in new] if len(was) < len(new) else new
    )
    unsure = _read_between(patch, old, in_step, twins, was)
    unsure |= _take_additions(patch, in_step, was, machine)

    own = [(new[now], was[now]) for now in sorted(was) if was[now].role is not _Role.BESIDE]
    own = [(heard, before) for heard, before in own if (heard.line, heard.place) not in claimed]
    taken = tuple(heard for heard, _ in own)
    twinned = frozenset(new[now][:2] for then, now in twins if old[then].role is not _Role.BESIDE)
    if not taken or unsure:
        doubt = Doubt.OTHER_WORDS if taken else Doubt.NO_SPEECH if patch.words else None
        return Placement(taken, patch.words, patch.written, doubt, twinned)
    readings: defaultdict[int, list[Word]] = defaultdict(list)
    for heard, before in own:
        readings[before.place].append(heard.word)
    words: list[Word] = []
    now_written = []
    for at, word in enumerate(patch.words):
        if at in written:
            now_written.append(len(words))
        words += [word] if at in written else readings[at]
    return Placement(taken, tuple(words), tuple(now_written), None, twinned)


def _twins(old: Sequence[Word], new: Sequence[Word]) -> list[tuple[int, int]]:
    """The most and the closest pairs of twins that keep their order."""
    if old == new:
        return [(at, at) for at in range(len(old))]
    places: defaultdict[str, list[int]] = defaultdict(list)
    for now, word in enumerate(new):
        places[spelling(word.text)].append(now)
    # For each count of new words, the worth of the best chain among them, and the chain.
    chains: list[tuple[int, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(new) + 1)
    for then, word in enumerate(old):
        for now in reversed(places.get(spelling(word.text), [])):
            apart_ms = abs(middle_ms(word) - middle_ms(new[now]))
            if apart_ms <= _TWIN_MS:
                longer = (chains[now][0] + _TWIN_MS + 100 - apart_ms, (*chains[now][1], (then, now)))
                for end in range(now + 1, len(chains)):
                    if chains[end][0] >= longer[0]:
                        break
                    chains[end] = longer
    return list(chains[-1][1])


def _read_between(
    patch: Patch, old: list[_Old], new: list[Heard], twins: list[tuple[int, int]], was: dict[int, _Old]
) -> bool:
    """Enter in `was` which old word each other new word is a reading of. True if that leaves a doubt."""
    unsure = False
    for (then, now), (next_then, next_now) in pairwise([(-1, -1), *twins, (len(old), len(new))]):
        gone, fresh = old[then + 1 : next_then], range(now + 1, next_now)
        for at in fresh if gone else ():
            word = new[at].word
            nearest = min(gone, key=lambda one: _gap_ms(one.word, word))
            roles = {one.role for one in gone if _shares_much(one.word, word)}
            may_have_slipped = (
                nearest.role is _Role.STRUCK
                and _gap_ms(nearest.word, word) <= _NEAR_MS
                and not any(_shares_much(nearest.word, new[other].word) for other in fresh)
            )
            if not (roles or may_have_slipped):
                continue
            was[at] = nearest
            if _Role.STRUCK in roles | {nearest.role} and not _is_written(patch, word):
                # It lies on the edge of the correction, or contradicts a word that the person let stand.
                inside_ms = sum(max(0, -_gap_ms(one.word, word)) for one in gone if one.role is _Role.STRUCK)
                unsure |= roles != {_Role.STRUCK} or 2 * inside_ms < word.end_ms - word.start_ms
                unsure |= _is_written(patch, nearest.word)
    return unsure


def _take_additions(patch: Patch, new: list[Heard], was: dict[int, _Old], machine: MachineText) -> bool:
    """Enter the words that are heard for the first time and belong to the line. True if in doubt."""
    added = [at for at in range(len(new)) if at not in was]
    if not added:
        return False
    own = [at for at, before in was.items() if before.role is not _Role.BESIDE]
    speakers = {machine.lines[new[at].line].speaker for at in own}
    # What the person wrote and the machine now hears too must not appear twice.
    unheard = Counter(spelling(patch.words[at].text) for at in patch.written)
    unheard.subtract(spelling(new[at].word.text) for at in own if was[at].role is _Role.STRUCK)
    unsure = False
    for at in sorted(added, key=lambda at: _gap_ms(new[at].word, patch.span)):
        word = new[at].word
        if unheard[spelling(word.text)] > 0 and _is_written(patch, word, within_ms=_CONTEXT_MS):
            unheard[spelling(word.text)] -= 1
            was[at] = _Old(word, _Role.STRUCK)
        elif any(_shares_much(patch.words[mine], word) for mine in patch.written):
            was[at], unsure = _Old(word, _Role.STRUCK), True
        elif patch.span.start_ms <= middle_ms(word) <= patch.span.end_ms and (
            not speakers or machine.lines[new[at].line].speaker in speakers
        ):
            neighbour = max((other for other in own if other < at), default=min(own, default=at))
            was[at] = was.get(neighbour, _Old(word, _Role.STRUCK))
            unsure |= was[at].role is _Role.STRUCK
    return unsure


def _is_written(patch: Patch, word: Word, *, within_ms: int = _NEAR_MS) -> bool:
    return any(
        spelling(mine.text) == spelling(word.text) and _gap_ms(mine, word) <= within_ms
        for mine in map(patch.words.__getitem__, patch.written)
    )


def _earlier(word: Word, ms: int) -> Word:
    return Word(word.text, word.start_ms - ms, word.end_ms - ms)


def _gap_ms(one: Word, other: Word | Span) -> int:
    """Negative where they overlap."""
    return max(one.start_ms, other.start_ms) - min(one.end_ms, other.end_ms)


def _shares_much(one: Word, other: Word) -> bool:
    return -3 * _gap_ms(one, other) > min(one.end_ms - one.start_ms, other.end_ms - other.start_ms)
