// Completions, results as you type, and keyboard shortcuts. The page works without any of this.
"use strict";

const input = document.getElementById("q");
const list = document.getElementById("completions");
const root = new URL(".", input.form.action);
let typed = input.value;
let selected = -1;
let timer;
let pending;
let logsQueries;

input.setAttribute("role", "combobox");
input.setAttribute("aria-autocomplete", "list");
input.setAttribute("aria-controls", list.id);
show([]);

function show(items) {
  items.forEach((item, number) => {
    item.id = `completion-${number}`;
    item.setAttribute("role", "option");
  });
  list.replaceChildren(...items);
  list.hidden = items.length === 0;
  selected = -1;
  input.setAttribute("aria-expanded", String(!list.hidden));
  input.removeAttribute("aria-activedescendant");
}

function completion(text) {
  const item = document.createElement("li");
  const rest = document.createElement("b");
  rest.textContent = text.slice(typed.length);
  item.append(text.slice(0, typed.length), rest);
  return item;
}

// Its matches stand ⟦like this⟧.
function result({ title, sections: [{ link, heading, snippet }] }) {
  const [item, name, text] = ["li", "div", "span"].map((tag) => document.createElement(tag));
  name.textContent = heading && !title.includes(heading) ? `${title} › ${heading}` : title;
  text.append(...snippet.split(/[⟦⟧]/).map((piece, number) =>
    number % 2 ? Object.assign(document.createElement("b"), { textContent: piece }) : piece));
  name.dir = text.dir = "auto";
  item.append(name, text);
  item.className = "page";
  item.dataset.link = link;
  return item;
}

function choose(item) {
  if (item.dataset.link) {
    if (logsQueries) fetch(`${root}api/instant?${new URLSearchParams(new FormData(input.form))}&ended=clicked`, { keepalive: true });
    return location.assign(item.dataset.link);
  }
  input.value = item.textContent;
  input.form.requestSubmit();
}

function cancel() {
  clearTimeout(timer);
  pending?.abort();
}

function dismiss() {
  cancel();
  show([]);
}

async function complete() {
  const { signal } = (pending = new AbortController());
  const ask = (path) =>
    fetch(`${root}${path}?${new URLSearchParams(new FormData(input.form))}`, { signal })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
  const [suggested, found] = await Promise.all([ask("api/suggest"), typed.trim() ? ask("api/instant") : null]);
  if (signal.aborted) return; // an answer can be complete just before it is cancelled
  logsQueries = found?.logs_queries;
  const results = found?.weak ? [] : (found?.results ?? []);
  show([...(suggested?.[1] ?? []).slice(0, results.length ? 4 : 8).map(completion), ...results.map(result)]);
}

// Moving past either end of the list restores what was typed.
function move(step) {
  const items = [...list.children];
  selected = ((selected + 1 + step + items.length + 1) % (items.length + 1)) - 1;
  items.forEach((item, number) => item.setAttribute("aria-selected", String(number === selected)));
  input.value = selected < 0 || items[selected].dataset.link ? typed : items[selected].textContent;
  input.setAttribute("aria-activedescendant", items[selected]?.id ?? "");
}

input.addEventListener("input", () => {
  typed = input.value;
  cancel();
  timer = setTimeout(complete, 80);
});
input.addEventListener("blur", dismiss);
// Back restores the page as it was left, with the next query in the box.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  typed = input.value = input.defaultValue;
  dismiss();
});
input.addEventListener("keydown", (event) => {
  if (event.isComposing || list.hidden) return;
  if (event.key === "ArrowDown") move(1);
  else if (event.key === "ArrowUp") move(-1);
  else if (event.key === "Escape") dismiss();
  else if (event.key === "Enter" && selected >= 0) choose(list.children[selected]);
  else return;
  cancel();
  event.preventDefault();
});

list.addEventListener("mousedown", (event) => event.preventDefault()); // which would blur the box
list.addEventListener("click", (event) => {
  const item = event.target.closest("li");
  if (item) choose(item);
});

// Under search.log_queries: that a result was opened, once, and not which.
for (const type of ["click", "auxclick"]) {
  document.addEventListener(type, ({ target }) => {
    const found = target.closest(".hit a")?.closest("[data-clicks-for]");
    if (!found) return;
    navigator.sendBeacon(`${root}clicked`, new URLSearchParams({ q: found.dataset.clicksFor }));
    delete found.dataset.clicksFor;
  });
}

document.addEventListener("keydown", (event) => {
  if (event.target === input || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    input.focus();
    input.select();
    event.preventDefault();
  } else if (event.key === "j" || event.key === "k") {
    const hits = [...document.querySelectorAll(".hit")];
    const next = hits.indexOf(document.activeElement.closest(".hit")) + (event.key === "j" ? 1 : -1);
    hits[next]?.querySelector("a").focus();
  }
});
