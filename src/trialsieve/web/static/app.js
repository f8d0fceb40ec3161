// Forms that update the page in place, dialogs, and evidence highlighting. Loaded after report.js.
"use strict";

const status = document.getElementById("status");
let statusTimer;
let shownPath = location.pathname;

function say(message) {
  status.textContent = message;
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => (status.textContent = ""), 8000);
}

function complain(form, message) {
  if (!form.isConnected) return say(message);
  const alert = Object.assign(document.createElement("p"), { className: "alert", textContent: message });
  alert.setAttribute("role", "alert");
  form.append(alert);
}

// Swap in the new page, and keep the user's place in it.
function show(page, address) {
  const moved = address && address !== location.pathname;
  const old = document.querySelector("main");
  const fresh = page.querySelector("main");
  for (const dialog of all("dialog[open]")) dialog.close(); // Focus returns to its button.
  const focused = document.activeElement;
  const row = focused.closest(".trial");
  const opened = all("details[id][open]").map(({ id }) => id);
  const scrolled = all("[data-keep-scroll]").map(({ id, scrollTop }) => [id, scrollTop]);
  const sought = old.querySelector("[data-find]")?.value;
  const top = row?.getBoundingClientRect().top;

  old.replaceWith(fresh);
  document.querySelector("header.top").replaceWith(page.querySelector("header.top"));
  document.title = page.title;
  say(fresh.dataset.message ?? "");
  if (moved) {
    history.pushState(null, "", address);
    shownPath = address;
    scrollTo(0, 0);
    return fresh.querySelector("#results, [autofocus]:not(dialog *)")?.focus({ preventScroll: true });
  }
  const byId = (id) => document.getElementById(id);
  for (const id of opened) byId(id)?.setAttribute("open", "");
  const finder = fresh.querySelector("[data-find]");
  if (sought && finder) {
    finder.value = sought;
    narrow(finder.closest("[data-finder-scope]"));
  }
  for (const [id, scrollTop] of scrolled) byId(id)?.scrollTo(0, scrollTop);
  // A trial stays under the pointer when the list above it grows, or it moves to another group.
  const sameRow = row && byId(row.id);
  if (sameRow) byId("results").scrollBy(0, sameRow.getBoundingClientRect().top - top);
  (byId(focused.id) ?? byId("results"))?.focus({ preventScroll: true });
}

async function load(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.getElementById("refusal")?.textContent ?? "The server is busy.");
  return [page, response.redirected && new URL(response.url).pathname];
}

// One request at a time, so that pages arrive in the order of the user's actions.
let queue = Promise.resolve();

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.ariaBusy === "true" && !form.matches("[data-live]")) return;
  const body = new FormData(form, event.submitter);
  const path = location.pathname;
  form.ariaBusy = "true";
  queue = queue.then(async () => {
    form.ariaBusy = "true";
    const patience = setTimeout(say, 1500, "Working…");
    try {
      const answer = await load(form.getAttribute("action"), { method: "POST", body });
      if (location.pathname === path) show(...answer);
    } catch (error) {
      for (const alert of all(".alert")) alert.remove();
      complain(form, error instanceof TypeError ? "The server did not answer. Is it running?" : error.message);
    }
    clearTimeout(patience);
    form.ariaBusy = "false";
  });
});

document.addEventListener("change", ({ target }) => target.closest("[data-live]")?.requestSubmit());

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  // Held down on "Yes", it would go on to answer the next question.
  if (event.repeat && event.target.closest(".answer")) event.preventDefault();
  else if (event.ctrlKey || event.metaKey) event.target.form?.requestSubmit();
});

addEventListener("popstate", () => {
  if (location.pathname !== shownPath) location.reload();
});

setInterval(async () => {
  if (document.querySelector("main[data-refresh]")) show(...(await load(location.pathname)));
}, 1000);

function openDialog(button) {
  const dialog = document.getElementById(button.dataset.dialog);
  const form = dialog.querySelector("form");
  form.reset();
  if (button.dataset.action) form.action = button.dataset.action;
  form.querySelector(".alert")?.remove();
  for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill ?? "{}"))) {
    const shown = form.querySelector(`[data-show="${name}"]`);
    if (shown) shown.textContent = value;
    else form.elements[name].value = value;
  }
  dialog.showModal();
  dialog.querySelector("input[autofocus]")?.select();
}

function highlight(button) {
  const record = document.getElementById("record");
  const characters = [...record.textContent]; // The server counts code points.
  const spans = button.dataset.spans.split(" ").filter(Boolean).map((span) => span.split("-").map(Number));
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    const mark = document.createElement("mark");
    mark.textContent = characters.slice(Math.max(start, done), end).join("");
    pieces.push(characters.slice(done, Math.max(start, done)).join(""), mark);
    done = end;
  }
  record.replaceChildren(...pieces, characters.slice(done).join(""));
  document.querySelector(".pick[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  const first = record.querySelector("mark");
  if (first) record.scrollTop = first.offsetTop - record.clientHeight / 3;
  say(first ? "" : "Nothing in the record speaks to this.");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button") ?? target.closest(".criterion")?.querySelector(".pick");
  if (button?.matches("[data-dialog]")) openDialog(button);
  else if (button?.matches("[data-cancel]")) button.closest("dialog").close();
  else if (button?.matches("[data-spans]")) highlight(button);
});

// Files may be dropped anywhere. Left alone, the browser would leave the page to show them.
const dropTarget = () =>
  (document.querySelector("dialog[open]") ?? document).querySelector('[name="files"]')?.closest(".drop");

document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});

document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const zone = event.target.closest(".drop") ?? dropTarget();
  if (!zone?.offsetParent) return say("To match a new patient, drop the file on the Patients page.");
  zone.querySelector("input").files = event.dataTransfer.files;
  zone.closest("form").querySelector("button.primary").focus();
});
