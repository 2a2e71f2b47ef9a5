"""In Chromium: a respondent's answers survive stale and closed pages, and the next user cannot read them."""

import time

import pytest

from tests.browser import PHONE
from tests.support.serving import RespondentClient
from tests.web.page_actions import INCONSISTENT_RATIOS, click_button, judge_pair, wait_for_heading

pytest_plugins = ["tests.browser"]

NAME = "Ana Example"
EQUAL = {"Shade": 1, "Play": 1, "Paths": 1}
DISCONNECT = (
    "() => { window.realFetch = fetch; window.fetch = () => Promise.reject(new TypeError('offline')); }"
)


@pytest.fixture
def page(new_tab):
    tab = new_tab(viewport=PHONE)
    tab.page.context.set_default_timeout(20_000)
    yield tab.page
    assert [error for error in tab.errors if "Failed to load resource" not in error] == []


@pytest.fixture
def study(server):
    return server.create_study(outline="Shade\nPlay\nPaths", background="Name\nTown", review="yes")


@pytest.fixture
def open_link(server, study):
    return f"{server.origin}/answer#{study.link_token}"


def start_visit(page, link, *, is_shared=False):
    """Give the name, and return the visit's "Continue later" link."""
    page.goto(link)
    if is_shared:
        page.check("#is-shared-device")
    click_button(page, "Start")
    page.get_by_label("Name").fill(NAME)
    click_button(page, "Continue")
    wait_until_saved(page)
    return page.input_value("#resume-link")


def judge_pairs(page, numbers=(1, 2, 3), preferences=EQUAL):
    for number in numbers:
        judge_pair(page, number, preferences)


def finish_visit(page):
    judge_pairs(page)
    wait_for_heading(page, "Thank you")


def wait_until_saved(page):
    page.get_by_text("Saved", exact=True).wait_for()


def replace_tab(page):
    context = page.context
    page.close()
    return context.new_page()


def get_background(server, link):
    return [
        question["answer"]
        for question in RespondentClient(server, link.partition("#")[2]).payload["background"]
    ]


def assert_responses_unreachable(page, private_link):
    page.locator(".screen:not(#loading):visible").wait_for()
    assert page.locator("#background:visible, #pair:visible, #review:visible").count() == 0
    assert page.get_by_role("button", name="my answers").count() == 0
    state = page.evaluate(
        """JSON.stringify([location.href, history.state, {...localStorage}, {...sessionStorage},
            [...document.querySelectorAll("input")].map((input) => input.value)])"""
    )
    assert NAME not in state
    assert private_link.partition("#")[2] not in state


def test_finish_through_continue_later_link_leaves_no_access(page, open_link, check_page):
    private_link = start_visit(page, open_link)
    first_tab, page = page, page.context.new_page()
    page.goto(private_link)
    finish_visit(page)
    assert_responses_unreachable(page, private_link)
    wait_for_heading(first_tab, "Thank you")
    assert_responses_unreachable(first_tab, private_link)
    page.reload()
    assert_responses_unreachable(page, private_link)
    check_page(page, "no-link")
    for link in (open_link, private_link):  # Both are in the browser's history list.
        page = replace_tab(page)
        page.goto(link)
        assert_responses_unreachable(page, private_link)


def test_finish_on_another_device_removes_remembered_visit(page, open_link, new_tab):
    private_link = start_visit(page, open_link)
    page = replace_tab(page)
    other_device = new_tab().page
    other_device.goto(private_link)
    finish_visit(other_device)
    page.goto(open_link)
    assert_responses_unreachable(page, private_link)


@pytest.mark.parametrize("is_finished", [False, True])
def test_shared_device_visit_is_not_continued_by_reopening_link(page, open_link, is_finished):
    private_link = start_visit(page, open_link, is_shared=True)
    if is_finished:
        finish_visit(page)
    page.goto(open_link)
    page.locator("#start").wait_for()
    assert_responses_unreachable(page, private_link)
    with page.expect_event("load"):
        page.go_back()
    assert_responses_unreachable(page, private_link)


def test_shared_device_visit_is_not_continued_by_back_from_another_page(server, page, open_link):
    private_link = start_visit(page, open_link, is_shared=True)
    page.goto(server.origin)
    page.go_back()
    assert_responses_unreachable(page, private_link)


def test_shared_device_visit_continues_on_reload(page, study, open_link):
    start_visit(page, open_link, is_shared=True)
    judge_pairs(page, [1])
    wait_until_saved(page)
    page.reload()
    judge_pairs(page, [2, 3])
    wait_for_heading(page, "Thank you")
    assert [(row["respondent"], row["Name"]) for row in study.get_judgments()] == [("r1", NAME)] * 3
    assert "1 respondent<" in study.get("/people").text


def test_interrupted_review_returns_and_then_leaves_no_access(page, open_link):
    private_link = start_visit(page, open_link)
    judge_pairs(page, preferences=INCONSISTENT_RATIOS)
    wait_for_heading(page, "A second look")
    page.reload()
    wait_for_heading(page, "A second look")
    page = replace_tab(page)
    page.goto(open_link)
    page.get_by_role("button", name="Continue my answers").click()
    wait_for_heading(page, "A second look")
    click_button(page, "Finish")
    wait_for_heading(page, "Thank you")
    page.goto(open_link)
    assert_responses_unreachable(page, private_link)


def test_finish_delivered_from_outbox_leaves_no_access(page, study, open_link):
    private_link = start_visit(page, open_link)
    page.evaluate(DISCONNECT)
    judge_pairs(page)
    wait_for_heading(page, "Saving your answers")
    page = replace_tab(page)
    page.goto(open_link)
    assert_responses_unreachable(page, private_link)
    assert len(study.get_judgments()) == 3


@pytest.mark.parametrize("is_finished", [False, True])
def test_back_from_next_personal_link_leaves_no_access(page, study, is_finished):
    first_link, second_link = study.create_links("Ana", "Ben")
    start_visit(page, first_link)
    if is_finished:
        finish_visit(page)
    page.goto(second_link)
    page.locator("#start").wait_for()
    page.go_back()
    page.reload()
    assert_responses_unreachable(page, first_link)


def test_unfinished_visit_is_offered_but_not_highlighted(page, open_link, check_page):
    start_visit(page, open_link)
    page = replace_tab(page)
    page.goto(open_link)
    page.emulate_media(color_scheme="dark")
    wait_for_heading(page, "Have you already begun?")
    assert page.locator(".primary:visible").all_inner_texts() == ["Start as someone else"]
    check_page(page, "unfinished-visit")


def test_redo_replaces_last_answer_without_showing_it_and_expires(page, study, open_link, check_page):
    page.clock.install()
    private_link = start_visit(page, open_link)
    finish_visit(page)
    check_page(page, "redo")
    click_button(page, "Redo the last pair")
    assert page.locator("#pair [aria-pressed=true]").count() == 0
    click_button(page, "Back")
    click_button(page, "Redo the last pair")
    page.click("#left")
    page.click("#grades button >> nth=0")
    wait_for_heading(page, "Thank you")
    assert sorted(float(row["value"]) for row in study.get_judgments()) in ([0.5, 1, 1], [1, 1, 2])
    assert_responses_unreachable(page, private_link)
    page.clock.fast_forward(30_000)
    page.locator("#redo").wait_for(state="hidden")


def test_finished_link_in_new_browser_allows_changes(page, study, new_tab):
    [link] = study.create_links("Ana")
    start_visit(page, link)
    finish_visit(page)
    assert_responses_unreachable(page, link)
    other_device = new_tab().page
    other_device.goto(link)
    click_button(other_device, "Change my answers")
    click_button(other_device, "About you")
    assert other_device.get_by_label("Name").input_value() == NAME


def test_skip_on_stale_page_keeps_stored_answers(server, page):
    study = server.create_study()
    [link] = study.create_links("Ana")
    page.goto(link)
    click_button(page, "Start")
    other_device = RespondentClient(server, link.partition("#")[2])
    for question in other_device.questions[:4]:
        other_device.send_judgment(question, 2)
    expected = study.get_judgments()
    for _ in range(6):
        click_button(page, "Skip")
    wait_until_saved(page)
    assert study.get_judgments() == expected
    page.get_by_text("You skipped 2 questions").wait_for()


def test_background_edit_on_stale_page_keeps_other_fields(server, page, study):
    [link] = study.create_links("Ana")
    page.goto(link)
    click_button(page, "Start")
    RespondentClient(server, link.partition("#")[2]).post("background", answers={"Town": "Oslo"}, stamp=1)
    page.get_by_label("Name").fill(NAME)
    click_button(page, "Continue")
    wait_until_saved(page)
    assert get_background(server, link) == [NAME, "Oslo"]


# A phone can discard a page with no `blur` or unload event; leaving the page open simulates that.
@pytest.mark.parametrize("is_closed", [False, True])
def test_background_text_is_stored_while_field_is_focused(server, page, study, is_closed):
    [link] = study.create_links("Ana")
    page.goto(link)
    click_button(page, "Start")
    page.get_by_label("Town").fill("Oslo")
    page.get_by_label("Name").press_sequentially(NAME)
    if is_closed:
        page.close()
    deadline = time.monotonic() + 20
    while get_background(server, link) != [NAME, "Oslo"] and time.monotonic() < deadline:
        time.sleep(0.05)
    assert get_background(server, link) == [NAME, "Oslo"]


def test_header_does_not_say_saved_while_typed_text_is_unsent(page, open_link):
    start_visit(page, open_link)
    click_button(page, "Back")
    page.evaluate(DISCONNECT)
    page.get_by_label("Town").press_sequentially("Oslo")
    assert page.inner_text("#save-status") == "Not saved"


@pytest.mark.parametrize("is_reopened", [False, True])
def test_closed_survey_reports_count_of_unsaved_answers(server, page, check_page, is_reopened):
    study = server.create_study()
    [link] = study.create_links("Ana")
    page.goto(link)
    click_button(page, "Start")
    page.evaluate(DISCONNECT)
    preferences = dict.fromkeys(["Cost", "Time", "Comfort", "Risk"], 1)
    judge_pairs(page, [1], preferences)
    page.locator("#progress-label", has_text="Pair 2 of").wait_for()
    click_button(page, "Back")  # A pair that is answered twice counts once.
    judge_pairs(page, range(1, 7), preferences)
    wait_for_heading(page, "Saving your answers")
    study.post("/state/closed")
    if is_reopened:
        page = replace_tab(page)
        page.goto(link)
    else:
        page.evaluate("() => { window.fetch = realFetch; dispatchEvent(new Event('online')); }")
    page.get_by_text("6 answers were not saved").wait_for()
    wait_for_heading(page, "This survey is closed")
    check_page(page, "unsaved-earlier" if is_reopened else "unsaved")
