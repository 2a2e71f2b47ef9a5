"""Playwright actions on the survey page."""

from tests.support.serving import to_saaty_signed_grade

INCONSISTENT_RATIOS = {("Shade", "Play"): 2, ("Play", "Paths"): 2, ("Shade", "Paths"): 1 / 5}


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def wait_for_heading(page, name):
    page.get_by_role("heading", name=name).wait_for()


def wait_for_pair(page, number, preferences):
    """Return the pair's signed grade under `preferences`, which are weights by item or ratios by pair."""
    page.locator("#progress-label", has_text=f"Pair {number} of").wait_for()
    left, right = page.inner_text("#left-name"), page.inner_text("#right-name")
    if left in preferences:
        return to_saaty_signed_grade(preferences[left] / preferences[right])
    return to_saaty_signed_grade(preferences.get((left, right)) or 1 / preferences[right, left])


def judge_pair(page, number, preferences, action="click"):
    signed_grade = wait_for_pair(page, number, preferences)
    activate = getattr(page, action)
    activate("#left" if signed_grade > 0 else "#right" if signed_grade else "#equal")
    if signed_grade:
        activate(f"#grades button >> nth={abs(signed_grade) - 1}")
