// The browser's Back button. One extra history entry catches it, so the history holds nothing of a visit.

let backAction = null;
let isGuarded = false;

// While `action` is set, Back calls it instead of leaving the page.
export function setBackAction(action) {
  backAction = action;
  if (!action || isGuarded) return;
  isGuarded = true;
  if (!history.state?.isGuard) history.pushState({ ...history.state, isGuard: true }, "");
}

addEventListener("popstate", ({ state }) => {
  if (!isGuarded || !state || state.isGuard || location.hash) return;
  if (!backAction) {
    isGuarded = false;
    return history.back();
  }
  // After a second pushState with no tap in between, Chrome's Back button would skip the whole page.
  history.forward();
  backAction();
});
