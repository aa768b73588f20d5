"""Made-up embeddings, whose cosines are like CAM++'s: about 0.65 for one person and 0.2 for two."""

import numpy as np
import pytest

from afterword.domain.clock import Span
from afterword.speech.clustering import find_speakers
from afterword.speech.segmenter import WINDOW_FRAMES
from afterword.speech.turns import talk_spans
from afterword.speech.voices import CAMPP, unit
from afterword.speech.windows import LOCAL_VOICES, SNIPPET, Windows

HOUR = 720
RNG = np.random.default_rng(0)
VOICES = unit(unit(RNG.standard_normal((30, 64))) + 0.6 * unit(RNG.standard_normal(64)))
GUEST, LAUGH = 28, 29


def heard(talk, voices=VOICES, noise=0.7):
    """`talk` holds (window, local voice, person, seconds)."""
    talk = sorted(talk)
    strays = unit(np.random.default_rng(1).standard_normal((len(talk), 64)))
    embeddings = unit(voices[[person for _, _, person, _ in talk]] + noise * strays)
    snippets = np.array([(window, voice, 0, WINDOW_FRAMES, s) for window, voice, _, s in talk], SNIPPET)
    activity = np.zeros((talk[-1][0] + 1, WINDOW_FRAMES, LOCAL_VOICES), np.uint8)
    people = np.array([person for _, _, person, _ in talk])
    return Windows(activity, snippets, embeddings.astype(np.float16)), people


def conversation(people, windows):
    return [(window, 0, window // 3 % people, 7) for window in range(windows)]


def pairs(people, speakers):
    return set(zip(people.tolist(), speakers.tolist(), strict=True))


def test_eight_hours_keep_a_one_minute_guest_and_make_nobody_of_eight_minutes_of_laughs():
    guest = [(window, 1, GUEST, 6) for window in range(5 * HOUR, 5 * HOUR + 20)]
    laughs = [(window, 2, LAUGH, 1) for window in range(0, 8 * HOUR, 6)]
    windows, people = heard(conversation(12, 8 * HOUR) + guest + laughs)

    speakers = find_speakers(windows, CAMPP)

    talking = people != LAUGH
    assert len(set(speakers)) == len(set(speakers[talking])) == 13
    assert len(pairs(people[talking], speakers[talking])) == 13


def test_a_short_recording_keeps_someone_who_says_one_sentence():
    windows, people = heard([*conversation(1, 6), (2, 1, GUEST, 3), (3, 1, GUEST, 3)])

    speakers = find_speakers(windows, CAMPP)

    assert len(set(speakers)) == len(pairs(people, speakers)) == 2


def test_two_alike_voices_stay_apart_when_every_window_hears_them_as_two():
    alike = unit(VOICES[:2] + 0.8 * VOICES[2])
    talk = [(window, person, person, 3.5) for window in range(6) for person in (0, 1)]
    windows, people = heard(talk, alike, noise=0.3)

    speakers = find_speakers(windows, CAMPP)

    assert len(set(speakers)) == len(pairs(people, speakers)) == 2


def test_a_round_of_twenty_five_introductions_gives_twenty_five_speakers():
    windows, people = heard([(window, 0, window // 2, 9) for window in range(50)])

    speakers = find_speakers(windows, CAMPP)

    assert len(set(speakers)) == len(pairs(people, speakers)) == 25


def alike(cosine):
    one, other = np.eye(64)[:2]
    return np.array([one, cosine * one + np.sqrt(1 - cosine**2) * other])


@pytest.mark.parametrize(
    ("cosine", "local_voice", "count"), [(0.72, 1, 2), (0.55, 0, 1)], ids=["heard apart", "heard as one"]
)
def test_the_segmenters_opinion_settles_a_doubtful_pair(cosine, local_voice, count):
    talk = [
        (window, voice, person, 4) for window in range(240) for person, voice in enumerate((0, local_voice))
    ]
    windows, _ = heard(talk, alike(cosine))

    assert len(set(find_speakers(windows, CAMPP))) == count


def test_a_given_count_parts_two_voices_that_were_taken_for_one():
    windows, people = heard([(window, 0, window // 30, 7) for window in range(60)], alike(0.7))

    assert len(set(find_speakers(windows, CAMPP))) == 1
    speakers = find_speakers(windows, CAMPP, 2)
    assert len(set(speakers)) == len(pairs(people, speakers)) == 2


def test_a_given_count_joins_two_alike_voices_before_it_gives_up_a_guest():
    voices = np.vstack([alike(0.57), np.eye(64)[2]])
    windows, people = heard([(window, 0, window // 60, 7) for window in range(124)], voices)

    assert len(set(find_speakers(windows, CAMPP))) == 3
    speakers = find_speakers(windows, CAMPP, 2)
    assert len(set(speakers)) == len(pairs(people // 2, speakers)) == 2


@pytest.mark.parametrize("count", [1, 3, 4, 9, 40])
def test_any_count_is_met_when_there_is_enough_talk(count):
    windows, _ = heard(conversation(4, 100))

    assert len(set(find_speakers(windows, CAMPP, count))) == count


def test_a_speaker_whom_the_next_window_outvotes_is_kept_when_everyone_must_be():
    windows, _ = heard([(0, 0, 0, 1), (1, 0, 1, 1)])
    windows.activity[0, 530:580, 0] = windows.activity[1, 234:284, 0] = 255
    speakers = np.array([0, 1])
    windows.activity[1, 400:500, 0] = 255

    assert talk_spans(windows, speakers, 15_000) == [[Span(8966, 9810), Span(11_767, 13_455)]]
    assert talk_spans(windows, speakers, 15_000, everyone=True) == [
        [Span(8966, 9810)],
        [Span(11_767, 13_455)],
    ]
