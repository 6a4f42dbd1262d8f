// The style sheet shows the release that the address names. This follows one that is on another page, or on none.
function follow() {
  const name = location.hash.slice(1);
  const [target, notice] = [document.getElementById(name), document.getElementById("unknown")];
  const isLost = name.startsWith("v") && !target;
  notice.hidden = !isLost;
  notice.textContent = `This claim was not measured on ${name.slice(1)}, so nothing is known of it there.`;
  if (target?.matches(".history a")) location.replace(target.href);
  else if (isLost && !document.getElementById("history")) location.replace(new URL(location.hash, document.getElementById("all").href));
}

addEventListener("hashchange", follow);
follow();
