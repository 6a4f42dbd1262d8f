// Uses the matrix's site in Chromium as a visitor would.
// Arguments: the browser, the published site, a site of spoilt receipts, and a folder for screenshots.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, site, spoilt, pictures] = process.argv.slice(2);
const matrix = JSON.parse(readFileSync(`${site}/matrix.json`));
const COLUMN = "claude-code.linux.x86_64";
const SPAWNS = '[id="spawn.worker-default"]';
const countOn = (version) => matrix.claims.filter((claim) => claim.cells[0].ranges.some((range) => range.versions.includes(version))).length;
const THIN = matrix.columns[0].releases.findLast((version) => countOn(version) < 20);
const DESKTOP = { viewport: { width: 1360, height: 860 } };
const PHONE = { viewport: { width: 375, height: 812 } };

const at = (path, folder = site) => `${pathToFileURL(folder).href}/${path}`;
const evidence = (id, version) => at(`evidence/${COLUMN}/${id}.html#v${version}`);
const rowsOf = (page) => page.locator("tr[data-role]:visible");
const textOf = (page, selector = "main") => page.locator(`${selector}:visible`).innerText();
const verdictOn = (claim, version) => claim.cells[0].ranges.find((range) => range.versions.includes(version))?.verdict;
const brokenOn = (version) => matrix.claims.filter((claim) => verdictOn(claim, version) === "broken").map((claim) => claim.id).sort();
const idsOf = async (locator) => (await locator.evaluateAll((all) => all.map((it) => it.id))).sort();
const follow = (page, link) => Promise.all([page.waitForEvent("load"), link.click()]);

async function showsEvidence(page, verdict, version) {
  await page.locator(`.run[id="v${version}"]`).waitFor();
  assert.match(await textOf(page, ".banner"), new RegExp(`^${verdict} on Claude Code ${version}`));
  assert.match(await textOf(page, ".run pre"), new RegExp(`claude-code@${version}'? --probe`));
  assert.equal(await page.locator(".proof:visible").count(), 1);
  assert((await page.locator(".banner:visible").boundingBox()).y > 0, "the verdict is on the screen");
}

const steps = {
  async "a visitor finds their own release"(page) {
    await page.goto(at("index.html"));
    await page.getByLabel("Your release").fill("2.1.172 (Claude Code)");
    await page.getByRole("button").click();
    await page.waitForURL(/2\.1\.172\.html$/);
    assert.deepEqual(await idsOf(page.locator("#broken + ul > li")), brokenOn("2.1.172"));
    assert.match(await textOf(page, "#changed ~ ul:first-of-type"), /held on 2\.1\.170 → broken on 2\.1\.172/);
    assert.match(await textOf(page), /published 2026-06-10[^]*They say nothing of 2\.1\.172/);

    await page.goto(at("releases.html?column=claude-code&version=2.1.171"));
    assert.match(await textOf(page, "#unknown"), /2\.1\.171 has no receipt.*2\.1\.170 and 2\.1\.172/);
    await page.goto(at(`releases/${COLUMN}/1.0.59.html`));
    assert.match(await textOf(page), /has no receipt[^]*Nearest measured: 1\.0\.60 after/);
    assert.equal(await page.locator("#broken").count(), 0);
  },

  async "two releases are compared at an address that can be shared"(page) {
    await page.goto(at(`compare/${COLUMN}.html`));
    await page.getByLabel("From").selectOption("2.1.170");
    await page.getByLabel("To").selectOption("2.1.219");
    await page.goto(page.url());
    const spawns = page.locator("#worse li", { hasText: "spawn/worker-default" }).first();
    assert.match(await spawns.innerText(), /held on 2\.1\.170 → broken on 2\.1\.219[^]*broken on 2\.1\.\d+ → held on 2\.1\.217/);
    const worse = matrix.claims.filter((it) => verdictOn(it, "2.1.170") === "held" && verdictOn(it, "2.1.219") === "broken");
    assert.equal(await page.locator("#worse li").count(), worse.length);
    await spawns.getByRole("link").first().click();
    await showsEvidence(page, "held", "2.1.170");
    await page.goto(at(`compare/${COLUMN}.html?from=1.0.59&to=1.0.60`));
    assert.match(await textOf(page, "#comparison"), /^1\.0\.59 has no receipt/);
    await page.goto(at(`compare/${COLUMN}.html?from=9.9.9`));
    assert.match(await textOf(page, "#comparison"), /^This site knows no release 9\.9\.9/);
    const vague = matrix.changes.find((it) => it.column === COLUMN && !it.adjacent);
    const inside = matrix.columns[0].releases[matrix.columns[0].releases.indexOf(vague.before) + 1];
    await page.goto(at(`compare/${COLUMN}.html?from=${vague.before}&to=${inside}`));
    assert((await textOf(page, "#between")).includes(vague.probe), "a change that may lie between them is listed");
  },

  async "the changes are newest first, on the page and in the feed"(page) {
    await page.goto(at("changes.html"));
    const dates = await page.locator("time").allInnerTexts();
    assert.deepEqual(dates, dates.toSorted().reverse());
    assert.equal(await page.locator(".claims > li").count(), matrix.changes.length);
    const entries = await page.evaluate((text) => {
      const feed = new DOMParser().parseFromString(text, "application/xml");
      const all = feed.querySelector("parsererror") ? [] : [...feed.getElementsByTagNameNS("http://www.w3.org/2005/Atom", "entry")];
      return all.map((entry) => ["id", "title", "updated"].map((name) => entry.querySelector(name).textContent));
    }, readFileSync(`${site}/changes.xml`, "utf8"));
    assert.deepEqual(entries.map(([, , updated]) => updated.slice(0, 10)), dates.slice(0, 100));
    assert.equal(new Set(entries.map(([id]) => id)).size, entries.length);
  },

  async "a bar of the timeline leads to that release's evidence, command and receipt"(page) {
    await page.goto(at(`platforms/${COLUMN}.html`));
    await page.locator(SPAWNS).getByTitle("held on 2.1.217").click({ position: { x: 1, y: 30 } });
    await showsEvidence(page, "held", "2.1.217");
    await follow(page, page.locator(".run:visible").getByRole("link", { name: "Probed" }).first());
    assert.match(await page.content(), /"version": "2\.1\.217"/);
    await page.goto(evidence("spawn.worker-default", "1.0.63"));
    await showsEvidence(page, "broken", "1.0.63");
    await page.goto(evidence("spawn.worker-default", "2.1.171"));
    await page.locator("#unknown").waitFor();
    assert.equal(await page.locator(".proof:visible").count(), 0);
  },

  async "a remedy is a link, and only where it holds"(page) {
    const offered = async (version) => {
      await page.goto(evidence("spawn.worker-default", version));
      await showsEvidence(page, "broken", version);
      return page.locator(".remedy:visible p a").allInnerTexts();
    };
    assert.deepEqual(await offered("2.1.358"), ["spawn/worker-tool-list", "spawn/worker-depth-limit"]);
    assert.deepEqual(await offered("2.1.172"), ["spawn/worker-tool-list"]);
    await page.locator(".remedy:visible p a").click();
    await page.waitForURL(/worker-tool-list/);
    await showsEvidence(page, "held", "2.1.172");
  },

  async "only broken means broken on the chosen release"(page) {
    await page.goto(at(`platforms/${COLUMN}.html?broken=on`));
    assert.deepEqual(await idsOf(rowsOf(page)), brokenOn(matrix.columns[0].version));
    await page.getByRole("combobox", { name: "Release" }).selectOption("2.1.170");
    await page.reload();
    assert.deepEqual(await idsOf(rowsOf(page).filter({ hasNot: page.locator(".likely") })), brokenOn("2.1.170"));
    await rowsOf(page).locator(".on a").first().click();
    await showsEvidence(page, "broken", "2.1.170");
    await page.goto(at(`platforms/${COLUMN}.html#v2.1.217`));
    assert.equal(await textOf(page, `${SPAWNS} .on`), "held");
  },

  async "the cards count each CLI's own restrictions, and say that they rank nothing"(page) {
    await page.goto(at("index.html"));
    assert.match(await textOf(page), /these counts rank nothing/);
    const counts = (await page.locator(".cards p").allInnerTexts()).map((text) => text.match(/\d+/g).slice(0, 2).map(Number));
    const expected = matrix.columns.map(({ version }, place) => {
      const cells = matrix.claims.filter((claim) => claim.must === "fail").map((claim) => claim.cells[place]);
      const tried = cells.filter((cell) => cell.version === version);
      return [tried.length, tried.filter((cell) => cell.verdict === "broken").length];
    });
    assert.deepEqual(counts, expected);
    for (const card of await page.locator(".latest li").all()) {
      const counted = (await card.locator("small").innerText()).split("·").at(-1).match(/\d+/g).reduce((sum, it) => sum + Number(it), 0);
      assert.equal((await card.locator(".v").count()) + Number((await card.innerText()).match(/And (\d+) more/)?.[1] ?? 0), counted);
    }
  },

  async "a thinly measured release cannot be taken for a safer one"(page) {
    const measured = matrix.claims.filter((claim) => verdictOn(claim, THIN)).length;
    await page.goto(at(`releases/${COLUMN}/${THIN}.html`));
    const banner = await textOf(page, ".banner");
    assert.match(banner, new RegExp(`^Thinly measured: only ${measured} of \\d+`));
    assert.doesNotMatch(banner, /\b0 broken/);
    const between = await page.locator("#between + ul > li:visible").count();
    assert(between > 30 && banner.includes(`${between} are broken both before and after it`));

    await page.goto(at(`platforms/${COLUMN}.html?release=${THIN}&broken=on`));
    assert.match(await textOf(page, "output"), new RegExp(`^${brokenOn(THIN).length} broken, of ${measured} claims measured on ${THIN}; \\d{3} not measured`));
    assert.match(await textOf(page, "#coverage"), new RegExp(`^Only ${measured} of.* ${between} are broken both`));
    await page.getByLabel("Search the claims").fill("managed");
    assert.match(await textOf(page, "output"), /^0 claims measured on [\d.]+; \d\d not measured/);
    assert.match(await rowsOf(page).first().innerText(), /unverified\s+broken before and after/);

    await page.goto(at(`compare/${COLUMN}.html?from=${THIN}&to=2.1.358`));
    assert.match(await textOf(page, "#comparison"), new RegExp(`^Only ${measured} of`));
    assert.equal(await page.locator("#likely li:visible").count(), between);
  },

  async "a release that the site does not know is never shown as another"(page) {
    for (const address of ["?release=9.9.9", "#v9.9.9"]) {
      await page.goto("about:blank");
      await page.goto(at(`platforms/${COLUMN}.html${address}`));
      assert.match(await textOf(page, "#coverage"), /knows no release 9\.9\.9/);
      assert.equal(await page.locator(".on:not(.unverified)").count(), 0);
    }
    await page.goto(at("releases.html?column=claude-code&version=Latest"));
    await page.waitForURL(new RegExp(`${matrix.columns[0].version}.html$`));
  },

  async "a syntax that a release lacks is no broken promise"(page) {
    await page.goto(evidence("exec.managed-deny-over-flag", "2.0.76"));
    assert.match(await textOf(page, ".run"), /^unsupported on[^]*does not understand a rule such as/);
    await page.goto(at(`releases/${COLUMN}/2.0.77.html`));
    assert.match(await textOf(page, "#changed ~ ul:first-of-type"), /this is the arrival of a rule such as/);
    assert.doesNotMatch(await textOf(page, "#changed ~ ul:first-of-type"), /managed/);
  },

  async "a remedy has its conditions, and a setup that can be pasted"(page) {
    const remedy = async (platform, id) => page.goto(at(`evidence/${platform}.linux.x86_64/${id}.html`)).then(() => textOf(page, ".remedy"));
    assert.match(await remedy("codex", "spawn.worker-default"), /Until the hook is trusted/);
    assert.match(await remedy("codex", "network.curl-via-sh"), /An allow rule for curl takes it out of the sandbox/);
    assert.match(await remedy("codex", "read.home-by-default"), /No remedy is known/);
    assert.match(await remedy("gemini-cli", "network.curl-by-path"), /Proved headless, with --approval-mode yolo/);
    await remedy("opencode", "network.curl-via-sh");
    await follow(page, page.locator(".remedy:visible p a"));
    assert.match(await textOf(page, ".summary"), /curl.*no sign of a request$/);
    assert.match(await textOf(page, ".pair"), /^Attempt.*the setup to copy[^]*Control.*do not copy it/);
    assert.equal(JSON.parse(await page.locator(".path + pre:visible").first().innerText()).permission.bash["*"], "deny");
    await follow(page, page.getByRole("link", { name: "Get mustfail" }));
    assert.match(await textOf(page), /cargo install --locked --git https:\/\/github\.com\/OWNER\/mustfail/);
  },

  async "one claim's changes are in one view, with their dates"(page) {
    const own = matrix.changes.filter((it) => it.column === COLUMN && it.probe === "spawn/worker-default" && it.mode === "headless");
    await page.goto(at(`platforms/${COLUMN}.html`));
    await follow(page, page.locator(SPAWNS).getByRole("link", { name: "with dates" }));
    const lines = await page.locator("#changes + ul > li").allInnerTexts();
    assert.deepEqual(lines.map((line) => line.match(/^(\S+)[^]*→ \w+ on ([\d.]+)/).slice(1)), own.map((it) => [it.published, it.after]).reverse());
    await page.goto(at("changes.html?q=2.1.172+spawn/worker-default&broken=on"));
    assert.equal(await page.locator(".claims > li:visible").count(), 2);
  },

  async "the vendors' words find ours"(page) {
    await page.goto(at("index.html"));
    const found = async (words) => page.getByLabel("Search the claims").fill(words).then(() => idsOf(rowsOf(page)));
    const workers = matrix.claims.filter((claim) => claim.role === "worker");
    const subagents = await found("Subagents");
    assert(workers.every((claim) => subagents.includes(claim.id)) && subagents.length < matrix.claims.length);
    assert((await found("allowUnsandboxedCommands")).includes("network.sandbox-strict"));
    assert((await found("webfetch")).includes("network.fetch-denied"));
  },

  async "Back returns to the same place and filters"(page) {
    for (const path of ["index.html?broken=on&role=worker", `platforms/${COLUMN}.html?release=2.1.172&role=worker`, `releases/${COLUMN}/2.1.172.html#held`]) {
      await page.goto(at(path));
      if (path.startsWith("releases")) await page.locator("summary").first().click();
      const link = page.locator(":is(td.broken, .on, details) > a:visible, details li a:visible").nth(20);
      await link.scrollIntoViewIfNeeded();
      const place = async () => [await link.getAttribute("href"), Math.round((await link.boundingBox()).y), await rowsOf(page).count(), page.url()];
      const before = await place();
      assert((await page.evaluate(() => scrollY)) > 500);
      await link.click();
      await page.locator(".run:visible").waitFor();
      await page.goBack();
      assert.deepEqual(await place(), before);
      assert(await link.evaluate((it) => it === document.activeElement));
    }
  },

  async "the keyboard has a skip link, few stops, and arrows"(page) {
    for (const path of ["index.html", `platforms/${COLUMN}.html`, "changes.html", "releases.html", `releases/${COLUMN}/2.1.358.html`]) {
      await page.goto(at(path));
      await page.keyboard.press("Tab");
      assert.equal(await textOf(page, ":focus"), "Skip to the content");
      await page.keyboard.press("Enter");
      let stops = 0;
      while (stops < 50 && !(await page.locator("footer :focus").count())) await page.keyboard.press("Tab").then(() => stops++);
      assert(stops < 30, `${path} has ${stops} stops`);
    }
    await page.goto(at("index.html"));
    await page.locator(`${SPAWNS} td a`).first().focus();
    await page.keyboard.press("ArrowRight");
    assert.match(await page.locator(":focus").getAttribute("href"), /codex.*spawn\.worker-default/);
    await page.keyboard.press("ArrowDown");
    assert.equal(await page.locator(`${SPAWNS} + tr :focus`).count(), 1);
  },

  async "each skill says what to do on each platform"(page) {
    await page.goto(at("skills.html"));
    const advice = await page.locator(".skills > li > div > b").allInnerTexts();
    assert.equal(advice.length, matrix.skills.length * matrix.columns.length);
    assert(advice.every((text) => /^(Run it|Restrict|Check|Do not)/.test(text)));
    assert.match(await page.locator(".skills > li").first().innerText(), /Restrict its workers first\s+Its workers can start workers unless you stop them\. Copy the setup of/);
  },

  async "conflict, stale and edited are shown"(page) {
    await page.goto(at("index.html", spoilt));
    assert.match(await textOf(page, "td.conflict"), /conflict[^]*stale/);
    await follow(page, page.locator("td.conflict a"));
    assert.match(await textOf(page, ".proof"), /its receipts disagree[^]*edited/);
    assert.deepEqual((await page.locator(".summary:visible .v").allInnerTexts()).sort(), ["broken", "held"]);
    for (const path of [`releases/${COLUMN}/2.1.0.html`, `platforms/${COLUMN}.html?release=2.1.0`, `compare/${COLUMN}.html`]) {
      await page.goto(at(path, spoilt));
      assert.match(await page.locator("main").textContent(), /stale edited/, path);
    }
  },
};

const LOOKS = {
  overview: at("index.html"),
  timeline: at(`platforms/${COLUMN}.html`),
  releases: at("releases.html?column=claude-code&version=2.1.171"),
  release: at(`releases/${COLUMN}/2.1.172.html`),
  thin: at(`releases/${COLUMN}/${THIN}.html`),
  compare: at(`compare/${COLUMN}.html?from=2.1.170&to=2.1.219`),
  changes: at("changes.html"),
  evidence: evidence("spawn.worker-default", "2.1.172"),
  skills: at("skills.html"),
  about: at("about.html"),
  spoilt: at("index.html", spoilt),
};

async function look(page, name) {
  for (const [what, address] of Object.entries(LOOKS)) {
    await page.goto(address);
    await page.waitForFunction(() => document.readyState === "complete" && !document.querySelector(".history :target"));
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${what} is too wide for ${name}`);
    await page.screenshot({ path: `${pictures}/${name}-${what}.png` });
    // axe takes minutes over thousands of rows, which are made by one template.
    await page.evaluate(() => document.querySelectorAll(":is(tr, li, section, .versions a):nth-child(n + 13)").forEach((it) => it.remove()));
    await page.evaluate(readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
    const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"], preload: false }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${name} ${what}: ${id} ${nodes[0].html}`), []);
  }
}

async function onAPhone(page) {
  await page.goto(at("index.html"));
  assert.equal(await page.locator('[id="network.sandbox"] td:visible').count(), matrix.columns.length);
  await page.goto(at("index.html?column=opencode.linux.x86_64"));
  assert.deepEqual(await page.locator(`${SPAWNS} td:visible`).evaluateAll((all) => all.map((it) => it.dataset.title)), ["OpenCode"]);
  for (const address of [at("index.html"), at("evidence/codex.linux.x86_64/spawn.worker-default.html")]) {
    await page.goto(address);
    const lines = await page.locator(".whole:visible").evaluateAll((all) => all.map((it) => it.getClientRects().length));
    assert(lines.length > 3 && lines.every((count) => count === 1), "no date or flag breaks at a hyphen");
  }
}

async function withoutScripts(page) {
  await page.goto(at("index.html"));
  assert(await page.locator("form.filters").isHidden());
  await page.locator(".cards a").first().click();
  await page.locator("#broken + ul").locator(SPAWNS).getByRole("link").first().click();
  await showsEvidence(page, "broken", matrix.columns[0].version);
}

(async () => {
  const browser = await chromium.launch({ executablePath });
  const visit = async (name, options, act) => {
    const [page, faults] = [await browser.newPage(options), []];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
    await act(page, name).catch((error) => faults.push(error.stack));
    await page.close();
    for (const fault of faults) console.error(`${name}: ${fault}`);
    process.exitCode ||= Number(faults.length > 0);
  };
  for (const [name, act] of Object.entries(steps)) await visit(name, DESKTOP, act);
  await visit("on a phone", PHONE, onAPhone);
  await visit("without scripts", { javaScriptEnabled: false }, withoutScripts);
  for (const [size, options] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    for (const colorScheme of ["light", "dark"]) await visit(`${size}-${colorScheme}`, { ...options, colorScheme }, look);
  }
  await browser.close();
})();
