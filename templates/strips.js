// Reads a claim's strip: a letter for each release, oldest first, with a count before one that repeats.
const FIRST_LETTER = "?".charCodeAt(0);
const LEGEND = document.querySelector("[data-legend]").dataset.legend.split(",").map((words) => {
  const [verdict, ...marks] = words.split(" ");
  return { verdict, marks };
});

function statesOf(claim) {
  const runs = [...claim.dataset.strip.matchAll(/(\d*)(\D)/g)];
  return runs.flatMap(([, count, letter]) => Array(Number(count || 1)).fill(LEGEND[letter.charCodeAt(0) - FIRST_LETTER]));
}

// Whether a claim was not measured on a release, and is broken on the nearest releases with a verdict on both sides.
function isBetweenBroken(states, place) {
  const hasVerdict = ({ verdict }) => !["unverified", "inconclusive"].includes(verdict);
  const sides = [states.slice(0, place).findLast(hasVerdict), states.slice(place).find(hasVerdict)];
  return states[place].verdict === "unverified" && sides.every((side) => side?.verdict === "broken");
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// A verdict with its marks, as a link to the evidence if there is any.
function verdictNodes({ verdict, marks }, evidence, version, text) {
  const className = `v ${verdict}`;
  if (verdict === "unverified") return [element("b", { className }, text)];
  const link = element("a", { className, href: `${evidence}#v${version}` }, text);
  return [link, ...marks.flatMap((mark) => [" ", element("mark", {}, mark)])];
}
