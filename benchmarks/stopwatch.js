// Resolves with the milliseconds from the next press of the mouse to the first painted frame in
// which the top chart has changed, and to the first in which the whole page is done.
() => {
  const state = () => document.querySelector("[data-test-script-state]").dataset.testScriptState;
  const chart = () => {
    const marks = document.querySelector(".js-plotly-plot")?.querySelectorAll(".trace path, .trace text");
    return [...(marks ?? [])].map((mark) => mark.getAttribute("d") + mark.textContent).join();
  };
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const before = chart();
  let ran = false;
  new MutationObserver(() => (ran ||= state() !== "notRunning")).observe(
    document.querySelector("[data-test-script-state]"),
    { attributes: true },
  );
  const run = async (start) => {
    let redrawn;
    while (!ran || state() !== "notRunning") {
      await painted();
      if (!redrawn && chart() && chart() !== before) redrawn = performance.now() - start;
    }
    const finished = performance.now() - start;
    for (let frame = 0; before && !redrawn && frame < 30; frame++) {
      if (chart() && chart() !== before) redrawn = performance.now() - start;
      await painted();
    }
    return [redrawn ?? finished, Math.max(redrawn ?? 0, finished)];
  };
  window.lap = new Promise((done) =>
    addEventListener("pointerup", () => done(run(performance.now())), { once: true, capture: true }),
  );
};
