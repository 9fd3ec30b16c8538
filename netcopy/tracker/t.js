// Tells a netcopy tracker that this page was seen. It sets no cookie and stores nothing.
(() => {
  const pixel = new URL("t.gif", document.currentScript.src);
  let last;
  const report = () => {
    const url = location.href.split("#")[0];
    if (url === last || document.prerendering) return;
    pixel.search = new URLSearchParams({ url, referrer: last || document.referrer.split("?")[0] });
    last = url;
    const options = { mode: "no-cors", credentials: "omit", referrerPolicy: "no-referrer" };
    fetch(pixel, { ...options, keepalive: true }).catch(() => {});
  };
  // A single-page application changes its URL without loading a page.
  const pushState = history.pushState;
  history.pushState = function (...state) {
    pushState.apply(this, state);
    report();
  };
  addEventListener("popstate", report);
  document.addEventListener("prerenderingchange", report);
  report();
})();
