// After armStopwatch(), window.lap resolves with the milliseconds from the next click to two
// painted frames: `chart`, in which the top chart has changed, and `page`, in which all is done.

const QUIET_MS = 400; // a page that has been still for this long is done
const GIVE_UP_MS = 60_000;
const CHART = '[data-testid="stPlotlyChart"]';

// A short run can start and end between two frames, so the server's messages count as work too.
let messages = 0;
window.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", () => messages++);
  }
};

function isRunning() {
  return !document.querySelector('[data-test-script-state="notRunning"]');
}

function nextPaint() {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

// The top chart's marks as text. It is empty while Streamlit rebuilds the chart.
function topChartMarks() {
  const chart = document.querySelector(CHART);
  if (!chart) return "";
  const marks = [...chart.querySelectorAll(".trace path, .trace text")];
  return marks.map((mark) => mark.getAttribute("d") + mark.textContent).join();
}

async function timeRedraw(marksBefore) {
  const start = performance.now();
  let chartsChanged = false;
  const observer = new MutationObserver((changes) => {
    if (changes.some((change) => change.target.closest(CHART))) chartsChanged = true;
  });
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["d"] });

  let messagesSeen = messages;
  let wasBusy = false;
  let chartTime = null;
  let pageTime = null;
  while (true) {
    await nextPaint();
    const elapsed = performance.now() - start;
    if (elapsed > GIVE_UP_MS) throw new Error("The page never finished.");

    if (chartsChanged && chartTime === null) {
      const marks = topChartMarks();
      if (marks !== "" && marks !== marksBefore) chartTime = elapsed;
    }

    // What a busy frame received is painted in the next, so that one counts too.
    const isBusy = isRunning() || messages !== messagesSeen;
    if (isBusy || wasBusy || chartsChanged) {
      pageTime = elapsed;
    } else if (pageTime !== null && elapsed - pageTime >= QUIET_MS) {
      break;
    }
    messagesSeen = messages;
    wasBusy = isBusy;
    chartsChanged = false;
  }
  observer.disconnect();
  return { chart: chartTime ?? pageTime, page: pageTime };
}

window.armStopwatch = () => {
  const marksBefore = topChartMarks();
  window.lap = new Promise((resolve) => {
    const start = () => resolve(timeRedraw(marksBefore));
    addEventListener("pointerup", start, { once: true, capture: true });
  });
};
