// A button with data-copies="ID" copies that element's text.
"use strict";
document.addEventListener("click", async ({ target }) => {
  const source = document.getElementById(target.dataset.copies);
  if (!source) return;
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    // Pages served without TLS have no clipboard.
    target.textContent = "Selected: copy it with your keyboard";
  }
});
