// Reads a claim's strip: a letter for each release, oldest first, with a count before one that repeats.
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV";
const LEGEND = document.querySelector("[data-legend]").dataset.legend.split(",").map((words) => {
  const [verdict, ...marks] = words.split(" ");
  return { verdict, marks };
});

function statesOf(claim) {
  const runs = [...claim.dataset.strip.matchAll(/(\d*)(\D)/g)];
  return runs.flatMap(([, count, letter]) => Array(Number(count || 1)).fill(LEGEND[LETTERS.indexOf(letter)]));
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
