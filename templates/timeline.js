// Shows each claim's verdict on the chosen release, and that release's place in the timeline.
{
  const form = document.querySelector("form.filters");
  const [table, heading, releases] = [document.querySelector(".timeline"), document.getElementById("chosen"), form.elements.release];
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, states: statesOf(row) }));

  // An address that ends in #v2.1.172 chooses that release.
  const named = [...releases.options].find((option) => `#v${option.value}` === location.hash);
  if (named) {
    named.selected = true;
    history.replaceState(history.state, "", location.pathname + location.search);
    addEventListener("load", () => scrollTo(0, 0));
  }

  form.addEventListener("choose", () => {
    const { value: version, dataset } = releases.selectedOptions[0];
    table.style.setProperty("--chosen", dataset.slot || -1e6);
    if (heading.textContent === version) return;
    Object.assign(heading, { textContent: version, href: new URL(`${version}.html`, heading.href) });
    for (const { row, states } of rows) {
      const [state, cell] = [states.at(-1 - releases.selectedIndex), row.querySelector(".on")];
      cell.className = `on ${state.verdict}`;
      cell.replaceChildren(...verdictNodes(state, row.querySelector("th a").href, version, state.verdict));
    }
  });
}
