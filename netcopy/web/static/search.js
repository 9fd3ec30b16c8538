// Autocomplete and keyboard shortcuts. The page works without any of this.
"use strict";

const input = document.getElementById("q");
const list = document.getElementById("completions");
let typed = input.value;
let selected = -1;
let timer;
let pending;

input.setAttribute("role", "combobox");
input.setAttribute("aria-autocomplete", "list");
input.setAttribute("aria-controls", list.id);
show([]);

function show(completions) {
  list.replaceChildren(...completions.map(option));
  list.hidden = completions.length === 0;
  selected = -1;
  input.setAttribute("aria-expanded", String(!list.hidden));
  input.removeAttribute("aria-activedescendant");
}

function option(text, number) {
  const item = document.createElement("li");
  const rest = document.createElement("b");
  rest.textContent = text.slice(typed.length);
  item.append(text.slice(0, typed.length), rest);
  item.id = `completion-${number}`;
  item.setAttribute("role", "option");
  return item;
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
  const completions = await fetch(`/api/suggest?${new URLSearchParams(new FormData(input.form))}`, { signal })
    .then(async (response) => (response.ok ? (await response.json())[1] : []))
    .catch(() => []);
  if (!signal.aborted) show(completions); // an answer can be complete just before it is cancelled
}

// Moving past either end of the list restores what was typed.
function move(step) {
  const items = [...list.children];
  selected = ((selected + 1 + step + items.length + 1) % (items.length + 1)) - 1;
  items.forEach((item, number) => item.setAttribute("aria-selected", String(number === selected)));
  input.value = items[selected]?.textContent ?? typed;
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
  else return;
  cancel();
  event.preventDefault();
});

list.addEventListener("mousedown", (event) => event.preventDefault()); // which would blur the box
list.addEventListener("click", (event) => {
  const item = event.target.closest("li");
  if (!item) return;
  input.value = item.textContent;
  input.form.requestSubmit();
});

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
