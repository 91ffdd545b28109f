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
const running = () => !document.querySelector('[data-test-script-state="notRunning"]');
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

function chart() {
  const marks = document.querySelector(".js-plotly-plot")?.querySelectorAll(".trace path, .trace text");
  return [...(marks ?? [])].map((mark) => mark.getAttribute("d") + mark.textContent).join();
}

async function time(before) {
  const start = performance.now();
  let [seen, wasBusy, redrawn, finished] = [messages, false, 0, 0];
  while (!finished || wasBusy || performance.now() - start - finished < QUIET_MS) {
    await painted();
    const now = performance.now() - start;
    const busy = running() || messages !== seen;
    if (!redrawn && chart() && chart() !== before) redrawn = finished = now;
    if (busy || wasBusy) finished = now;
    if (now > 60_000) throw new Error("The page never finished.");
    [seen, wasBusy] = [messages, busy];
  }
  return [redrawn || finished, finished];
}

window.armStopwatch = () => {
  const before = chart();
  window.lap = new Promise((done) =>
    addEventListener("pointerup", () => done(time(before)), { once: true, capture: true }),
  );
};
