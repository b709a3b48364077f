// The report of 500 containers that tests/containers/test_html.sh makes.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { launch, open } = require("./chromium.cjs");

test("one of 500 containers can be found, and no section buries the next", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const page = await open(browser, "large.html");
  assert.equal(await page.locator(".scores tbody tr").count(), 500);
  assert.match(await page.innerText("#access"), /The worst 20 of 500 diagrams/);
  assert.ok((await page.locator("#findings").boundingBox()).y < 4 * page.viewportSize().height);

  await page.selectOption("[name=target]", "agent-437");
  const names = await page.$$eval(".findings .names li", (all) =>
    all.filter((name) => name.checkVisibility()).map((name) => name.textContent),
  );
  assert.deepEqual([...new Set(names)], ["agent-437"]);
  assert.match(await page.textContent(".findings tbody tr:not(.filtered)"), /TOKEN_437/);
  assert.deepEqual(page.troubles, []);
});
