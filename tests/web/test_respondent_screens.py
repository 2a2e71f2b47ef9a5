"""In Chromium at phone size: the pair screen, the review, the list of answers, each design, and languages."""

import pytest

from ahpkit import compute_best_worst_priorities, priorities
from tests.support.serving import RespondentClient, make_ratio_function
from tests.web.page_actions import click_button, judge_pair, wait_for_heading, wait_for_pair

pytest_plugins = ["tests.browser"]

SMALL_PHONE = {"width": 360, "height": 640}
LONG_NAMES = [
    "Long-term maintenance and the availability of all spare parts",
    "Umweltverträglichkeitsprüfung and approval by local councils",
    "Noise and vibration for the people who live along the new line",
]
# Whether each element is inside the viewport, with nothing on top of its centre.
ARE_UNCOVERED = """(selectors) => selectors.filter((selector) => {
    const element = document.querySelector(selector);
    const { top, bottom, left, right } = element.getBoundingClientRect();
    return top < 0 || bottom > innerHeight || !element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
})"""
CONTEXT = ["#progress-label", "#subject", "#question", "#left", "#right"]


@pytest.fixture
def page(new_tab):
    tab = new_tab(viewport=SMALL_PHONE, has_touch=True, is_mobile=True)
    tab.page.context.set_default_timeout(20_000)
    yield tab.page
    assert [error for error in tab.errors if "Failed to load resource" not in error] == []


def wait_for_progress(page, text):
    page.locator("#progress-label:visible", has_text=text).wait_for()


def test_long_names_stay_visible_and_navigation_keeps_respondent_in_survey(server, page, check_page):
    parent, criterion = (
        f"{name} of the whole route, as seen over the coming decades" for name in ("Quality", "Upkeep")
    )
    outline = f"{parent}\n  {criterion}\n" + "".join(f"    {name}\n" for name in LONG_NAMES) + "  Speed\nCost"
    study = server.create_study(outline=outline)
    page.goto(study.create_links("Ana")[0])
    click_button(page, "Start")
    page.dblclick("#skip")
    wait_for_progress(page, "Pair 2 of 5")
    page.tap("#equal")
    wait_for_progress(page, "Pair 3 of 5")
    page.context.set_offline(True)
    for number in (3, 4, 5):
        wait_for_progress(page, f"Pair {number} of")
        assert page.inner_text("#subject") == f"Thinking about {criterion}, part of {parent}"
        page.tap("#left")
        page.locator("#grades button").last.scroll_into_view_if_needed()
        assert page.evaluate(ARE_UNCOVERED, [*CONTEXT, "#grades button:last-child"]) == []
        assert page.evaluate(
            "[...document.querySelectorAll('.side bdi')].every((name) => name.scrollWidth <= name.clientWidth)"
        )
        if number < 5:
            page.tap("#grades button >> nth=-1")
            page.get_by_text("No connection.").wait_for()
    check_page(page, "long-names")
    page.context.set_offline(False)

    for number in (4, 3, 2):
        page.evaluate("history.back()")
        wait_for_progress(page, f"Pair {number} of")
        page.wait_for_function("() => history.state.isGuard")
    for number in (2, 3, 4):
        wait_for_progress(page, f"Pair {number} of")
        click_button(page, "Remove my answer")
        click_button(page, "Skip")
    click_button(page, "Skip")
    wait_for_heading(page, "Not finished yet")
    assert not page.is_visible("#finish-anyway")
    page.get_by_text("Saved", exact=True).wait_for()
    assert "Cost" not in study.get("/answers.csv").text


def test_review_names_circle_and_answer_list_edits_one_pair(server, page, check_page):
    circle = {("Price", "Battery"): 3, ("Battery", "Weight"): 2, ("Weight", "Price"): 5}
    study = server.create_study(outline="Price\nBattery\nWeight", review="yes")
    [link] = study.create_links("Ana")
    respondent = RespondentClient(server, link.partition("#")[2])
    respondent.complete_survey(lambda a, b: circle.get((a, b)) or 1 / circle[b, a])
    page.goto(link)
    wait_for_heading(page, "A second look")
    assert page.inner_text("#contradiction").endswith(
        "nothing comes first: Price > Battery > Weight > Price."
    )
    assert page.locator("#review-answers span").all_inner_texts() == [
        "Price is moderately more important than Battery",
        "Battery is slightly more important than Weight",
        "Weight is strongly more important than Price",
    ]
    assert page.inner_text("#suggested") == "Price is strongly to very strongly more important than Weight"
    check_page(page, "review")
    page.tap("#review-answers button >> nth=1")
    click_button(page, "Back")
    page.tap("#accept")
    click_button(page, "Change my answers")
    check_page(page, "answer-list")
    page.get_by_role("button", name="Battery is slightly").click()
    page.tap("#equal")
    page.get_by_role("button", name="are equally important").wait_for()
    click_button(page, "Finish")
    wait_for_heading(page, "Thank you")
    first, revised = (
        {(row["a"], row["b"]): float(row["value"]) for row in study.get_judgments(answers=version)}
        for version in ("first", "revised")
    )
    assert priorities(first).cr == pytest.approx(priorities(circle).cr)
    assert revised == {("Price", "Battery"): 3, ("Price", "Weight"): 6, ("Battery", "Weight"): 1}


def test_best_worst_survey_in_arabic_gives_weights_of_its_vectors(server, page, check_page, cli, tmp_path):
    items = ["التكلفة", "الوقت", "الراحة", "الأمان"]
    study = server.create_study(goal="رحلة", outline="\n".join(items), design="best-worst", language="ar")
    page.goto(f"{server.origin}/answer#{study.link_token}")
    page.locator("#start:visible").wait_for()
    assert page.get_attribute("html", "dir") == "rtl"
    page.tap("#start")
    for item in (items[0], items[1]):  # The first pick is corrected.
        click_button(page, item)
        wait_for_progress(page, "السؤال 2 من 7")
        if item == items[0]:
            page.tap("#back")
    check_page(page, "pick")
    click_button(page, items[3])
    for number, grade in enumerate([8, 2, 4, 5, 3], 3):
        wait_for_progress(page, f"السؤال {number} من 7")
        if number == 3:
            check_page(page, "best-worst-pair")
            assert not any(letter.isascii() and letter.isalpha() for letter in page.inner_text("body"))
        page.tap(f"#grades button >> nth={grade - 2}")
    wait_for_heading(page, "شكرًا لك")
    [result] = cli("analyze", *study.save_exports(tmp_path), "--json").json["comparisons"]
    expected = compute_best_worst_priorities([2, 1, 4, 8], [5, 8, 3, 1]).weights
    assert [result["weights"][item] for item in items] == pytest.approx(expected)


def test_adaptive_survey_continues_without_connection(server, page):
    weights = {"A": 1, "B": 2, "C": 2, "D": 4, "E": 8}
    study = server.create_study(outline="\n".join(weights), design="adaptive", pair_budget="6")
    page.goto(study.create_links("Ana")[0])
    click_button(page, "Start")
    page.context.set_offline(True)
    for number in range(1, 7):
        judge_pair(page, number, weights)
    page.context.set_offline(False)
    wait_for_heading(page, "Thank you")
    get_ratio, rows = make_ratio_function(**weights), study.get_judgments()
    assert [float(row["value"]) for row in rows] == [get_ratio(row["a"], row["b"]) for row in rows] and len(
        rows
    ) == 6


def test_deciding_alone_reports_winner_and_finishes_early(server, page, check_page):
    weights = {"Cost": 2, "Time": 2, "Risk": 1, "Bus": 1, "Bike": 1, "Train": 9}
    page.goto(server.sign_in_link)
    page.get_by_role("link", name="Decide alone").click()
    page.fill("[name=goal]", "A trip")
    page.fill("[name=outline]", "Cost\nTime\nRisk")
    page.fill("[name=alternatives]", "Bus\nBike\nTrain")
    click_button(page, "Make the study")
    for number in range(1, 9):  # Eight pairs link the four comparisons.
        assert not page.is_visible("#decision")
        judge_pair(page, number, weights)
    page.get_by_text("Train leads so far").wait_for()
    assert "could change that" in page.inner_text(
        "#decision"
    )  # No answer can yet be checked against another.
    for number in (9, 10):
        judge_pair(page, number, weights)
    wait_for_pair(page, 11, weights)
    page.get_by_text("Further answers are unlikely to change that.").wait_for()
    page.get_by_text("Overall ranking").wait_for()
    check_page(page, "decision")
    click_button(page, "Finish now")
    click_button(page, "Answer more pairs")
    wait_for_progress(page, "Pair 11 of at most 12")
