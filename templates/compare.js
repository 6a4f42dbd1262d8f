// Compares the two releases that the address names.
const form = document.querySelector("form");
const versions = [...form.elements.from.options].map((option) => option.value).reverse();
const claims = [...document.querySelector("template").content.children].map((item) => ({ item, states: statesOf(item) }));
const isDecided = ({ verdict }) => ["held", "broken", "unsupported"].includes(verdict);
const isUnderstood = ({ marks }) => !marks.includes("not-understood") && !marks.includes("not-yet");
const isMeasured = (place) => claims.some(({ states }) => states[place].verdict !== "unverified");
const count = (number) => `${number} claim${number === 1 ? "" : "s"}`;

// The places on either side of each change between two releases, in the direction of travel. Where one of the two has
// no verdict, a change from or to the nearest that has one may lie between them too.
function changesBetween(states, from, to) {
  const all = versions.map((_, place) => place).filter((place) => isDecided(states[place]) && isUnderstood(states[place]));
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const [first, last] = [all.findLast((place) => place <= low) ?? low, all.find((place) => place >= high) ?? high];
  const places = all.filter((place) => from !== to && place >= first && place <= last);
  const decided = from < to ? places : places.reverse();
  const pairs = decided.slice(1).map((place, index) => [decided[index], place]);
  return pairs.filter(([before, after]) => states[before].verdict !== states[after].verdict);
}

function kindOf(states, from, to, changes) {
  const [before, after] = [states[from], states[to]];
  if (isDecided(before) && isDecided(after)) {
    if (isUnderstood(before) !== isUnderstood(after)) return "understood";
    if (before.verdict === after.verdict) return after.verdict === "broken" ? "still" : "same";
    return { broken: "worse", held: "better" }[after.verdict] ?? "other";
  }
  if (changes.length) return "between";
  if (isBetweenBroken(states, from) || isBetweenBroken(states, to)) return "likely";
  return before.verdict === "unverified" && after.verdict === "unverified" ? "neither" : "open";
}

function line({ item, states }, from, to, changes) {
  const point = (place) => {
    const [state, version] = [states[place], versions[place]];
    return verdictNodes(state, item.dataset.evidence, version, `${state.verdict} on ${version}`);
  };
  const steps = changes.filter(([before, after]) => before !== from || after !== to);
  const made = item.cloneNode(true);
  made.append(" ", element("span", {}, ...point(from), " → ", ...point(to)));
  for (const [before, after] of steps) {
    made.append(element("div", { className: "remedy" }, "On the way: ", ...point(before), " → ", ...point(after)));
  }
  return made;
}

function releaseLink(place) {
  return element("a", { href: `${form.dataset.releases}${versions[place]}.html` }, versions[place]);
}

function noReceipt(place) {
  const measured = versions.map((_, other) => other).filter(isMeasured);
  const nearest = [measured.findLast((it) => it < place), measured.find((it) => it > place)].filter((it) => it >= 0);
  const links = nearest.flatMap((it, index) => [index ? " and " : "", releaseLink(it)]);
  return element("p", { className: "alert" }, `${versions[place]} has no receipt. Nearest measured: `, ...links, ".");
}

function thinlyMeasured(place) {
  const measured = claims.filter(({ states }) => states[place].verdict !== "unverified").length;
  const between = claims.filter(({ states }) => isBetweenBroken(states, place)).length;
  const rest = between ? ` Of the rest, ${between} ${between === 1 ? "is" : "are"} broken both before and after it.` : "";
  return element("p", { className: "alert" }, `Only ${measured} of ${claims.length} claims were measured on `, releaseLink(place), `, so it cannot be shown to be the safer one.${rest}`);
}

function compare() {
  const [from, to] = ["from", "to"].map((name) => versions.indexOf(form.elements[name].value));
  const groups = Object.fromEntries(
    Object.entries({
      worse: `Broken on ${versions[to]}, and not on ${versions[from]}`,
      better: `Held on ${versions[to]}, and not on ${versions[from]}`,
      other: `Unsupported on ${versions[to]}, and not on ${versions[from]}`,
      understood: "Only one of the two understands the setup",
      between: "Changed on the way, or may have, and not decided on both of these",
      likely: "Not measured on one of these or both, and broken both before and after it",
      still: "Broken on both",
      same: "The same on both, and not broken",
      open: "Decided on one at most",
      neither: "Measured on neither",
    }).map(([kind, title]) => [kind, { title, lines: [] }]),
  );
  for (const claim of claims) {
    const changes = changesBetween(claim.states, from, to);
    groups[kindOf(claim.states, from, to, changes)].lines.push(line(claim, from, to, changes));
  }
  const total = (...kinds) => kinds.reduce((sum, kind) => sum + groups[kind].lines.length, 0);
  const [differing, alike] = [total("worse", "better", "other", "understood"), total("still", "same")];
  const summary = element("p", { className: "banner" }, "From ", releaseLink(from), " to ", releaseLink(to));
  summary.append(`: of the ${count(differing + alike)} decided on both, ${differing} differ${differing === 1 ? "s" : ""}.`);
  if (differing + alike < claims.length) summary.append(` The other ${claims.length - differing - alike} cannot be compared.`);
  const section = ([kind, { title, lines }]) => {
    const list = element("ul", { className: "claims" }, ...lines);
    list.dataset.keys = "";
    const isFolded = ["still", "same", "open", "neither"].includes(kind);
    const heading = element(isFolded ? "summary" : "h2", {}, `${title}: ${count(lines.length)}`);
    return element(isFolded ? "details" : "section", { id: kind }, heading, list);
  };
  const thin = [...new Set([from, to])].filter((place) => "thin" in form.elements.from.options[versions.length - 1 - place].dataset);
  const missing = thin.map((place) => (isMeasured(place) ? thinlyMeasured : noReceipt)(place));
  const sections = Object.entries(groups).filter(([, { lines }]) => lines.length).map(section);
  const comparison = document.getElementById("comparison");
  comparison.replaceChildren(...missing, summary, ...sections);
  comparison.dispatchEvent(new Event("redraw", { bubbles: true }));
  history.replaceState(history.state, "", `?${new URLSearchParams(new FormData(form))}`);
}

const asked = [...new URLSearchParams(location.search)].filter(([name]) => ["from", "to"].includes(name));
const unknown = asked.map(([, version]) => version).filter((version) => !versions.includes(version));
for (const [name, version] of asked) if (versions.includes(version)) form.elements[name].value = version;
form.hidden = false;
form.addEventListener("input", compare);
if (unknown.length) {
  const text = `This site knows no release ${unknown.join(" or ")}. Choose from the lists.`;
  document.getElementById("comparison").append(element("p", { className: "alert" }, text));
} else {
  compare();
}
