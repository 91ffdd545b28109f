// After armStopwatch(), window.lap resolves with the milliseconds from the next click to the first
// painted frame in which the top chart has changed, and to the one in which the page is done.
let messages = 0;
window.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", () => messages++);
  }
};

const QUIET_MS = 400;
const PLOT = ".js-plotly-plot";
const running = () => !document.querySelector('[data-test-script-state="notRunning"]');
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

function topChart() {
  const marks = document.querySelector(PLOT)?.querySelectorAll(".trace path, .trace text, .hm text");
  return [...(marks ?? [])].map((mark) => mark.getAttribute("d") + mark.textContent).join();
}

async function time(before) {
  const start = performance.now();
  let [seen, wasBusy, drew, redrawn, finished] = [messages, false, false, 0, 0];
  const charts = new MutationObserver((changes) => (drew ||= changes.some((x) => x.target.closest(PLOT))));
  charts.observe(document.body, { subtree: true, childList: true, attributeFilter: ["d"] });
  while (!finished || wasBusy || performance.now() - start - finished < QUIET_MS) {
    await painted();
    const now = performance.now() - start;
    const busy = running() || messages !== seen;
    if (drew && !redrawn && ![before, ""].includes(topChart())) redrawn = now;
    if (busy || wasBusy || drew) finished = now;
    if (now > 60_000) throw new Error("The page never finished.");
    [seen, wasBusy, drew] = [messages, busy, false];
  }
  charts.disconnect();
  return [redrawn || finished, finished];
}

window.armStopwatch = () => {
  const before = topChart();
  window.lap = new Promise((done) =>
    addEventListener("pointerup", () => done(time(before)), { once: true, capture: true }),
  );
};
