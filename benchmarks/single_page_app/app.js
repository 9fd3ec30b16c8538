// Builds its pages as frameworks do: a hash router, fetched data, styles that exist only in the
// CSSOM, a shadow root, images added late and a canvas.
const fruits = await (await fetch("fruits.json")).json();

const { sheet } = document.head.appendChild(document.createElement("style"));
sheet.insertRule("main { margin: 2em 3em; padding: 2em; border-radius: 1em; background: white }");

customElements.define("season-badge", class extends HTMLElement {
  connectedCallback() {
    const styles = new CSSStyleSheet();
    styles.replaceSync("b { display: block; padding: 2em; background: gold }");
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    root.innerHTML = "<b>In season: <slot></slot></b>";
  }
});

function show() {
  const name = location.hash.slice(2) || "orchard";
  const { text, season, colour, harvest } = fruits[name];
  const links = Object.keys(fruits).slice(1).map((each) => `<a href="#/${each}">${each}</a>`);
  document.title = name;
  app.innerHTML = `<nav>${links.join("")}</nav>
    <main><h1>${name}</h1><p>${text}</p><season-badge>${season}</season-badge>
    <canvas width="600" height="200"></canvas></main>`;
  const chart = app.querySelector("canvas").getContext("2d");
  chart.fillStyle = colour;
  harvest.forEach((tonnes, year) => chart.fillRect(100 * year, 200 - tonnes, 80, tonnes));
  app.querySelector("main").append(Object.assign(new Image(), { src: "tree.svg" }));
}

addEventListener("hashchange", show);
show();
