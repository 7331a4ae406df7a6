// Keyboard shortcuts. They only follow links and move the focus, so no single key decides
// anything, and every page works without them. A page offers a key with `data-key`.
"use strict";

const help = document.querySelector("#keys details");
const enabled = document.querySelector("#keys-on");
const TEXT_FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

function all(selector) {
  return [...document.querySelectorAll(selector)].filter((one) => one.getClientRects().length);
}

// Focus the element after, or before, the one that has the focus.
function focusNext(elements, step) {
  const index = elements.indexOf(document.activeElement);
  elements.at(index < 0 ? Math.min(step, 0) : (index + step) % elements.length)?.focus();
}

function follow(link) {
  const hasInput = all("main textarea").some((one) => one.value) || all(".leave :checked").length;
  if (!hasInput || confirm("Leave this page, and lose what you entered?")) link.click();
}

// Do what a key stands for, and return whether it stands for anything here.
function press(key) {
  const targets = all(`[data-key="${CSS.escape(key)}"]`);
  if (targets[0]?.matches("a")) follow(targets[0]);
  else if (targets.length) focusNext(targets, 1);
  else if (key === "j" || key === "k") {
    focusNext(all(".rows a.title, .pager a[rel=next]"), key === "j" ? 1 : -1);
  } else if (key === "/") focusNext(all("input[type=search]"), 1);
  else if (key === "?") {
    help.open = !help.open;
    if (help.open) help.scrollIntoView();
  } else return false;
  return true;
}

if (help) {
  help.parentElement.hidden = false;
  enabled.checked = localStorage.getItem("keys") !== "off";
  enabled.addEventListener("change", () => localStorage.setItem("keys", enabled.checked ? "on" : "off"));
  document.addEventListener("keydown", (event) => {
    if (!enabled.checked || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!event.target.matches(TEXT_FIELDS)) {
      if (press(event.key)) event.preventDefault();
    } else if (event.key === "Escape") event.target.blur();
  });
}
