// Filters the rows of a page, and keeps the choice in the address so that it can be shared.
const form = document.querySelector("form.filters");
const BROKEN = ".broken, .conflict";
// A claim that is unmeasured, and broken on both sides, is shown with the broken ones.
const LIKELY = ".likely";

// The row's cells that the choice is about, whatever their verdicts.
function cellsOf(row, choice, column) {
  const { role, primitive, words } = row.dataset;
  const text = `${row.cells[0].textContent} ${role} ${primitive} ${words}`.toLowerCase();
  const isChosen =
    (choice.q ?? "").toLowerCase().split(/\s+/).every((word) => isFound(word, text)) &&
    ["primitive", "role", "shared"].every((key) => !choice[key] || row.dataset[key] === choice[key]);
  const cells = [...row.querySelectorAll("td:not(.track)")].filter((_, place) => isChosen && (column < 0 || place === column));
  const hasBasis = (cell) => !choice.basis || (cell.dataset.basis ?? row.dataset.basis) === choice.basis;
  return cells.filter((cell) => (column >= 0 || !cell.matches(".none")) && hasBasis(cell));
}

// A count of what is broken means nothing without a count of what was measured.
function countOf(found, isBrokenOnly) {
  const having = (selector) => found.filter((cells) => cells.some((cell) => cell.matches(selector))).length;
  const [all, measured] = [having("td"), having(":not(.unverified, .none)")];
  const claims = `${measured} claim${measured === 1 ? "" : "s"} measured${form.dataset.where ?? ""}`;
  const start = isBrokenOnly && measured ? `${having(BROKEN)} broken, of ${claims}` : claims;
  const likely = having(LIKELY) ? `, of which ${having(LIKELY)} broken before and after` : "";
  return !all ? "No claim matches" : all > measured ? `${start}; ${all - measured} not measured${likely}` : start;
}

function apply() {
  const isDefault = (name) => form.elements[name].selectedOptions?.[0].defaultSelected;
  const chosen = [...new FormData(form)].filter(([name, value]) => value && !isDefault(name));
  const choice = Object.fromEntries(chosen);
  form.dispatchEvent(new Event("choose"));
  const column = [...document.querySelectorAll("[data-column]")].findIndex((th) => th.dataset.column === choice.column);
  const rows = [...document.querySelectorAll("tr[data-role]")];
  const found = rows.map((row) => cellsOf(row, choice, column));
  rows.forEach((row, place) => (row.hidden = !found[place].some((cell) => !choice.broken || cell.matches(`${BROKEN}, ${LIKELY}`))));
  for (const row of document.querySelectorAll(".grid :is(thead tr, tr[data-role])")) {
    [...row.cells].slice(1).forEach((cell, place) => cell.classList.toggle("other", column >= 0 && place !== column));
  }
  const shown = column < 0 ? document.querySelectorAll("[data-column]").length : 1;
  for (const heading of document.querySelectorAll(".group th")) heading.colSpan = shown + 1;
  for (const body of document.querySelectorAll("tbody")) body.hidden = !body.querySelector("tr[data-role]:not([hidden])");
  form.querySelector("output").value = countOf(found, choice.broken);
  const query = chosen.length ? `?${new URLSearchParams(chosen)}` : "";
  history.replaceState(history.state, "", location.pathname + query + location.hash);
}

for (const [name, value] of new URLSearchParams(location.search)) {
  const field = form.elements.namedItem(name);
  const isPossible = !field?.options || [...field.options].some((option) => option.value === value);
  if (field && isPossible) field[field.type === "checkbox" ? "checked" : "value"] = value;
}
form.hidden = false;
form.addEventListener("input", apply);
form.addEventListener("submit", (event) => event.preventDefault());
apply();
