// Keeps the panel beside a form up to date, by pressing "Preview changes" in the background.
"use strict";
{
  const PAUSE_MS = 400;
  const button = document.querySelector('input[name="_preview"]');
  const panel = document.getElementById("preview");
  let timer;
  let latest = 0;
  let queue = Promise.resolve();

  async function refresh(number) {
    if (number !== latest) return;
    const body = new URLSearchParams(new FormData(button.form));
    body.set(button.name, button.value);
    let fresh = null;
    let fault = "The server cannot be reached, so there is no preview. What you typed is kept.";
    try {
      const response = await fetch(button.form.getAttribute("action") ?? "", { method: "POST", body });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      fresh = page.getElementById("preview");
      if (response.redirected) {
        fault = "Your login has expired. Save, and log in: what you typed is kept.";
      }
    } catch {
      // The next keystroke tries again.
    }
    if (number !== latest) return;
    const note = Object.assign(document.createElement("p"), { className: "note warn", textContent: fault });
    panel.replaceChildren(...(fresh?.childNodes ?? [note]));
    panel.removeAttribute("aria-busy");
  }

  if (button && panel) {
    button.form.addEventListener("input", () => {
      panel.setAttribute("aria-busy", "true");
      clearTimeout(timer);
      const number = ++latest;
      // One at a time, so that typing in a large library does not take all of the server's threads.
      timer = setTimeout(() => (queue = queue.then(() => refresh(number))), PAUSE_MS);
    });
    button.form.addEventListener("submit", () => clearTimeout(timer));
  }
}
