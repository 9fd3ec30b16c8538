// netcopy's search box for any site: <script src="https://search.example.org/widget.js" defer></script>
// It is a modal dialog in a shadow root, so the page's styles do not reach it, nor its styles the page.
(() => {
  "use strict";

  const script = document.currentScript;
  const { site = "", key = "k", theme, label = "Search", button } = script.dataset;
  const server = new URL(".", script.src);
  const isMac = /Mac|iPhone|iPad/.test(navigator.platform);
  const DEBOUNCE_MS = 60;
  const MKDOCS_THEMES = { default: "light", slate: "dark" };

  const LIGHT = `color-scheme: light; --card: #fff; --sunken: #f0f0ec; --line: #d5d6d0; --ink: #1a1f1e;
    --quiet: #535b59; --accent: #0a675b; --tint: #e2f2ee;`;
  const DARK = `color-scheme: dark; --card: #191e1d; --sunken: #232928; --line: #3a4341; --ink: #edf1ef;
    --quiet: #aab4b0; --accent: #4fd1ba; --tint: #15332e;`;
  // Important rules of a shadow root win over the page's. Sizes are in px, since rem is the page's.
  const STYLES = `
    :host { all: initial !important; display: contents !important; }
    :host::before, :host::after { content: none !important; }
    * { box-sizing: border-box; margin: 0; }
    .theme { display: contents; direction: ltr; color: var(--ink); font: 15px/1.45 system-ui, sans-serif; ${LIGHT} }
    .theme[data-theme="dark"] { ${DARK} }
    @media (prefers-color-scheme: dark) { .theme:not([data-theme="light"]) { ${DARK} } }
    button, input, kbd { color: inherit; font: inherit; }
    button { border: 1px solid var(--line); border-radius: 8px; background: var(--card); color: var(--quiet); cursor: pointer; }
    :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
    .open { display: inline-flex; align-items: center; gap: 24px; padding: 6px 8px 6px 12px; }
    .open.floating { position: fixed; z-index: 2147483647; right: 16px; bottom: 16px; }
    kbd { padding: 1px 6px; border-radius: 5px; background: var(--sunken); font-size: 12px; }
    dialog {
      width: min(640px, 100vw - 16px); max-width: none; max-height: 80dvh; margin: 10dvh auto auto; padding: 0;
      flex-direction: column; border: 1px solid var(--line); border-radius: 14px; overflow: hidden;
      background: var(--card); color: var(--ink); box-shadow: 0 16px 48px #0005;
    }
    dialog[open] { display: flex; }
    dialog::backdrop { background: #10141399; }
    @media (max-width: 640px) { dialog { max-height: calc(100dvh - 16px); margin-top: 8px; } }
    .top { display: flex; align-items: center; gap: 8px; padding: 10px 12px; border-bottom: 1px solid var(--line); }
    input { flex: 1; min-width: 0; padding: 7px 8px; border: 0; border-radius: 6px; background: none; font-size: 18px; }
    input::placeholder { color: var(--quiet); }
    .top button { padding: 5px 9px; font-size: 12px; }
    [role="status"]:not(:empty) { padding: 10px 20px 6px; color: var(--quiet); font-size: 13px; }
    [role="listbox"] { padding: 0 10px 8px; overflow-y: auto; overscroll-behavior: contain; }
    .page { padding: 10px 10px 3px; color: var(--accent); font-size: 13px; font-weight: 600; }
    a { display: block; padding: 7px 10px; border-radius: 8px; color: inherit; text-decoration: none; }
    a[aria-selected="true"] { background: var(--tint); box-shadow: inset 3px 0 var(--accent); }
    .page, .heading, .snippet { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
    .snippet, .version { color: var(--quiet); font-size: 13px; }
    .site { color: var(--quiet); font-weight: 400; }
    .version { display: inline-block; padding: 3px 10px; }
    mark { background: none; color: var(--ink); font-weight: 700; }
    .keys { display: flex; align-items: center; gap: 6px; padding: 4px 10px 4px 20px; color: var(--quiet); font-size: 12px; }
    .keys a { margin-left: auto; color: var(--accent); text-decoration: underline; }
    @media (forced-colors: active) { a[aria-selected="true"] { outline: 2px solid; } }`;

  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const sheet = new CSSStyleSheet(); // unlike a <style>, it passes a strict Content-Security-Policy
  sheet.replaceSync(STYLES);
  const themed = [];

  // An element that shows the content in a shadow root, with our styles.
  function isolated(tag, content) {
    const made = document.createElement(tag);
    const shadow = made.attachShadow({ mode: "open" });
    const root = element("div", { class: "theme" }, content);
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(root);
    themed.push(root);
    return made;
  }

  // Crawled text only ever becomes text nodes. Its matches stand ⟦like this⟧.
  function marked(className, text) {
    const pieces = text.split(/[⟦⟧]/).map((piece, n) => (n % 2 ? element("mark", {}, piece) : piece));
    return element("span", { class: className, dir: "auto" }, ...pieces);
  }

  const opener = element("button", { class: "open", type: "button", "aria-haspopup": "dialog" }, label);
  if (key) {
    opener.setAttribute("aria-keyshortcuts", `${isMac ? "Meta" : "Control"}+${key.toUpperCase()}`);
    opener.append(element("kbd", { "aria-hidden": true }, `${isMac ? "⌘" : "Ctrl"} ${key.toUpperCase()}`));
  }
  const input = element("input", {
    role: "combobox", "aria-label": label, "aria-autocomplete": "list", "aria-controls": "results",
    "aria-expanded": false, placeholder: label, autocomplete: "off", autocapitalize: "off",
    spellcheck: false, enterkeyhint: "go", maxlength: 500, autofocus: "",
  });
  const closer = element("button", { type: "button", "aria-label": "Esc: close" }, "Esc");
  const status = element("p", { role: "status" });
  const list = element("div", { id: "results", role: "listbox", "aria-label": "Results", hidden: "" });
  const all = element("a", { href: address("search", "") }, "All results");
  const keys = element("p", { class: "keys" }, element("kbd", {}, "↑ ↓"), "choose", element("kbd", {}, "↵"), "open", all);
  const dialog = element("dialog", { "aria-label": label, lang: "en" },
    element("div", { class: "top" }, input, closer), status, list, keys);
  const host = isolated("netcopy-search", dialog);

  let options = [];
  let selected = -1;
  let timer, pending, shownFor, opensWhenShown, pressed, uncounted;

  function address(path, query = input.value) {
    const sites = site.split(/[\s,]+/).filter(Boolean).map((each) => (each[0] === "/" ? location.host + each : each));
    return new URL(`${path}?${new URLSearchParams([["q", query], ...sites.map((each) => ["site", each])])}`, server);
  }

  async function ask() {
    const { signal } = (pending = new AbortController());
    const asked = input.value;
    let answer = { results: [] };
    try {
      if (asked.trim()) answer = await (await fetch(address("api/instant"), { signal })).json();
    } catch {
      answer = { detail: `Search is not answering, or its setting web.cors_origins lacks ${location.origin}.` };
    }
    if (signal.aborted) return; // an answer can be complete just before it is cancelled
    shownFor = asked;
    uncounted = answer.logs_queries && address("api/instant", asked);
    show(answer);
    if (opensWhenShown) options[0]?.click();
  }

  function show({ results = [], query, detail, corrected, weak }) {
    const namesSites = results.some((each) => each.site !== results[0].site);
    list.replaceChildren(...results.map((each, n) => group(each, n, namesSites)));
    all.href = address("search", query);
    list.hidden = !results.length;
    options = [...list.querySelectorAll("a")];
    options.forEach((option, n) => (option.id = `option-${n}`));
    input.setAttribute("aria-expanded", !list.hidden);
    status.textContent = detail ?? summary(results.length, corrected, weak);
    select(0);
  }

  function summary(count, corrected, weak) {
    if (!count) return input.value.trim() && "No page matches.";
    if (weak) return "No page matches closely. These are only loosely related.";
    return `${count} ${count > 1 ? "pages" : "page"}${corrected ? ` for ${corrected}` : ""}`;
  }

  function group({ title, site, sections, other_versions }, n, namesSite) {
    const option = (href, attributes, ...children) =>
      element("a", { role: "option", href, tabindex: -1, ...attributes }, ...children);
    return element("div", { role: "group", "aria-labelledby": `page-${n}` },
      element("div", { id: `page-${n}`, class: "page", role: "presentation", dir: "auto" },
        title, namesSite ? element("span", { class: "site" }, ` · ${site}`) : ""),
      ...sections.map(({ link, heading, snippet }) =>
        option(link, {}, marked("heading", heading ?? title), marked("snippet", snippet))),
      ...other_versions.slice(0, 6).map(({ url, version }) =>
        option(url, { class: "version", "aria-label": `Version ${version}` }, version)));
  }

  function select(n, scrolls = true) {
    selected = options.length ? (n + options.length) % options.length : -1;
    options.forEach((option, each) => option.setAttribute("aria-selected", each === selected));
    input.removeAttribute("aria-activedescendant");
    if (selected < 0) return;
    input.setAttribute("aria-activedescendant", options[selected].id);
    if (scrolls) (selected ? options[selected] : list.firstChild).scrollIntoView({ block: "nearest" });
  }

  // Of all that was typed, only the query that a search ended with is counted.
  function count(ended) {
    if (uncounted) fetch(`${uncounted}&ended=${ended}`, { keepalive: true }).catch(() => {});
    uncounted = null;
  }

  function open() {
    if (!host.isConnected) document.body.append(host); // a single-page app has replaced the body
    followTheme();
    if (!dialog.open) dialog.showModal();
    input.select();
  }

  // Site generators note a chosen theme on the root element or the body.
  function followTheme() {
    const noted = [document.documentElement, document.body].flatMap((each) =>
      [each.dataset.theme, each.dataset.bsTheme, each.dataset.colorMode, MKDOCS_THEMES[each.dataset.mdColorScheme], ...each.classList]);
    const chosen = theme ?? noted.find((each) => each === "dark" || each === "light") ?? "";
    for (const root of themed) root.dataset.theme = chosen;
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    pending?.abort();
    opensWhenShown = false;
    all.href = address("search");
    timer = setTimeout(ask, DEBOUNCE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") select(selected + 1);
    else if (event.key === "ArrowUp") select(selected - 1);
    else if (event.key !== "Enter") return;
    else if (shownFor === input.value) options[selected]?.click();
    else opensWhenShown = true;
    event.preventDefault();
  });
  list.addEventListener("pointermove", ({ target }) => {
    if (target.closest("a")) select(options.indexOf(target.closest("a")), false);
  });
  dialog.addEventListener("pointerdown", ({ target }) => (pressed = target));
  dialog.addEventListener("click", (event) => {
    const isOnBackdrop = event.target === dialog && pressed === dialog; // and not the end of a drag
    const opensHere = event.target.closest("a") && !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (event.target === all) uncounted = null; // the search page counts it
    else if (event.target.closest("a")) count("clicked");
    if (opensHere || isOnBackdrop || event.target === closer) dialog.close();
  });
  dialog.addEventListener("close", () => {
    opensWhenShown = false;
    count("closed");
  });
  // The page sees these as typed on our host and not in a field, so they would be its shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());

  opener.addEventListener("click", open);
  document.addEventListener("click", (event) => {
    if (!button || !event.target.closest?.(button)) return;
    event.preventDefault();
    open();
  });
  addEventListener("keydown", (event) => {
    const [target] = event.composedPath();
    // Our own box keeps the focus for a moment after the dialog has closed.
    const isTyping = target === input ? dialog.open : target.isContentEditable || target.matches?.("input, textarea, select");
    const hasModifier = event.ctrlKey || event.metaKey;
    const isOurs = hasModifier ? event.key?.toLowerCase() === key.toLowerCase() && !event.shiftKey : event.key === "/" && !isTyping;
    if (!key || !isOurs || event.altKey) return;
    event.preventDefault();
    event.stopImmediatePropagation(); // a page that swaps its body may have run this script again
    if (dialog.open && hasModifier) dialog.close();
    else open();
  }, true);

  // The button has a host of its own, since a dialog inside a hidden menu could not be shown.
  function addButton() {
    const place = isolated("netcopy-search-button", opener);
    if (document.body.contains(script)) return script.after(place);
    opener.classList.add("floating");
    document.body.append(place);
  }

  function mount() {
    document.body.append(host);
    if (button === undefined) addButton();
    followTheme();
    const observer = new MutationObserver(followTheme);
    for (const each of [document.documentElement, document.body]) observer.observe(each, { attributes: true });
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
  else mount();
})();
