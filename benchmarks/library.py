"""Opening, correcting, exporting, listing and searching: through the API, the pages and the command line.

Each row has a server of its own, on SQLite. Pages are timed in Chromium, until the result is painted.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import Page, sync_playwright

from afterword.meetings import formats
from afterword.meetings.editing import search
from afterword.meetings.results import Results
from benchmarks.bench import Bench, Row
from benchmarks.running import AFTERWORD, timed
from benchmarks.serving import Running, serving, timed_ms
from benchmarks.texts import VOCABULARY, heard_again, random_transcript
from tests.support.transcribed import set_machine_text, transcribed

Timings = Iterator[tuple[str, Iterable[float]]]

_EDITS = 500
_PAINTED = """selector => new Promise(resolve => {
    const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    const look = () => document.querySelector(selector) ? painted() : setTimeout(look, 2);
    look();
})"""


def _one_meeting(running: Running, bench: Bench, *, hours: float) -> Timings:
    transcript = random_transcript(hours, timed_words=True)
    meeting_id = transcribed(running.home, transcript)
    path, lines = f"/meetings/{meeting_id}", transcript.lines
    _index(running)
    yield "Open, API, first", _gets(running, [f"{path}/transcript"])
    with _browser(running) as page:
        yield "Open, page", [_visit(page, f"{running.server.site}{path}", ".line") for _ in range(3)]
        yield "Edit, page, first", [_edit(page, lines[0].id)]
        yield "Edit, page", [_edit(page, line.id) for line in lines[1 :: len(lines) // 10]]
    chosen = (lines[number * 11 % len(lines)] for number in range(_EDITS))
    edit = partial(running.server.call, "PATCH")
    edits = (
        partial(edit, f"{path}/lines/{one.id}", json={"text": f"{n} {one.text}"})
        for n, one in enumerate(chosen)
    )
    yield "Edit, API", map(timed_ms, edits)
    for ending in ("json", "vtt", "txt", "docx"):
        yield f"Export .{ending}, API", _gets(running, [f"{path}/files/transcript.{ending}"] * 3)
    set_machine_text(running.home, meeting_id, heard_again(transcript))
    yield "Open after a rerun, API", _gets(running, [f"{path}/transcript"])
    subtitles = bench.work / "library.vtt"
    subtitles.write_bytes(formats.render("transcript.vtt", Results(running.home, meeting_id).content))
    yield (
        "Notes, command",
        [_command(running, "summarize", str(subtitles), "--out", str(running.home.settings.home / "notes"))],
    )


def _many_meetings(running: Running, bench: Bench, *, count: int) -> Timings:
    """Of six minutes each."""
    for _ in range(count):
        transcribed(running.home, random_transcript(0.1, timed_words=False))
    _index(running)
    pages, after = [], ""
    while after is not None:
        pages.append(f"/meetings?after={after}")
        after = running.get(pages[-1])["next"]
    yield "List, API", _gets(running, pages)
    common, rare = VOCABULARY[:10], VOCABULARY[20_000:20_010]
    for kind, queries in {
        "common word": common,
        "rare word": rare,
        "phrase": [f'"{common[0]} {other}"' for other in common[1:]],
    }.items():
        yield f"Search, {kind}, API", _gets(running, [f"/search?q={query}" for query in queries])
    with _browser(running) as page:
        site = running.server.site
        yield "List, page", [_visit(page, site, "#meetings li") for _ in range(3)]
        yield "Search, page", [_visit(page, f"{site}/?q={word}", "#hits mark") for word in common[:3]]
        yield "Operations, page", [_visit(page, f"{site}/operations", "main h1") for _ in range(3)]
    yield "List, command", [_command(running, "status") for _ in range(3)]


ROWS: dict[str, Callable[[Running, Bench], Timings]] = {
    "15-minutes": partial(_one_meeting, hours=0.25),
    "8-hours": partial(_one_meeting, hours=8),
    "100-meetings": partial(_many_meetings, count=100),
    "10000-meetings": partial(_many_meetings, count=10_000),
}


def measure(bench: Bench, name: str) -> Iterator[Row]:
    with serving(workers=0) as running:
        for action, times_ms in ROWS[name](running, bench):
            yield {"Row": name, "Action": action, "Median ms": round(median(times_ms))}


def _index(running: Running) -> None:
    while search.catch_up(running.home):
        pass


def _gets(running: Running, paths: Iterable[str]) -> list[float]:
    return [timed_ms(partial(running.server.call, "GET", path)) for path in paths]


def _command(running: Running, *arguments: str) -> float:
    return 1000 * timed([AFTERWORD, *arguments], {"AFTERWORD_HOME": str(running.home.settings.home)}).wall_s


@contextmanager
def _browser(running: Running) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {running.token}"})
        page.goto(running.server.site, wait_until="networkidle")
        yield page


def _visit(page: Page, url: str, shows: str) -> float:
    page.goto(url, wait_until="commit")
    return page.evaluate(_PAINTED, shows)


def _edit(page: Page, line_id: str) -> float:
    page.locator(f"[data-id={line_id}]").press("e")
    page.keyboard.insert_text("Правка ")
    started = page.evaluate("() => (document.activeElement.form.requestSubmit(), performance.now())")
    return page.evaluate(_PAINTED, f".edited[data-id={line_id}]") - started
