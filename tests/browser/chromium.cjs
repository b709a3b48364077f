// Debian's headless Chromium, driven by the Playwright that comes with @playwright/mcp.
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

exports.launch = () => chromium.launch({ executablePath: "/usr/bin/chromium-headless-shell" });

// A page that has loaded `file`. Its `troubles` are console messages, errors, dialogs and requests.
exports.open = async (browser, file, options = {}) => {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  page.troubles = [];
  page.on("console", (message) => page.troubles.push(message.text()));
  page.on("pageerror", (error) => page.troubles.push(error.message));
  page.on("dialog", (dialog) => page.troubles.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url() === url || page.troubles.push(request.url()));
  await page.goto(url);
  return page;
};
