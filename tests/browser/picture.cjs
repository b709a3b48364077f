// picture.cjs REPORT.html PICTURE.png: the report down to its first findings.
const { launch, open } = require("./chromium.cjs");

(async () => {
  const browser = await launch();
  const page = await open(browser, process.argv[2]);
  const row = await page.locator(".findings tbody tr").first().boundingBox();
  const clip = { x: 0, y: 0, width: page.viewportSize().width, height: row.y + row.height };
  await page.screenshot({ path: process.argv[3], fullPage: true, clip });
  await browser.close();
})();
