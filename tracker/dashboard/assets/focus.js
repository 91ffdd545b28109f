// After a choice in `st.menu_button`, Streamlit leaves the focus nowhere, so Tab would start again
// at the top of the page.
const returnFocus = (event) => {
  if (!event.target.closest('[data-testid="stMenuButtonBody"] [role="menuitem"]')) return;
  const button = document.querySelector('.stMenuButton [aria-expanded="true"]');
  setTimeout(() => button?.focus()); // once the menu has closed
};
document.addEventListener("click", returnFocus, { capture: true });
