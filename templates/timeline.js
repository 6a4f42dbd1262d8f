// Shows each claim's verdict on the chosen release, that release's place in the timeline, and how much of it was measured.
{
  const form = document.querySelector("form.filters");
  const [table, heading, notice] = [document.querySelector(".timeline"), document.getElementById("chosen"), document.getElementById("coverage")];
  const releases = form.elements.release;
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, states: statesOf(row) }));

  // An address that ends in #v2.1.172 chooses that release too.
  const inHash = location.hash.match(/^#v(\d.*)/)?.[1];
  const asked = inHash ?? new URLSearchParams(location.search).get("release");
  if (asked && ![...releases.options].some((option) => option.value === asked)) {
    releases.add(new Option(`${asked} (unknown)`, asked), 0);
    Object.assign(releases.options[0].dataset, { unknown: "", thin: "" });
  }
  if (inHash) {
    releases.value = inHash;
    history.replaceState(history.state, "", location.pathname + location.search);
    addEventListener("load", () => scrollTo(0, 0));
  }

  function coverage(version, place) {
    if (place === undefined) return [`This site knows no release ${version}, so nothing is known of it. Choose one from the list.`];
    const measured = rows.filter(({ states }) => states[place].verdict !== "unverified").length;
    const between = rows.filter(({ states }) => isBetweenBroken(states, place)).length;
    const link = element("a", { href: `${heading.href}#between` }, `${between} ${between === 1 ? "is" : "are"} broken both before and after it`);
    const start = `Only ${measured} of ${rows.length} claims were measured on ${version}, so it cannot be shown to be safer than another release.`;
    return between ? [start, " Of the rest, ", link, "."] : [start];
  }

  form.addEventListener("choose", () => {
    const { value: version, dataset } = releases.selectedOptions[0];
    const place = "unknown" in dataset ? undefined : releases.length - 1 - releases.selectedIndex;
    table.style.setProperty("--chosen", dataset.slot || -1e6);
    form.dataset.where = ` on ${version}`;
    if (heading.textContent !== version) {
      heading.textContent = version;
      if (place !== undefined) heading.href = new URL(`${version}.html`, heading.href);
      for (const { row, states } of rows) {
        const [state, cell] = [states[place] ?? { verdict: "unverified" }, row.querySelector(".on")];
        cell.className = `on ${state.verdict}`;
        cell.replaceChildren(...verdictNodes(state, row.querySelector("th a")?.href, version, state.verdict));
        if (place !== undefined && isBetweenBroken(states, place)) {
          cell.classList.add("likely");
          cell.append(element("small", {}, "broken before and after"));
        }
      }
    }
    notice.hidden = !("thin" in dataset);
    notice.replaceChildren(...coverage(version, place));
  });
}
