// Uses the matrix's site in Chromium as a visitor would. Arguments: the browser, the site, a folder for screenshots.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, site, pictures] = process.argv.slice(2);
const overview = pathToFileURL(`${site}/index.html`).href;
const spawns = '[id="spawn.worker-default"]';

async function visit(browser, name, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  const look = async (what) => {
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert(width <= options.viewport.width, `${what} is too wide for a ${name}`);
    await page.screenshot({ path: `${pictures}/${name}-${what}.png` });
  };
  const rows = page.locator("tr[data-role]:visible");

  await page.goto(overview);
  await look("overview");
  const all = await rows.count();
  await page.getByLabel("Only broken").check();
  await page.getByLabel("Role").selectOption("worker");
  const some = await rows.count();
  assert(some > 0 && some < all);
  assert.equal(await rows.filter({ has: page.locator("td.broken") }).and(page.locator('[data-role="worker"]')).count(), some);
  await page.reload();
  assert.equal(await rows.count(), some, "the address keeps the filters");
  await page.getByLabel("Search the claims").fill("sandbox_mode");
  assert.equal(await rows.count(), 1);

  await rows.locator("td.broken a").click();
  assert.match(await page.locator(".banner").innerText(), /broken on Codex CLI/);
  assert.match(await page.locator(".proof").first().innerText(), /was created[^]*mustfail run codex@/);
  await look("evidence");

  await page.goto(overview);
  await page.locator(".cards").getByText("Claude Code").click();
  await page.waitForLoadState();
  const changes = await page.locator(`${spawns} .changes li`).allInnerTexts();
  assert.deepEqual(
    changes.map((change) => change.match(/^\S+ \w+ → \w+/)?.[0]),
    [
      "1.0.63: held → broken",
      "1.0.64: broken → held",
      "2.1.68: held → broken",
      "2.1.156: broken → held",
      "2.1.172: held → broken",
      "2.1.217: broken → held",
      "2.1.219: held → broken",
    ],
  );
  await look("timeline");
  await page.locator(spawns).getByTitle("held on 2.1.217").click();
  assert.match(await page.locator(".proof", { has: page.locator(":target") }).locator("h2").innerText(), /held/);
  await page.getByRole("link", { name: "Skills" }).click();
  assert.match(await page.locator("tr", { hasText: "CoalMine" }).innerText(), /Re-jail the worker/);
  await look("skills");
  assert.deepEqual(faults, []);
}

(async () => {
  const browser = await chromium.launch({ executablePath });
  try {
    await visit(browser, "desktop", { viewport: { width: 1360, height: 860 } });
    await visit(browser, "phone", { viewport: { width: 375, height: 812 }, colorScheme: "dark" });
    const plain = await browser.newPage({ javaScriptEnabled: false });
    await plain.goto(overview);
    assert(await plain.locator("form").isHidden());
    await plain.locator(`${spawns} td a`).first().click();
    assert.match(await plain.locator("h1").innerText(), /cannot spawn/);
  } finally {
    await browser.close();
  }
})();
