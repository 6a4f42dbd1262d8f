// Goes to the page of the release that the address names, or says which are nearest.
const asked = new URLSearchParams(location.search);
const section = [...document.querySelectorAll("section")].find(({ id, dataset }) => [id, dataset.platform].includes(asked.get("column")));

if (section) {
  // People paste what --version prints.
  const typed = (asked.get("version") ?? "").trim();
  const version = typed.match(/\d+\.\d+\.\d+(-[\w.-]+)?/)?.[0];
  const links = [...section.querySelectorAll(".versions a")];
  const measured = links.filter((link) => !link.matches(".unmeasured"));
  const found = /^((the )?(latest|newest))?$/i.test(typed) ? measured[0] : links.find((link) => link.textContent === version);
  if (found) {
    location.replace(found.href);
  } else {
    const { column, version: field } = document.querySelector("form").elements;
    [column.value, field.value] = [section.id, typed];
    const notice = document.getElementById("unknown");
    notice.hidden = false;
    if (version) {
      const isEarlier = (link) => link.textContent.localeCompare(version, "en", { numeric: true }) < 0;
      const nearest = [measured.find(isEarlier), measured.findLast((link) => !isEarlier(link))].filter(Boolean);
      const command = Object.assign(document.createElement("code"), { textContent: `mustfail run ${section.dataset.platform}@${version}` });
      notice.append(`${version} has no receipt, so nothing is known of it. Nearest measured: `);
      notice.append(...nearest.flatMap((link, index) => [index ? " and " : "", link.cloneNode(true)]), ". To measure it: ", command);
      notice.append(" ", Object.assign(document.createElement("a"), { href: "about.html#install", textContent: "Get mustfail" }));
    } else {
      notice.append(`A release has three numbers, as in ${measured[0].textContent}.`);
    }
  }
} else if (asked.has("column")) {
  Object.assign(document.getElementById("unknown"), { hidden: false, textContent: `This site has no receipt for ${asked.get("column")}.` });
}
