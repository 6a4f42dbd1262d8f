// Filters the rows of a page, and keeps the choice in the address so that it can be shared.
const form = document.querySelector("form.filters");

function matches(row, choice, column) {
  const cells = [...row.querySelectorAll("td:not(.gap)")].filter((_, place) => column < 0 || place === column);
  const fits = (cell) =>
    !cell.matches(".none") &&
    (!choice.broken || cell.matches(".broken, .conflict")) &&
    (!choice.basis || (cell.dataset.basis ?? row.dataset.basis) === choice.basis);
  const text = row.cells[0].textContent.toLowerCase();
  return (
    (choice.q ?? "").toLowerCase().split(/\s+/).every((word) => text.includes(word)) &&
    ["primitive", "role"].every((key) => !choice[key] || row.dataset[key] === choice[key]) &&
    cells.some(fits)
  );
}

function apply() {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  const choice = Object.fromEntries(chosen);
  const column = [...document.querySelectorAll("[data-column]")].findIndex((th) => th.dataset.column === choice.column);
  const rows = [...document.querySelectorAll("tr[data-role]")];
  for (const row of rows) row.hidden = !matches(row, choice, column);
  for (const body of document.querySelectorAll("tbody")) body.hidden = !body.querySelector("tr[data-role]:not([hidden])");
  form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} claims`;
  const query = chosen.length ? `?${new URLSearchParams(chosen)}` : "";
  history.replaceState(null, "", location.pathname + query + location.hash);
}

if (form) {
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = form.elements.namedItem(name);
    if (field) field[field.type === "checkbox" ? "checked" : "value"] = value;
  }
  form.hidden = false;
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  apply();
}

// A timeline opens at its newest releases.
const timeline = document.querySelector(".scroll");
if (timeline && !location.hash.startsWith("#v")) timeline.scrollLeft = timeline.scrollWidth;
