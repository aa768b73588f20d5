import json
import re

from playwright.sync_api import expect

from afterword.domain.files import PART_BYTES
from afterword.meetings.people import accounts
from afterword.web.pages.rendering import WEB, catalogue
from tests.speakers.tones import hum, write_wav
from tests.support.service import PASSWORD
from tests.support.standins import hummed_file, hummed_meeting

MARKUP = '<img src=x onerror="throw 1"></script>{{7*7}}'


def test_a_first_run_leads_from_the_administrator_through_an_upload_to_playback(bare_site, tmp_path):
    page = bare_site.visitor()
    page.goto("/")
    expect(page.get_by_text("open the set-up link")).to_be_visible()
    page.goto(f"/setup?key={accounts.new_setup_key(bare_site.home)}")
    page.get_by_label("Email or login").fill("first@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create the account").click()
    expect(page.get_by_role("button", name="Try the example meeting")).to_be_visible()

    page.locator("#files").set_input_files(hummed_file(tmp_path / "Планёрка.webm", seconds=12))
    expect(page.locator(".thumbnail img")).to_be_visible()
    expect(page.locator(".thumbnail")).to_have_text(re.compile(r"^0:1[12]$"))
    page.get_by_role("searchbox").fill("BORIS")
    page.locator("a.hit", has=page.locator("mark")).first.click()

    expect(page.get_by_role("heading", name="Планёрка")).to_be_visible()
    expect(page.locator(".line.current")).to_contain_text("boris")
    video = page.locator("video")
    assert video.evaluate("video => video.currentTime") > 5
    page.get_by_role("button", name="Captions").click()
    expect(page.locator("track")).to_have_js_property("readyState", 2)
    video.evaluate("video => video.play()")
    expect(video).to_have_js_property("ended", True)
    assert video.evaluate("video => video.getVideoPlaybackQuality().totalVideoFrames") > 0


def test_an_upload_goes_on_after_a_reload_from_where_it_stopped(site, tmp_path):
    large = write_wav(tmp_path / "long.wav", hum([("anna", 1, 3)], 270))
    page, offsets = site.visitor("admin"), []

    def only_the_first_piece(route):
        later = route.request.headers.get("upload-offset", "0") != "0"
        route.abort() if later else route.continue_()

    page.route("**/api/v1/uploads/*", only_the_first_piece)
    page.goto("/")
    page.locator("#files").set_input_files(large)
    page.wait_for_event("requestfailed", lambda sent: sent.headers.get("upload-offset", "0") != "0")
    page.unroute("**/api/v1/uploads/*")
    page.reload()
    expect(page.get_by_text("This upload was interrupted")).to_be_visible()

    page.on("request", lambda sent: sent.method == "PATCH" and offsets.append(sent.headers["upload-offset"]))
    page.locator("#files").set_input_files(large)
    expect(page.locator(".thumbnail .length")).to_have_text("4:30")
    assert offsets == [str(PART_BYTES)]


def test_markup_in_names_titles_and_lines_stays_text_on_every_page(site, tmp_path):
    folder = hummed_meeting(tmp_path / "call", cameras=False)
    manifest = json.loads((folder / "meeting.json").read_text())
    manifest["title"] = manifest["participants"][0]["name"] = MARKUP
    (folder / "meeting.json").write_text(json.dumps(manifest))
    meeting = f"/meetings/{site.processed(folder)}"
    user = accounts.create_user(site.home, MARKUP, PASSWORD, admin=True)
    api = site.service.client(site.service.token(user, name=MARKUP))
    line = api.get(f"{meeting}/transcript").json()["lines"][1]
    api.patch(f"{meeting}/lines/{line['id']}", json={"text": f"needle {MARKUP}"}).raise_for_status()
    link = api.post(f"{meeting}/shares", json={"label": MARKUP}).json()["url"]

    page = site.visitor(MARKUP)
    places = {
        "/": ".caption",
        "/?q=needle": ".hit",
        f"{meeting}/processing": "h1",
        f"{meeting}/sharing": "#links",
        "/users": "ul.rows",
        "/account": "ul.rows",
        link: "#timeline",
        meeting: ".line.edited",
    }
    for path, place in places.items():
        page.goto(path)
        expect(page.locator(place)).to_contain_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0
    page.get_by_role("button", name="History").click()
    expect(page.locator("#history")).to_contain_text(MARKUP)


def test_signing_in_returns_to_our_own_page_only_and_speaks_the_browsers_language(site):
    page = site.visitor(locale="ru-RU")
    for then, lands in (("/operations", "/operations"), ("//example.org/", "/")):
        page.context.clear_cookies()
        page.goto(f"/login?then={then}")
        page.get_by_label("Почта или логин").fill("admin")
        page.get_by_label("Пароль").fill("not the password")
        page.get_by_role("button", name="Войти").click()
        expect(page.get_by_role("alert")).to_have_text("Неверный логин или пароль.")
        page.get_by_label("Пароль").fill(PASSWORD)
        page.get_by_role("button", name="Войти").click()
        expect(page).to_have_url(site.url + lands)
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("heading", name="Library")).to_be_visible()


def test_every_phrase_has_a_russian_translation_with_the_same_blanks():
    sources = [*WEB.glob("templates/*.html"), *WEB.glob("static/*.js")]
    used = {
        found[1] for path in sources for found in re.findall(r"""\bt\((["'])(.+?)\1[,)]""", path.read_text())
    }

    assert len(used) > 100
    assert used - catalogue("ru").keys() == set()
    for english, russian in catalogue("ru").items():
        assert re.findall(r"{\w+}", english) == re.findall(r"{\w+}", russian)
