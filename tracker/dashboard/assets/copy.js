// Makes the buttons of widgets.copyable work.
document.addEventListener("click", (event) => {
  const button = event.target.closest(".copyable button");
  if (!button) return;
  // Unlike navigator.clipboard, this also works on a page that is served over plain HTTP.
  getSelection().selectAllChildren(button.previousElementSibling);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});
