"""The owner's pages in Chromium. Each journey runs at phone and at desktop width."""

import io
import re

import pytest
import xlsxwriter

from tests.browser import DESKTOP, PHONE
from tests.support.serving import StudyClient, make_ratio_function
from tests.web.page_actions import click_button, wait_for_heading

pytest_plugins = ["tests.browser"]

SURVEY = (
    "id,Cost vs Time,Cost vs Risk,Time vs Risk,Site\n"
    "Ana,-2,-4,-2,North\nBo,-9,9,-9,North\nCy,-3,-6,-2,North\nDi,4,2,-2,South\nEd,6,3,-2,South\n"
)


@pytest.fixture(params=[PHONE, DESKTOP], ids=["phone", "desktop"])
def page(request, server, new_tab):
    """The owner's home page. No script may fail."""
    tab = new_tab(viewport=request.param)
    tab.page.goto(server.sign_in_link)
    tab.page.get_by_role("link", name="Make a study").wait_for()
    yield tab.page
    assert [error for error in tab.errors if not re.search("status of 4(04|09|22|01)", error)] == []


def drop_files(page, **contents):
    """Drop a file for each keyword, whose last underscore stands for the dot before the suffix."""
    files = [[".".join(name.rsplit("_", 1)), list(content)] for name, content in contents.items()]
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        files,
    )
    with page.expect_navigation():
        page.dispatch_event("#drop-zone", "drop", {"dataTransfer": transfer})


def open_tab(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation").get_by_role("link", name=name).click()


def submit_form(page, button_name):
    with page.expect_navigation():
        click_button(page, button_name)


def wait_for_text(page, text, scope="#results:not([inert])"):
    page.locator(scope, has_text=text).wait_for()


def download_file(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def test_dropped_survey_from_question_to_downloads(page, check_page, cli, tmp_path):
    (file := tmp_path / "sites.csv").write_text(SURVEY)
    drop_files(page, empty_csv=b"")
    check_page(page, "unreadable")
    drop_files(page, sites_csv=SURVEY.encode())
    check_page(page, "question")
    page.get_by_role("radio", name="The first item").check()
    submit_form(page, "Read it this way")
    wait_for_text(page, "ranks first")

    page.get_by_label("Aggregation").select_option("dpm")
    assert page.locator("[name=kernel]").is_enabled()
    page.get_by_label("Aggregation").select_option(label="AIJ: geometric mean of judgments")
    page.get_by_label("Priority method").select_option("geometric")
    page.get_by_label("CR limit").fill("0.1")
    page.get_by_label("Compare groups by").select_option("Site")
    wait_for_text(page, "different winners")
    flags = ["--negative=first", "--aggregate=judgments", "--method=geometric"]
    [result] = cli("analyze", file, *flags, "--max-cr=0.1", "--json").json["comparisons"]
    wait_for_text(page, f"Time ranks first, with {result['weights']['Time']:.1%}")
    page.get_by_text("More options").click()
    page.get_by_text("Downloads").click()
    check_page(page, "upload-results")
    name, text = download_file(page, page.locator("#downloads a", has_text="md").first)
    assert name == "sites-report.md" and "--max-cr 0.1" in text and "--by Site" in text

    page.get_by_label("CR limit").fill("")
    page.get_by_label("Compare groups by").select_option("")
    open_tab(page, "People")
    assert "CR 6.130" in page.inner_text("#respondent-2")
    submit_form(page, "Leave out 2 (Bo)")
    page.get_by_role("button", name="Include 2 (Bo)").wait_for()
    check_page(page, "upload-people")
    open_tab(page, "Results")
    wait_for_text(page, f"Time ranks first, with {result['weights']['Time']:.1%}")
    page.get_by_role("link", name="See the figures").click()
    page.wait_for_function("() => document.querySelector('.figure')?.naturalWidth")
    check_page(page, "figures")
    assert download_file(page, page.get_by_role("link", name="svg").first)[0] == "sites-weights.svg"

    open_tab(page, "People")
    submit_form(page, "Include 2 (Bo)")
    open_tab(page, "Repair")
    page.get_by_text("Answers that must stay").click()
    locked_pair = page.locator("#locks label").first.inner_text()
    page.locator("#locks input").first.check()
    page.locator("#results:not([inert]) #locks label").nth(1).wait_for()
    assert locked_pair not in page.locator("table.data").first.inner_text()
    check_page(page, "repair")
    assert download_file(page, page.get_by_role("link", name="csv").first)[0] == "sites-repaired-long.csv"


def build_workbook():
    """Return a criteria matrix, and two matrices of alternatives that name no criterion."""
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet("Choice")
        criteria = [
            ["", "Cost", "Time", "Risk"],
            ["Cost", 1, 2, 4],
            ["Time", 0.5, 1, 2],
            ["Risk", 0.25, 0.5, 1],
        ]
        scratch = [
            ["", "Bus", "Train", "Car"],
            ["Bus", 1, 4, 8],
            ["Train", 0.25, 1, 2],
            ["Car", 0.125, 0.5, 1],
        ]
        draft = [["", "Red", "Green", "Blue"], ["Red", 1, 2, 2], ["Green", 0.5, 1, 1], ["Blue", 0.5, 1, 1]]
        for index, row in enumerate([*criteria, [], [], *scratch, [], [], *draft]):
            sheet.write_row(index, 0, row)
    return buffer.getvalue()


def test_regions_and_columns_are_corrected_by_form(page, check_page, examples):
    home_url = page.url
    drop_files(page, choice_xlsx=build_workbook())
    open_tab(page, "Reading")
    assert page.locator(".sheets .sheet td.judgments").count() >= 27
    page.get_by_label(re.compile("^Name of .*A1$")).fill("A trip")
    page.get_by_label(re.compile("^Parent of .*A7$")).fill("Cost")
    page.get_by_label(re.compile("^Role of .*A13$")).select_option("skipped")
    check_page(page, "regions")
    submit_form(page, "Read it with these regions")
    wait_for_text(page, "Bus")
    titles = page.locator("#results .charts h3").all_inner_texts()
    assert {"A trip", "Cost"} <= set(titles) and "Red" not in page.inner_text("#results")

    page.goto(home_url)
    drop_files(page, codes_csv=b"Q1,Q2,Q3\n3,1/2,2\n99,1/4,2\n5,1/3,2\n4,1/2,3\n")
    for label, text in {
        "First item of Q1": "Cost",
        "Second item of Q1": "Time",
        "First item of Q2": "Time",
    }.items():
        page.get_by_label(label).fill(text)
    assert page.input_value("[name=missing-0-0]") == "99"
    page.locator("details:has([name=missing-0-0]) [data-add-row]").click()
    page.fill("[name=missing-2-0]", "n/a")
    submit_form(page, "Read it with these")
    page.get_by_text("The column 'Q2' has no second item").wait_for()
    check_page(page, "mapping")
    page.get_by_label("Second item of Q2").fill("Risk")
    submit_form(page, "Read it with these")
    page.get_by_text("7 judgments").wait_for()

    page.goto(home_url)
    drop_files(
        page,
        **{
            f"suppliers_{suffix}": (examples / f"suppliers.{suffix}").read_bytes()
            for suffix in ("yaml", "csv")
        },
    )
    wait_for_text(page, "Overall ranking")
    page.get_by_label("Scoring method").select_option("promethee")
    wait_for_text(page, re.compile(r"-0\.\d{3}"))
    check_page(page, "signed-scores")


def paste_text(element, text):
    element.evaluate(
        """(input, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
        }""",
        text,
    )


def test_study_from_design_to_edit_with_answers(server, page, check_page):
    title = f"A van at {page.viewport_size['width']}"
    home_url = page.url
    page.get_by_role("link", name="Make a study").click()
    page.wait_for_url("**/new")
    page.fill("[name=goal]", title)
    page.fill("[name=outline]", "Price\n Size\nAcessibility")
    page.fill("[name=background]", "Role\n- Driver\n- Buyer")
    wait_for_text(page, "'Size' is the only item under 'Price'", "#outline")
    submit_form(page, "Make the study")
    page.get_by_text("Is this what you mean?").wait_for()
    check_page(page, "only-child")
    page.fill("[name=outline]", "1. Price\n2. Size\n3. Acessibility")
    click_button(page, "Enter known data, such as prices")
    paste_text(
        page.get_by_label("First cell, for pasting"),
        'Van\tPrice\tSize\r\nAero\t$1,000.00\t4\r\n"Big\nBox"\t$3,000.00\t8\r\nMini\t$900.00\t1\r\n',
    )
    price, size = page.locator(".column-settings").all()
    price.get_by_label("Direction").select_option("less")
    size.get_by_label("Direction").select_option("more")
    size.get_by_text("Requirement", exact=True).click()
    size.get_by_label("At least").fill("2")
    wait_for_text(page, "Not scored: 'Mini'", "#outline")
    assert "'Aero', 'Big Box' and 'Mini'" in page.inner_text("#outline")
    check_page(page, "known-data")
    page.evaluate(
        "async () => { const form = document.forms['survey-form']; await fetch(form.action, { method: 'POST', body: new FormData(form) }); }"
    )
    submit_form(page, "Make the study")  # The second submission of one form, as after a double click.
    submit_form(page, "Open the survey")
    assert server.get("/").text.count(title) == 1

    study = StudyClient(server, re.search(r"/studies/\d+", page.url)[0])
    weights = make_ratio_function(
        **{"Price": 2, "Size": 1, "Acessibility": 1, "Aero": 1, "Big Box": 1, "Mini": 1}
    )
    study.add_respondent().complete_survey(weights)
    unfinished = study.add_respondent()
    unfinished.send_judgment(unfinished.questions[0], 8)
    wait_for_text(page, "2 people")
    page.get_by_label("Whose answers").select_option(label="Those who finished")
    wait_for_text(page, "Aero ranks first, with 58.3%")  # 3/4 * 1/2 + 1/3 * 1/4 + 1/2 * 1/4
    page.get_by_text("Downloads").click()
    check_page(page, "study-results")
    name, text = download_file(page, page.locator("#downloads a[href*='answers.csv']"))
    assert name == f"{title.replace(' ', '-')}-answers-finished.csv" and "r2" not in text

    open_tab(page, "People")
    page.fill("[name=labels]", "Ana Quispe\nمريم الفارسي")
    submit_form(page, "Make links")
    page.get_by_text("These links work only on this computer").wait_for()
    check_page(page, "respondents")
    page.get_by_role("link", name="Delete r3").click()
    page.wait_for_url("**/delete")
    check_page(page, "delete")
    submit_form(page, "Delete for good")

    open_tab(page, "Edit")
    page.fill("[name=outline]", "1. Price\n2. Size\n3. Accessibility")
    open_tab(page, "Preview")
    page.get_by_role("link", name="Back to the study").click()
    page.wait_for_url(re.compile(r"/studies/\d+$"))
    open_tab(page, "Edit")
    assert "Accessibility" in page.input_value("[name=outline]")
    other_page = page.context.new_page()
    other_page.goto(page.url)
    other_page.fill("[name=introduction]", "From another tab")
    submit_form(other_page, "Save changes")
    other_page.close()
    submit_form(page, "Save changes")
    page.get_by_text("changed in another tab").wait_for()
    submit_form(page, "Save changes")
    page.get_by_text("The answers about “Acessibility” now count for").wait_for()
    check_page(page, "rename")
    submit_form(page, "Rename, and keep the answers")
    wait_for_text(page, "Accessibility")
    assert page.inner_text("#finished") == "1"

    page.goto(home_url)
    page.get_by_text("How to restore a backup").click()
    check_page(page, "home-with-studies")
    page.get_by_role("link", name="Decide alone").click()
    page.get_by_label("Title").wait_for()
    page.goto(f"{home_url}studies/99999")
    check_page(page, "missing")
    page.goto(server.origin)
    page.wait_for_url(home_url)
    submit_form(page, "Sign out")
    page.goto(home_url)
    wait_for_heading(page, "Sign in to ahpkit")
    check_page(page, "sign-in")
