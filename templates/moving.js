// Moving about: a long list is one stop for Tab, with arrow keys inside it, and Back returns to the place that was left.
const STOPS = "a, summary";
const groups = () => [...document.querySelectorAll("[data-keys]:not([data-keys] *)")];
const stopsIn = (parent) => [...parent.querySelectorAll(STOPS)].filter((stop) => stop.checkVisibility());

function rest(group, stop) {
  for (const other of group.querySelectorAll(STOPS)) other.tabIndex = other === stop ? 0 : -1;
}

function restAll() {
  for (const group of groups()) {
    const stops = stopsIn(group);
    rest(group, stops.find((stop) => stop.matches('[tabindex="0"]')) ?? stops[0]);
  }
}

// The nearest stop on the next line up or down.
function across(stops, current, direction) {
  const own = current.getBoundingClientRect();
  const line = current.closest("tr");
  const isBeyond = (stop) => {
    const { top, bottom } = stop.getBoundingClientRect();
    return line ? stop.closest("tr") !== line : direction > 0 ? top >= own.bottom - 2 : bottom <= own.top + 2;
  };
  const place = stops.indexOf(current);
  const ahead = direction > 0 ? stops.slice(place + 1) : stops.slice(0, place).reverse();
  const first = ahead.find(isBeyond);
  const top = first?.getBoundingClientRect().top;
  const isBeside = (stop) => (line ? stop.closest("tr") === first?.closest("tr") : stop.getBoundingClientRect().top === top);
  const distance = (stop) => Math.abs(stop.getBoundingClientRect().left - own.left);
  return ahead.filter(isBeside).sort((a, b) => distance(a) - distance(b))[0];
}

addEventListener("keydown", (event) => {
  const group = groups().find((it) => it.contains(event.target));
  if (!group || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const stops = stopsIn(group);
  const next = {
    ArrowRight: () => stops[stops.indexOf(event.target) + 1],
    ArrowLeft: () => stops[stops.indexOf(event.target) - 1],
    ArrowDown: () => across(stops, event.target, 1),
    ArrowUp: () => across(stops, event.target, -1),
    Home: () => stops[0],
    End: () => stops.at(-1),
  }[event.key]?.();
  if (!next) return;
  event.preventDefault();
  next.focus();
});
addEventListener("focusin", ({ target }) => {
  const group = groups().find((it) => it.contains(target));
  if (group) rest(group, target);
});
addEventListener("input", restAll);
addEventListener("toggle", restAll, true);
document.body.append(Object.assign(document.createElement("p"), { className: "hint", ariaHidden: true, textContent: "The arrow keys move within this list. Tab leaves it." }));

addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (!link) return;
  const open = [...document.querySelectorAll("details")].map((details) => details.open);
  history.replaceState({ top: scrollY, open, link: [...document.links].indexOf(link) }, "");
});
if (history.state && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
  const { top, open, link } = history.state;
  document.querySelectorAll("details").forEach((details, place) => (details.open = open[place]));
  addEventListener("pageshow", () => {
    document.links[link]?.focus({ preventScroll: true });
    scrollTo(0, top);
  }, { once: true });
}
restAll();
