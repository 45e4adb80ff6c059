// Leads to the field that a link names, and stops a double click from posting twice, or a
// half-typed date from being posted as none.
"use strict";
{
  function showTarget() {
    const field = location.hash.startsWith("#id_") && document.getElementById(location.hash.slice(1));
    if (!field) return;
    field.closest("details")?.setAttribute("open", "");
    field.focus();
    field.scrollIntoView({ block: "center" });
  }

  addEventListener("load", showTarget);
  addEventListener("hashchange", showTarget);
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.type === "submit") event.preventDefault();
  });
  document.addEventListener(
    "submit",
    (event) => {
      const unread = [...event.target.elements].find((field) => field.validity?.badInput);
      if (!unread) return;
      event.preventDefault();
      event.stopPropagation();
      unread.reportValidity();
    },
    { capture: true },
  );
}
