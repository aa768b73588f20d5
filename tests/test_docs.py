import re
from types import SimpleNamespace

from afterword.domain.recognisers import Recogniser, RecogniserName
from afterword.importers import craig
from afterword.importers.folder import Folder
from afterword.meetings.settings import Settings
from afterword.pipeline import speakers
from afterword.speech import whisper
from scripts.write_reference import DOCS, current_pages
from tests.support.inline import Inline
from tests.transcript.counting import CountingModels, count
from tests.transcript.meetings import STAGES, meeting_of, said, transcribe

PAGES = [*DOCS.rglob("*.md"), *DOCS.parent.glob("*.md")]


def example(number, *modules):
    """CONTRIBUTING's examples leave out their imports, so each runs with those of its real neighbours."""
    code = re.findall(r"```python\n(.*?)```", (DOCS.parent / "CONTRIBUTING.md").read_text("utf-8"), re.DOTALL)
    names = {name: value for module in modules for name, value in vars(module).items()}
    exec(code[number], names)
    return names


def test_the_example_of_a_stage_runs(tmp_path):
    inline = Inline(tmp_path, CountingModels())
    stages = [*STAGES, example(0, speakers)["COUNT"]]

    assert inline.run(stages, meeting_of(inline, count(20, (0, range(5)), (10_000, range(5)))))["count"] == 2


def test_the_example_of_an_importer_runs(tmp_path):
    (tmp_path / "Anna@1500.ogg").touch()

    (chunk,) = example(1, craig)["read"](Folder(tmp_path)).chunks

    assert (chunk.place.participant, chunk.place.start_ms) == ("Anna", 1500)


def test_the_example_of_a_recogniser_runs(tmp_path):
    recognisers = SimpleNamespace(transcriber=lambda _: example(2, whisper)["MyRecogniser"]())
    inline = Inline(tmp_path, CountingModels(), recognisers=recognisers)
    meeting = meeting_of(
        inline, count(3, (0, range(5))), recogniser=Recogniser(RecogniserName.WHISPER, "any")
    )

    assert said(transcribe(inline, meeting)) == "Hello."


def test_the_settings_and_the_state_machines_in_the_docs_are_those_of_the_code():
    assert all(field.description for field in Settings.model_fields.values())
    for path, text in current_pages().items():
        assert "<!-- from the code -->" in text
        assert path.read_text(encoding="utf-8") == text, "run `python -m scripts.write_reference`"


def test_the_docs_name_only_settings_that_exist():
    named = {
        name for page in PAGES for name in re.findall(r"AFTERWORD_([A-Z_]*[A-Z])\b", page.read_text("utf-8"))
    }

    assert {name.lower() for name in named} - Settings.model_fields.keys() <= {
        "corpus",
        "test_whisper",
        "token",
    }


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor:
        return target.exists()
    headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:)([^)]+)", page.read_text("utf-8"))
    ]

    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []
