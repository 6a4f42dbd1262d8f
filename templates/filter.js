// Filters the rows of a page, and keeps the choice in the address so that it can be shared.
const form = document.querySelector("form.filters");

function matches(row, choice, column) {
  const cells = [...row.querySelectorAll("td:not(.track)")].filter((_, place) => column < 0 || place === column);
  const fits = (cell) =>
    !cell.matches(".none") &&
    (!choice.broken || cell.matches(".broken, .conflict")) &&
    (!choice.basis || (cell.dataset.basis ?? row.dataset.basis) === choice.basis);
  const { role, primitive, words } = row.dataset;
  const text = `${row.cells[0].textContent} ${role} ${primitive} ${words}`.toLowerCase();
  return (
    (choice.q ?? "").toLowerCase().split(/\s+/).every((word) => isFound(word, text)) &&
    ["primitive", "role", "shared"].every((key) => !choice[key] || row.dataset[key] === choice[key]) &&
    cells.some(fits)
  );
}

function apply() {
  const isDefault = (name) => form.elements[name].selectedOptions?.[0].defaultSelected;
  const chosen = [...new FormData(form)].filter(([name, value]) => value && !isDefault(name));
  const choice = Object.fromEntries(chosen);
  form.dispatchEvent(new Event("choose"));
  const column = [...document.querySelectorAll("[data-column]")].findIndex((th) => th.dataset.column === choice.column);
  const rows = [...document.querySelectorAll("tr[data-role]")];
  for (const row of rows) row.hidden = !matches(row, choice, column);
  for (const body of document.querySelectorAll("tbody")) body.hidden = !body.querySelector("tr[data-role]:not([hidden])");
  form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} claims`;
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
