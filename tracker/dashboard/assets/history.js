// Makes each change of a filter one step for Back. Streamlit writes a bound widget's value over the
// history's entry, so this puts that entry back and adds a new one after it.
const PAGE_PREFIX = "page_"; // as in navigation.py
let isAddingStep = false;
let hasJustTravelled = false;

const addStep = (before) => {
  const after = new URL(location);
  // Go back to page 1 when the filter changes.
  const pageNumbers = [...after.searchParams.keys()].filter((key) => key.startsWith(PAGE_PREFIX));
  pageNumbers.forEach((key) => after.searchParams.delete(key));

  isAddingStep = true;
  history.replaceState({}, "", before);
  history.pushState({}, "", after);
  isAddingStep = false;
};

// After Back, Streamlit may correct the URL by itself. A step for that would trap the viewer.
addEventListener("popstate", () => (hasJustTravelled = true));
for (const action of ["pointerdown", "click", "keydown", "input"]) {
  addEventListener(action, () => (hasJustTravelled = false), { capture: true });
}

window.navigation?.addEventListener("currententrychange", (event) => {
  const isOverwritten = event.navigationType === "replace" && event.from.url !== location.href;
  if (isOverwritten && !isAddingStep && !hasJustTravelled) addStep(event.from.url);
});
