"""End-to-end scenarios in Chromium, with an accessibility and overflow check of each page."""

import re

import pytest

from tests.browser import PHONE
from tests.support.serving import StudyClient
from tests.web.page_actions import (
    INCONSISTENT_RATIOS,
    click_button,
    judge_pair,
    wait_for_heading,
    wait_for_pair,
)

pytest_plugins = ["tests.browser"]

WEIGHTS = [
    {"Shade": 6, "Play": 3, "Paths": 1},
    {"Shade": 4, "Play": 4, "Paths": 1},
    {"Shade": 8, "Play": 1, "Paths": 2},
]


@pytest.fixture
def owner(server, new_tab):
    tab = new_tab()
    tab.page.goto(server.sign_in_link)
    tab.page.get_by_role("link", name="Make a study").wait_for()
    return tab


def tab_until_focused(page, selector):
    for _ in range(25):
        page.keyboard.press("Tab")
        if page.locator(selector).evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {selector}")


def respond_by_touch(page, link, check_page):
    page.goto(link)
    wait_for_heading(page, "A better park")
    check_page(page, "welcome")
    page.tap("#start")
    page.get_by_label("Do you have children?").select_option("Yes")
    check_page(page, "about")
    click_button(page, "Continue")
    wait_for_pair(page, 1, WEIGHTS[0])
    page.tap("#right")
    check_page(page, "strength")
    page.tap("#grades button >> nth=7")  # A wrong tap, corrected by going back.
    wait_for_pair(page, 2, WEIGHTS[0])
    click_button(page, "Back")
    page.tap("#left")
    assert page.inner_text("#skip") == "Keep my old answer"
    judge_pair(page, 1, WEIGHTS[0], "tap")
    wait_for_pair(page, 2, WEIGHTS[0])
    click_button(page, "Skip")
    judge_pair(page, 3, WEIGHTS[0], "tap")
    wait_for_heading(page, "Nearly done")
    check_page(page, "skipped")
    click_button(page, "See what I skipped")
    click_button(page, "Back")
    click_button(page, "See what I skipped")
    judge_pair(page, 2, WEIGHTS[0], "tap")
    wait_for_heading(page, "Thank you")


def respond_by_keyboard(page, link):
    page.goto(link)
    wait_for_heading(page, "A better park")
    tab_until_focused(page, "#start")
    page.keyboard.press("Enter")
    wait_for_heading(page, "About you")
    tab_until_focused(page, "select")
    page.keyboard.press("N")
    tab_until_focused(page, "#background button")
    page.keyboard.press("Enter")
    for number in (1, 2, 3):
        signed_grade = wait_for_pair(page, number, WEIGHTS[1])
        if number == 1 or not signed_grade:
            tab_until_focused(page, "#left" if signed_grade > 0 else "#right" if signed_grade else "#equal")
            page.keyboard.press("Space")
            if signed_grade:
                tab_until_focused(page, f"#grades button >> nth={abs(signed_grade) - 1}")
                page.keyboard.press("Enter")
        else:
            page.keyboard.type(f"{'a' if signed_grade > 0 else 'b'}{abs(signed_grade) + 1}")
    wait_for_heading(page, "Thank you")


def respond_with_interruption(page, link):
    page.goto(link)
    click_button(page, "Start")
    click_button(page, "Continue")
    judge_pair(page, 1, WEIGHTS[2])
    page.get_by_text("Saved", exact=True).wait_for()
    context = page.context
    page.close()
    page = context.new_page()
    page.goto(link)
    wait_for_heading(page, "Have you already begun?")
    page.get_by_role("button", name="Continue my answers").click()
    for number in (2, 3):
        judge_pair(page, number, WEIGHTS[2])
    wait_for_heading(page, "Thank you")


def test_survey_from_creation_to_export_matches_command_line(
    server, owner, new_tab, check_page, cli, tmp_path
):
    page = owner.page
    page.get_by_role("link", name="Make a study").click()
    check_page(page, "new")
    page.fill("[name=goal]", "A better park")
    page.fill("[name=outline]", "Shade\nPlay\nPaths")
    page.fill("[name=introduction]", "The council has money for one change.\n\nNo names are kept.")
    page.fill("[name=background]", "Do you have children?\n  Yes\n  No")
    click_button(page, "Make the study")
    page.get_by_text("Results will appear").wait_for()
    check_page(page, "draft")
    page.get_by_role("link", name="Preview").click()
    click_button(page, "Start")
    click_button(page, "Continue")
    judge_pair(page, 1, WEIGHTS[0])
    wait_for_pair(page, 2, WEIGHTS[0])
    check_page(page, "preview")
    page.get_by_role("link", name="Back to the study").click()
    click_button(page, "Open the survey")
    link = page.input_value("#open-link")
    study = StudyClient(server, re.search(r"/studies/\d+", page.url)[0])

    tabs = [new_tab(viewport=PHONE, has_touch=True, is_mobile=True), new_tab(), new_tab()]
    respond_by_touch(tabs[0].page, link, check_page)
    respond_by_keyboard(tabs[1].page, link)
    respond_with_interruption(tabs[2].page, link)

    page.locator("#finished", has_text="3").wait_for()  # Without a reload.
    displayed_weights = {
        row.inner_text().split()[0]: row.locator("b").inner_text() for row in page.locator(".bars li").all()
    }
    paths = study.save_exports(tmp_path)
    [result] = cli("analyze", *paths[:2], "--json").json["comparisons"]
    assert displayed_weights == {item: f"{weight:.1%}" for item, weight in result["weights"].items()}
    for respondent, preferences in zip(result["respondents"], WEIGHTS, strict=True):
        assert respondent["weights"] == pytest.approx(
            {item: weight / sum(preferences.values()) for item, weight in preferences.items()}
        )
    assert [line.rpartition(",")[2] for line in paths[0].read_text().splitlines()[1::3]] == ["Yes", "No", ""]

    secrets = (server.token, link.partition("#")[2])
    for tab in (owner, *tabs):
        assert tab.errors == []
        for url in tab.requests:
            assert url.startswith(server.origin) and not any(secret in url for secret in secrets)


def test_lost_connection_is_reported_and_loses_no_judgment(server, new_tab, check_page):
    study = server.create_study(outline="Shade\nPlay\nPaths")
    [link] = study.create_links("Ana")
    page = new_tab(viewport=PHONE).page
    page.goto(link)
    click_button(page, "Start")
    page.context.set_offline(True)
    judge_pair(page, 1, WEIGHTS[0])
    page.get_by_text("No connection. Trying again.").wait_for()
    wait_for_pair(page, 2, WEIGHTS[0])
    check_page(page, "offline")
    assert study.get_judgments() == []
    page.context.set_offline(False)
    page.get_by_text("Saved", exact=True).wait_for()
    assert len(study.get_judgments()) == 1

    page.context.set_offline(True)
    for number in (2, 3):
        judge_pair(page, number, WEIGHTS[0])
    wait_for_heading(page, "Saving your answers")  # The thank-you page waits for the saves.
    context = page.context
    page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(link)
    wait_for_heading(page, "Thank you")
    assert len(study.get_judgments()) == 3

    page = new_tab(viewport=PHONE).page
    page.goto(link)
    click_button(page, "Change my answers")
    page.click("#answer-groups button")
    study.post("/state/closed")
    page.click("#equal")
    page.get_by_text("1 answer was not saved").wait_for()


def test_queued_judgments_rejected_after_edit_are_asked_again(server, new_tab):
    study = server.create_study(outline="Shade\nPlay")
    [link] = study.create_links("Ana")
    page = new_tab().page
    page.goto(link)
    click_button(page, "Start")
    context = page.context
    # With set_offline, a closing tab is online for its last moment, and sometimes sends the answer.
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('offline')); }")
    judge_pair(page, 1, WEIGHTS[0])
    wait_for_heading(page, "Saving your answers")
    page.close()
    study.post("/edit", {"goal": "A park", "outline": "Shade\nPaths"})
    page = context.new_page()
    page.goto(link)
    page.get_by_text("since your last visit. 1 answer was not saved").wait_for()
    click_button(page, "Start")
    judge_pair(page, 1, WEIGHTS[0])
    wait_for_heading(page, "Thank you")
    assert [(row["b"], row["value"]) for row in study.get_judgments()] == [("Paths", "6")]


def test_consecutive_respondents_in_one_browser_are_stored_separately(server, new_tab):
    study = server.create_study(outline="Shade\nPlay")
    page = new_tab().page
    page.goto(f"{server.origin}/answer#{study.link_token}")
    for preferences in WEIGHTS[:2]:
        click_button(page, "Start")
        judge_pair(page, 1, preferences)
        click_button(page, "Let someone else answer")
        page.get_by_text("has been finished on this device").wait_for()
        assert not page.get_by_text("Have you already begun?").is_visible()
    for link, preferences in zip(study.create_links("Ana", "Ben"), (WEIGHTS[2], WEIGHTS[0]), strict=True):
        page.goto(link)  # Only the fragment differs.
        page.locator("#shared-device").wait_for(state="hidden")
        click_button(page, "Start")
        judge_pair(page, 1, preferences)
        wait_for_heading(page, "Thank you")
    rows = [(row["respondent"], float(row["value"])) for row in study.get_judgments()]
    assert rows == [("r1", 2), ("r2", 1), ("r3", 8), ("r4", 2)]


def test_single_respondent_study_shows_live_weights_and_repair(owner, check_page):
    page = owner.page
    page.get_by_role("link", name="Decide alone").click()
    page.fill("[name=goal]", "A better park")
    page.fill("[name=outline]", "Shade\nPlay\nPaths")
    click_button(page, "Make the study")
    for number in (1, 2):
        judge_pair(page, number, INCONSISTENT_RATIOS)
    page.locator("#feedback .bars").wait_for()
    judge_pair(page, 3, INCONSISTENT_RATIOS)
    page.get_by_text("above the usual limit").wait_for()
    wait_for_heading(page, "Your answers are saved")
    check_page(page, "single-respondent")
    click_button(page, "Use the suggestion")
    page.get_by_text("within the usual limit").wait_for()
    assert owner.errors == []


def test_started_visit_can_finish_after_link_is_replaced(server, new_tab, check_page):
    study = server.create_study(outline="Shade\nPlay")
    page = new_tab().page
    link = f"{server.origin}/answer#{study.link_token}"
    page.goto(link)
    click_button(page, "Start")
    wait_for_pair(page, 1, WEIGHTS[0])
    study.post("/link")
    page.goto(link)
    wait_for_heading(page, "This link takes nobody new")
    check_page(page, "replaced")
    page.get_by_role("button", name="Continue my answers").click()
    judge_pair(page, 1, WEIGHTS[0])
    wait_for_heading(page, "Thank you")
    page.reload()
    wait_for_heading(page, "This link does not work")
