// Streamlit takes a typed date only when its field is left, and ignores Enter.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".stDateInput [role=spinbutton]")) {
    event.target.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
    event.target.blur();
  }
}, { capture: true });
