// Makes each change of a filter one step for Back. Streamlit writes a bound widget's value over the
// history's entry, so this puts that entry back and adds a new one after it.
const POSITION = /^(page_.+|more)$/; // see place.py
let isAddingStep = false;
let hasJustTravelled = false;

const addStep = (before) => {
  const after = new URL(location);
  // Other rows start at their first page.
  const positions = [...after.searchParams.keys()].filter((key) => POSITION.test(key));
  positions.forEach((key) => after.searchParams.delete(key));

  isAddingStep = true;
  history.replaceState({}, "", before);
  history.pushState({}, "", after);
  isAddingStep = false;
};

// After Back, Streamlit may correct the URL by itself. A step for that would trap the reader.
addEventListener("popstate", () => (hasJustTravelled = true));
for (const action of ["pointerdown", "click", "keydown", "input"]) {
  addEventListener(action, () => (hasJustTravelled = false), { capture: true });
}

window.navigation?.addEventListener("currententrychange", (event) => {
  const isOverwritten = event.navigationType === "replace" && event.from.url !== location.href;
  if (isOverwritten && !isAddingStep && !hasJustTravelled) addStep(event.from.url);
});
