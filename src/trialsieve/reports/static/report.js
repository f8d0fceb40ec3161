// Searching, filtering and printing, for the report and the web app.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function narrow(scope) {
  const words = folded(scope.querySelector("[data-find]")?.value ?? "").split(/\s+/);
  const choices = all("[data-narrow]", scope).filter((select) => select.value);
  const items = all("[data-findable]", scope);
  for (const item of items) {
    const text = folded(item.textContent);
    item.hidden = !(
      words.every((word) => text.includes(word)) &&
      choices.every((select) => item.dataset[select.dataset.narrow].split("|").includes(select.value))
    );
  }
  for (const group of all("[data-group]", scope)) {
    group.hidden = !group.querySelector("[data-findable]:not([hidden])");
  }
  const shown = items.filter((item) => !item.hidden).length;
  scope.querySelector("[data-found]").textContent =
    shown < items.length ? `Showing ${shown} of ${items.length}.` : "";
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-find], [data-narrow]")) narrow(target.closest("[data-finder-scope]"));
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) print();
  const button = target.closest("[data-expand]");
  if (!button) return;
  const lists = all("details.criteria", button.closest("[data-finder-scope]"));
  const open = lists.some((list) => !list.open);
  for (const list of lists) list.open = open;
  button.textContent = open ? "Collapse all" : "Expand all";
});

// "/" goes to the search box; "j" and "k" go to the next and the previous trial.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const visible = (selector) => all(selector).filter((element) => element.offsetParent);
  if (event.key === "/") {
    event.preventDefault();
    visible("[data-find]")[0]?.focus();
  } else if (event.key === "j" || event.key === "k") {
    const trials = visible(".trial");
    const next = trials[trials.indexOf(event.target.closest(".trial")) + (event.key === "j" ? 1 : -1)];
    next?.querySelector("summary").focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  }
});

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open], [data-print-shut])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

// The style sheet already shows it first; this makes it first for keyboards and screen readers.
const front = document.getElementById("front");
front?.parentNode.prepend(front);
