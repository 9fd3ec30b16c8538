// The document as HTML that reads and looks the same without scripts. Null if it is longer than
// `most`.
(most) => {
  const rulesOf = (sheet) => Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");

  const styleWith = (sheet, style = document.createElement("style")) => {
    style.textContent = sheet.disabled ? "" : rulesOf(sheet).replaceAll("</", "<\\/");
    return style;
  };

  // Scripts add rules without adding text. Other sheets stay as written, as cssText loses some.
  const writeRules = (style) => {
    const written = new CSSStyleSheet();
    written.replaceSync(style.textContent);
    const rules = Array.from(style.sheet.cssRules).filter((rule) => !rule.href);
    const isAsWritten = rulesOf({ cssRules: rules }) === rulesOf(written);
    if (!isAsWritten || style.sheet.disabled || style.textContent.includes("</")) {
      styleWith(style.sheet, style);
    }
  };

  // Without scripts, a canvas shows its children.
  const writePixels = (canvas) => {
    const image = document.createElement("img");
    image.style.cssText = `width: ${canvas.clientWidth}px; height: ${canvas.clientHeight}px`;
    const lossless = canvas.toDataURL("image/png");
    image.src = lossless.length < 200_000 ? lossless : canvas.toDataURL("image/webp", 0.9);
    if (image.src.length < most / 20) {
      canvas.replaceChildren(image);
    }
  };

  const writeState = (element) => {
    if (element instanceof HTMLOptionElement) {
      element.defaultSelected = element.selected;
    } else if (element instanceof HTMLInputElement && !/password|hidden|file/.test(element.type)) {
      element.defaultChecked = element.checked;
      if (element.value !== element.defaultValue) {
        element.defaultValue = element.value;
      }
    } else if (element instanceof HTMLCanvasElement) {
      writePixels(element);
    } else if (element.localName === "style" && element.sheet) {
      writeRules(element);
    }
  };

  const shadowRoots = [];
  const tidy = (root) => {
    for (const unshown of root.querySelectorAll("script, noscript, template")) {
      unshown.remove();
    }
    for (const element of root.querySelectorAll("*")) {
      try {
        writeState(element);
      } catch {
        // A canvas with another origin's pixels cannot be read.
      }
      if (element.shadowRoot) {
        shadowRoots.push(element.shadowRoot);
        tidy(element.shadowRoot);
      }
    }
    const adopted = root.adoptedStyleSheets.map((sheet) => styleWith(sheet));
    (root === document ? document.documentElement : root).append(...adopted);
  };
  tidy(document);

  // A router may have changed the address that relative links start from.
  const base = document.createElement("base");
  base.href = document.baseURI;
  base.dataset.rendered = "";  // so that links such as #/guide count as pages
  const root = document.documentElement;
  (document.head ?? root).prepend(base);

  const inner = root.getHTML ? root.getHTML({ shadowRoots }) : root.innerHTML;
  const opening = root.cloneNode().outerHTML.replace(/<\/html>$/, "");
  const doctype = document.compatMode === "BackCompat" ? "" : "<!doctype html>";
  return inner.length > most ? null : `${doctype}${opening}${inner}</html>`;
}
