// Keeps the ticks of an import's preview over a reload, for each change that still reads the same.
// drafts.js would also bring back the hidden file, even into the preview of another one.
"use strict";
{
  const KEY = "facetry:import";
  const boxes = [...document.querySelectorAll("[data-shown] input[type=checkbox]")];
  const nameOf = (box) => `${box.name} ${box.value} ${box.closest("[data-shown]").dataset.shown}`;

  // A browser may refuse storage, or have no room left. The ticks then last until the next reload.
  function save() {
    const changed = boxes.filter((box) => box.checked !== box.defaultChecked);
    try {
      sessionStorage.setItem(KEY, JSON.stringify(changed.map((box) => [nameOf(box), box.checked])));
    } catch {}
  }

  function restore() {
    try {
      const ticks = new Map(JSON.parse(sessionStorage.getItem(KEY)));
      for (const box of boxes) box.checked = ticks.get(nameOf(box)) ?? box.defaultChecked;
    } catch {}
  }

  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") save();
  else restore();
  document.addEventListener("change", save);
}
