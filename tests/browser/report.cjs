// The HTML report in Chromium. tests/containers/test_html.sh makes the files that these open.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, afterEach, before, test } = require("node:test");
const { launch, open } = require("./chromium.cjs");

const ROWS = ".findings tbody tr";
const json = JSON.parse(fs.readFileSync("fleet.json"));
const awkward = json.targets.find((target) => target.name.includes("</script>"));
let browser, page;

before(async () => {
  browser = await launch();
  page = await open(browser, "fleet.html");
});
afterEach(() => assert.deepEqual(page.troubles, []));
after(() => browser.close());

const textOf = (selector, on = page) => on.$eval(selector, (element) => element.innerText);
const textsOf = (selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent));
const shownRows = (on = page) =>
  on.$$eval(ROWS, (rows) =>
    rows.filter((row) => row.checkVisibility()).map((row) => ({ ...row.dataset, text: row.textContent })),
  );
const contains = (text, part) => assert.ok(text.includes(part), `no "${part}" in "${text}"`);

test("it opens with the verdict, what was not audited, and the paths", async () => {
  assert.equal(await textOf("h1"), "Container audit: INCOMPLETE");
  assert.deepEqual(await page.$$eval("section", (all) => all.map((section) => section.id)), [
    "gaps", "paths", "scores", "access", "findings", "changes", "idle-waivers", "rules",
  ]);
  contains(await textOf("#gaps"), json.errors[0].target);
  contains(await textOf("#idle-waivers"), json.idle_waivers[0].message);
  const paths = (await textsOf(".path")).join();
  assert.ok(awkward.paths.length > 0);
  for (const path of json.targets.flatMap((target) => target.paths ?? [])) {
    for (const text of [path.title, path.fix, ...path.steps.map((step) => step.text)]) contains(paths, text);
  }
});

test("it has the scores and every open or waived result of the JSON report", async () => {
  const rows = await shownRows();
  const scores = await textsOf(".scores tbody tr");
  for (const { name, score, results } of json.targets) {
    assert.match(scores.find((row) => row.startsWith(`${name} `)), new RegExp(` ${score}\\d{8}`));
    for (const { status, message, rule, waiver } of results) {
      if (status === "pass" || status === "not-applicable") continue;
      const parts = [name, message, rule, waiver?.reason ?? ""];
      const has = (row) => row.status === status && parts.every((part) => row.text.includes(part));
      assert.ok(rows.some(has), parts.join(", "));
    }
  }
  assert.deepEqual([...new Set(rows.map((row) => row.status))], ["fail", "unknown", "waived"]);
  const targets = await page.$$eval("a", (all) => all.map((a) => !!document.getElementById(a.hash.slice(1))));
  assert.ok(targets.every(Boolean), "a link leads nowhere");
});

test("each line of a diagram joins the two boxes that it names", async () => {
  const lines = await page.$$eval("figure path", (paths) =>
    paths.map((path) => {
      const nameAt = (length) => {
        const { x, y } = path.getPointAtLength(length);
        return [...path.parentNode.querySelectorAll("g")].find((box) => {
          const { e, f } = box.transform.baseVal[0].matrix;
          const { width, height } = box.querySelector("rect").getBBox();
          return Math.abs(x - e - width / 2) < width / 2 + 1 && Math.abs(y - f - height / 2) < 1;
        }).firstChild.textContent;
      };
      return [path.textContent, nameAt(0), nameAt(path.getTotalLength())];
    }),
  );
  for (const [text, from, to] of lines) {
    assert.ok(text.startsWith(from) && text.slice(from.length).includes(to), text);
  }
  assert.ok(lines.some(([text]) => /weather.* can read ANTHROPIC_API_KEY/.test(text)));
  assert.ok(lines.some(([text]) => /weather.* can reach /.test(text)));
});

test("the changes tell what was fixed from what is only gone", async () => {
  const rows = (await textsOf(".changes tbody tr")).join("\n");
  assert.match(rows, /^New.*<\/script>.*secrets.environ-exposed$/m);
  assert.match(rows, /^Fixed.*mended/m);
  assert.match(rows, /^Target absent.*retired/m);
  assert.doesNotMatch(rows, /^Fixed.*retired/m);
});

test("each filter keeps just the rows that fit, and they combine", async () => {
  const all = await shownRows();
  const isGrave = (row) => ["critical", "high"].includes(row.severity);
  const choose = (name, label) => page.selectOption(`[name=${name}]`, { label });
  const expectOnly = async (fits) => {
    const expected = all.filter(fits);
    assert.ok(expected.length > 0 && expected.length < all.length, `${fits} proves nothing`);
    assert.deepEqual(await shownRows(), expected);
    contains(await textOf("#showing"), `Showing ${expected.length} of ${all.length}.`);
    await page.$eval("#filters button", (button) => button.click());
  };
  await choose("severity", "High or worse");
  await expectOnly(isGrave);
  await choose("status", "Waived");
  await expectOnly((row) => row.status === "waived");
  await choose("change", "New");
  await expectOnly((row) => row.change === "new");
  await choose("target", awkward.name);
  await expectOnly((row) => row.text.includes(awkward.name));
  await page.fill("[name=search]", " github_token  ENVIRON-exposed");
  await expectOnly((row) => /GITHUB_TOKEN/.test(row.text) && /environ-exposed/.test(row.text));
  await choose("severity", "High or worse");
  await choose("status", "Failed");
  assert.match(await textOf("#showing"), /leaves out \d+ unknown and \d+ waived/);
  await expectOnly((row) => isGrave(row) && row.status === "fail");
  assert.deepEqual(await shownRows(), all);
});

test("the keyboard works the filters, and paper has every row all the same", async () => {
  const all = await shownRows();
  await page.focus("[name=search]");
  for (const key of ["Enter", "Tab", "ArrowDown"]) await page.keyboard.press(key);
  assert.deepEqual(await shownRows(), all.filter((row) => row.severity === "critical"));
  await page.emulateMedia({ media: "print" });
  assert.deepEqual(await shownRows(), all);
  const scrolls = (all) => all.filter((one) => getComputedStyle(one).overflowY === "auto").length;
  assert.equal(await page.$$eval("main *", scrolls), 0);
  await page.emulateMedia({ media: "screen" });
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await shownRows(), all);
});

test("a target's text stays text", async () => {
  assert.equal(await page.locator("img, [onerror], [onfocus], [autofocus]").count(), 0);
  assert.equal(await page.locator("script").count(), 1);
  for (const id of ["gaps", "paths", "scores", "access", "findings", "changes", "idle-waivers", "rules"]) {
    contains((await textsOf(`#${id}`))[0], `</script><img src=x onerror=alert(1)>'" autofocus &amp;$`);
  }
  assert.doesNotMatch(fs.readFileSync("fleet.html", "utf8"), /[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/);
});

test("nothing sticks out of a narrow screen or a diagram's box", async () => {
  for (const width of [320, 900, 1200]) {
    await page.setViewportSize({ width, height: 900 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
  const overlong = (boxes) =>
    boxes.filter((box) => box.getBBox().width > box.querySelector("rect").getBBox().width + 1).length;
  assert.equal(await page.$$eval("figure g", overlong), 0);
});

function lowestContrast(elements) {
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  const ratios = elements.map((one) => luminance(getComputedStyle(one).color) / luminance(behind(one)));
  return [Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))), luminance(behind(document.body))];
}

test("text has a contrast of 4.5 or more, light and dark, and paper is always light", async () => {
  for (const [media, colorScheme, isDark] of [["print", "dark", false], ["screen", "dark", true], ["screen", "light", false]]) {
    await page.emulateMedia({ media, colorScheme });
    const [contrast, background] = await page.$$eval("body *", lowestContrast);
    assert.ok(contrast >= 4.5, `${contrast} on ${media}, ${colorScheme}`);
    assert.equal(background < 0.5, isDark);
  }
});

test("without scripts it has the same rows, and no dead filters", async () => {
  const plain = await open(browser, "fleet.html", { javaScriptEnabled: false });
  assert.deepEqual(await shownRows(plain), await shownRows());
  assert.equal(await plain.isVisible("#filters"), false);
  await plain.close();
});

test("its policy would stop a script that got in", async () => {
  const html = fs.readFileSync("fleet.html", "utf8");
  fs.writeFileSync("changed.html", html.replace("<main>", "<main><script>document.title = 'ran'</script>"));
  const changed = await open(browser, "changed.html");
  assert.equal(await changed.title(), "mcpaudit: INCOMPLETE");
  assert.match(changed.troubles.join(), /Content Security Policy/);
});
