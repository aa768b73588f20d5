"""Finds the meeting's speakers among the snippets of all its windows.

Each five minutes propose their own voices, and alike proposals are merged across the meeting. That leaves
too many: over hours, laughs, murmurs and odd moments add up to groups of their own. So every voice must then
earn its place, and the weakest are dissolved into the rest.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterword.domain.speech import Floats
from afterword.planning.voice_windows import STEP_MS
from afterword.speech.assignment import assign
from afterword.speech.groups import Groups, Labels, Snippets, renumbered
from afterword.speech.voices import BUILT_IN
from afterword.speech.windows import Windows

_MINUTE = 60_000 // STEP_MS
_BLOCK = 5 * _MINUTE
_MOST_PROPOSALS = 4000
"""Few enough to compare all with all. In 24 hours it still allows 13 voices in every block."""
_TELLING_S = 0.25
"""Shorter snippets get a speaker, but have no say in who the speakers are."""
_LEAST_SHARE = 0.08
_NOISE_S = 0.5
"""With this much talk, a group's centre is half noise."""
_HEARD_APART = 0.2
_HEARD_TOGETHER = 0.2
_TOGETHER_BY_MISTAKE_S = 5
_TOGETHER_DOUBT_S = 100
_STEP = 0.03
_LAXER_STEPS = 3

_BEST_MINUTES = 10
_CHANCE_MARGIN = 0.05
_BAR_GROWTH = 0.8
_BAR_TALK_S = (60, 7200)


@dataclass(frozen=True, slots=True)
class _Scale:
    """What a voice model's cosines mean."""

    same_snippets: float
    same_centres: float
    least_talk_s: float = 2

    def stricter(self, by: float) -> "_Scale":
        return replace(self, same_snippets=self.same_snippets + by, same_centres=self.same_centres + by)


_BUILT_IN_SCALE = _Scale(same_snippets=0.7, same_centres=0.74)
_CAMPP_SCALE = _Scale(same_snippets=0.5, same_centres=0.62)


def find_speakers(windows: Windows, model: str, count: int | None = None) -> Labels:
    """A speaker's number for each snippet. With `count`, that many speakers if there are enough snippets."""
    if not len(windows.snippets):
        return np.zeros(0, np.intp)
    scale = _BUILT_IN_SCALE if model == BUILT_IN else _CAMPP_SCALE
    every = Snippets.of(windows.snippets, windows.embeddings)
    telling = every[every.talk_s >= min(_TELLING_S, every.talk_s.max())]
    centres = _earned(telling, _proposals(telling, scale), scale)
    if not count:
        return assign(every, windows.activity, centres)
    centres = _exactly(count, telling if len(telling) >= count else every, centres, scale)
    speakers = assign(every, windows.activity, centres)
    nearest, _ = every.nearest(centres)
    return np.where(np.isin(nearest, speakers), speakers, nearest)


def _proposals(snippets: Snippets, scale: _Scale) -> Floats:
    least_s = min(scale.least_talk_s, _LEAST_SHARE * snippets.talk_s.sum())
    labels = np.full(len(snippets), -1)
    blocks = np.split(np.arange(len(snippets)), np.flatnonzero(np.diff(snippets.window // _BLOCK)) + 1)
    for members in blocks:
        block = snippets[members]
        own = Groups(block, np.arange(len(block))).merged(_mean_cosine, above=scale.same_snippets)
        own = _merged(block, block.nearest(block.centres(own))[0], scale)
        talk_s = np.bincount(own, block.talk_s)
        largest = np.argsort(-talk_s)[: _MOST_PROPOSALS // len(blocks)]
        kept = np.isin(own, largest[talk_s[largest] >= min(least_s, talk_s.max())])
        labels[members[kept]] = members[0] + own[kept]
    proposing = snippets[labels >= 0]
    return proposing.centres(_merged(proposing, labels[labels >= 0], scale))


def _earned(snippets: Snippets, centres: Floats, scale: _Scale) -> Floats:
    """The more talk there is, the more chances a phantom gets, so the bar rises with its logarithm."""
    bar = _BAR_GROWTH * np.log(np.clip(snippets.talk_s.sum(), *_BAR_TALK_S) / _BAR_TALK_S[0])
    while bar > 0 and len(centres) > 1:
        centres = snippets.centres(_merged(snippets, snippets.nearest(centres)[0], scale))
        standing = _standing(snippets, centres)
        weak = int((standing < bar).sum())
        if not weak or len(centres) == 1:
            break
        centres = _without_weakest(centres, standing, weak)
    return centres


def _exactly(count: int, snippets: Snippets, centres: Floats, scale: _Scale) -> Floats:
    """With too many voices, merge the nearly alike, then dissolve the weakest. With too few, be stricter."""
    for steps in range(1, _LAXER_STEPS + 1):
        labels = _merged(snippets, snippets.nearest(centres)[0], scale.stricter(-steps * _STEP))
        if count <= labels.max() + 1 < len(centres):
            centres = snippets.centres(labels)
    scale = replace(scale, least_talk_s=0)
    while len(centres) < count and scale.same_snippets < 1:
        scale = scale.stricter(_STEP)
        centres = _proposals(snippets, scale)
    while len(centres) > count:
        centres = _without_weakest(centres, _standing(snippets, centres), len(centres) - count)
        centres = snippets.centres(renumbered(snippets.nearest(centres)[0]))
    return centres


def _standing(snippets: Snippets, centres: Floats) -> Floats:
    """What each voice explains that no other would, in its best ten minutes.

    Talk counts by how much better it fits this voice than the next, so part of a person scores little, and
    so do murmurs. Only the best minutes count: a guest's talk comes together, and a phantom's is spread thin.
    """
    nearest, margins = snippets.nearest(centres)
    gains = snippets.clear_talk_s * (margins - _CHANCE_MARGIN).clip(0)
    minutes = snippets.window // _MINUTE
    by_minute = np.zeros((len(centres), minutes[-1] + _BEST_MINUTES), np.float32)
    np.add.at(by_minute, (nearest, minutes), gains)
    return np.asarray(sliding_window_view(by_minute, _BEST_MINUTES, axis=1).sum(axis=2).max(axis=1))


def _without_weakest(centres: Floats, standing: Floats, too_many: int) -> Floats:
    """Only a few go at a time, because two parts of one person are both weak until one of them has gone."""
    return np.delete(centres, np.argsort(standing)[: max(1, too_many // 3)], axis=0)


def _merged(snippets: Snippets, labels: Labels, scale: _Scale) -> Labels:
    return Groups(snippets, renumbered(labels)).merged(_likeness, above=scale.same_centres)


def _mean_cosine(groups: Groups, one: int) -> Floats:
    """Over a telephone all snippets are alike, and only the segmenter keeps two people from being merged."""
    cosines = groups.sums @ groups.sums[one] / (groups.talk_s * groups.talk_s[one])
    return np.asarray(cosines - _for_two(groups, one))


def _for_two(groups: Groups, one: int) -> Floats:
    return np.asarray(_HEARD_APART * groups.apart[one] / (groups.apart[one] + groups.together[one] + 1))


def _likeness(groups: Groups, one: int) -> Floats:
    """The cosine that the centres would have without noise, moved by the segmenter's opinion.

    The segmenter often takes two people for one, so its "together" counts only when it is said a lot.
    """
    denoising = np.sqrt(1 + _NOISE_S / groups.talk_s)
    cosines = groups.centres @ groups.centres[one] * denoising * denoising[one]
    together, apart = groups.together[one], groups.apart[one]
    for_one = (together - apart - _TOGETHER_BY_MISTAKE_S) / (
        np.minimum(groups.talk_s, groups.talk_s[one]) + _TOGETHER_DOUBT_S
    )
    return np.asarray(cosines + for_one.clip(0, _HEARD_TOGETHER) - _for_two(groups, one))
