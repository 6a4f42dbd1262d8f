// A browser breaks a line at any hyphen, and no style stops it. This keeps each date and each flag in one piece.
function keepWhole(parent) {
  const [walker, texts] = [document.createTreeWalker(parent, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = text.data.split(/((?<![\w-])--?[a-z][\w-]{0,30}|\d{4}-\d\d-\d\d)/i);
    if (pieces.length === 1 || text.parentElement.closest("option, time, .whole")) continue;
    const whole = (piece) => Object.assign(document.createElement("span"), { className: "whole", textContent: piece });
    const line = document.createElement("span");
    line.append(...pieces.map((piece, place) => (place % 2 ? whole(piece) : piece)));
    text.replaceWith(line);
  }
}

keepWhole(document.body);
document.querySelector("main").addEventListener("redraw", ({ target }) => keepWhole(target));
