// Streamlit's menu does nothing for the page that is already open, so it would not lead from one
// test back to the list, or from a digest's rows to all changes.
const MENU_LINK = '[data-testid="stTopNavLink"], [data-testid="stSidebarNavLink"]';
const NARROWING_KEYS = ["test", "in", "job", "todo", "digest", "section", "after", "line", "start", "end"];

const leadToWholeList = (event) => {
  const link = event.target.closest(MENU_LINK);
  if (!link || link.pathname !== location.pathname) return;
  const address = new URL(location);
  if (!NARROWING_KEYS.some((key) => address.searchParams.has(key))) return;

  NARROWING_KEYS.forEach((key) => address.searchParams.delete(key));
  event.preventDefault();
  event.stopPropagation();
  location.assign(address);
};
document.addEventListener("click", leadToWholeList, { capture: true });
