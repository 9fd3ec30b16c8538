// Keeps the overview current while it is visible, without moving the page or the focus.
"use strict";

const PAUSE = 10_000;

async function refresh() {
  const main = document.querySelector("main");
  if (!document.hidden && getSelection().isCollapsed) {
    try {
      const response = await fetch(location.href);
      if (response.status === 401) return location.reload(); // which leads to the login
      if (!response.ok) throw new Error(response.statusText);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const focused = [...main.querySelectorAll("a")].indexOf(document.activeElement);
      main.replaceChildren(...page.querySelector("main").childNodes);
      main.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
    } catch {
      document.getElementById("stale").hidden = false;
    }
  }
  setTimeout(refresh, PAUSE);
}

setTimeout(refresh, PAUSE);
