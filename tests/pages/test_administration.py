from playwright.sync_api import expect

from afterword.meetings.people import accounts
from tests.support.service import PASSWORD


def test_a_user_is_added_changes_their_password_and_makes_and_revokes_a_token(site):
    admin = site.visitor("admin")
    admin.goto("/users")
    form = admin.locator("form[action='/users']")
    form.get_by_label("Email or login").fill("vera")
    form.get_by_label("Password").fill(PASSWORD)
    form.get_by_role("button", name="Add").click()
    expect(admin.locator(".rows > li")).to_have_count(2)

    vera = site.visitor("vera")
    assert vera.goto("/users").status == 403
    vera.goto("/account")
    vera.get_by_label("Current password").fill(PASSWORD)
    vera.get_by_label("New password").fill("some other plain words")
    vera.get_by_role("button", name="Change").click()
    expect(vera.get_by_text("The password is changed")).to_be_visible()
    assert (
        site.service.browser().post("/api/v1/session", json={"login": "vera", "password": PASSWORD}).is_error
    )

    vera.get_by_label("What will use it").fill("script")
    vera.get_by_label("Rights").select_option("full")
    vera.get_by_role("button", name="Create").click()
    script = site.service.client(vera.locator("#secret").input_value())
    assert script.get("/meetings").status_code == 200
    vera.get_by_role("button", name="Revoke").click()
    expect(vera.get_by_text("There are none yet")).to_be_visible()
    assert script.get("/meetings").status_code == 401

    admin.get_by_role("button", name="Change").last.click()
    admin.get_by_role("button", name="Remove").click()
    expect(admin.locator(".rows > li")).to_have_count(1)
    assert [user.login for user in accounts.list_users(site.home)] == ["admin"]


def test_a_stopped_stage_gives_its_reason_raises_an_alert_and_is_retried_once_by_a_double_click(site):
    page, retries = site.visitor("admin"), []
    page.goto("/")
    page.locator("#files").set_input_files(
        {"name": "letter.mp4", "mimeType": "video/mp4", "buffer": b"Dear all"}
    )
    page.locator(".meetings a", has_text="Failed").click()
    expect(page.locator("#state")).to_contain_text("letter.mp4 holds no sound or picture")

    page.goto("/operations")
    expect(page.get_by_text("Needs a person")).to_be_visible()
    page.get_by_role("link", name="letter").click()
    # The answer is held back, as on a slow line, so that the second click comes before it.
    page.route("**/retry", lambda route: retries.append(route))
    page.get_by_role("button", name="Retry").dblclick()
    page.wait_for_timeout(300)
    (only,) = retries
    only.continue_()
    expect(page.locator("#stage-prepare")).to_contain_text("Attempts: 2")
