// Post the token in the sign-in link's fragment, and remove it from the address bar.

import { storage } from "./storage.js";

const field = document.getElementById("token");

function signIn() {
  const homePath = storage.get("ahpkit.home");
  if (location.hash.length > 1) {
    field.value = location.hash.slice(1);
    history.replaceState(null, "", "/");
    field.form.submit();
  } else if (document.getElementById("sign-in-error")) {
    storage.remove("ahpkit.home");
  } else if (homePath) {
    location.replace(homePath); // The cookie is scoped to that path, and may still be valid.
  }
}

addEventListener("hashchange", signIn);
signIn();
