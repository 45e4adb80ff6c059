// Keeps the panel beside a form up to date, by pressing "Preview changes" in the background.
"use strict";
{
  const PAUSE_MS = 400;
  const button = document.querySelector('input[name="_preview"]');
  const panel = document.getElementById("preview");
  let timer;
  let latest = 0;

  async function refresh() {
    const number = ++latest;
    const body = new URLSearchParams(new FormData(button.form));
    body.set(button.name, button.value);
    let fresh = null;
    try {
      const response = await fetch(button.form.getAttribute("action") ?? "", { method: "POST", body });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      fresh = page.getElementById("preview");
    } catch {
      // The server is out of reach. The panel stays dimmed, and the next keystroke tries again.
    }
    if (fresh && number === latest) {
      panel.replaceChildren(...fresh.childNodes);
      panel.removeAttribute("aria-busy");
    }
  }

  if (button && panel) {
    button.form.addEventListener("input", () => {
      panel.setAttribute("aria-busy", "true");
      clearTimeout(timer);
      timer = setTimeout(refresh, PAUSE_MS);
    });
    button.form.addEventListener("submit", () => clearTimeout(timer));
  }
}
