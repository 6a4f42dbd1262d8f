// Filters the changes, and keeps the choice in the address so that it can be shared.
const form = document.querySelector("form.filters");
const { q: search, broken } = form.elements;

function apply() {
  const words = search.value.toLowerCase().split(/\s+/);
  const changes = [...document.querySelectorAll(".claims > li")];
  for (const change of changes) {
    const text = `${change.closest("section").querySelector("a").textContent} ${change.firstChild.textContent}`.toLowerCase();
    change.hidden = (broken.checked && !change.matches(".broken")) || !words.every((word) => isFound(word, text));
  }
  for (const section of document.querySelectorAll("section")) section.hidden = !section.querySelector("li:not([hidden])");
  const output = form.querySelector("output");
  output.value = `${changes.filter((change) => !change.hidden).length} of ${changes.length} changes${output.dataset.where}`;
  const query = String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`) + location.hash);
}

const asked = new URLSearchParams(location.search);
[search.value, broken.checked] = [asked.get("q") ?? "", asked.has("broken")];
form.hidden = false;
form.addEventListener("input", apply);
form.addEventListener("submit", (event) => event.preventDefault());
apply();
