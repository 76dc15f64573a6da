import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readAnyShareLink } from "../../web/toolkit/templates/index.ts";
import { scratchFolder } from "../support/packs.ts";
import { ENTER, IN_WEBKIT, SHARED_MEMORY, type Tab } from "./driver.ts";
import { ask, assertFits, visit } from "./page-support.ts";

const TICKETS = `message,team
"My invoice is wrong, I was billed twice.",billing
The parcel was never shipped.,shipping
"I was charged €5 too much,
and want it back.",billing
When will you ship the box?,shipping
`;

/** WebDriver has no way to a download, so the file is read as the page hands it over. */
async function download(tab: Tab, button: string): Promise<string> {
  await tab.run(() => {
    const { createObjectURL } = URL;
    globalThis.saved = new Promise((resolve) => {
      URL.createObjectURL = (blob) => {
        resolve(blob.text());
        return createObjectURL(blob);
      };
    });
    HTMLAnchorElement.prototype.click = () => delete HTMLAnchorElement.prototype.click;
  });
  await tab.click(button);
  return tab.run(() => saved);
}

test("the page's views, with threads as in Safari", IN_WEBKIT, async (t) => {
  const { tab, server, url } = await visit(t, ["tiny", "smollm2-135m-instruct"], SHARED_MEMORY);
  const text = "Zebedee was charged twice for his membership.";
  let taught: Record<string, number>;

  await t.test("Ask answers, and learns from a correction", async () => {
    await tab.type("Text to ask about", text);
    const before = await ask(tab);
    await tab.sees(/SIMD.*, [2-4] threads/);
    await tab.click("Correct team");
    await tab.command(`${await tab.find("select", "The right answer")}/value`, { text: "account" });
    await tab.click("Add as an example");
    await tab.find("button", "Correct team");
    taught = await ask(tab);
    assert.ok(taught.account > before.account, JSON.stringify([before, taught]));
    await assertFits(tab);
  });

  await t.test("a template and its examples outlast a reload", async () => {
    await tab.type("Template name", "Mine é");
    await tab.click("Save");
    await tab.sees(/^Saved$/m);
    await tab.load();
    await tab.click("Templates");
    await assertFits(tab);
    await tab.click(/^Mine é/);
    await tab.type("Text to ask about", text);
    assert.deepEqual(await ask(tab), taught);
  });

  await t.test("Batch runs a file, keeps it over a reload, and exports it", async () => {
    const file = join(scratchFolder(), "tickets.csv");
    writeFileSync(file, TICKETS);
    await tab.click("Batch");
    await tab.command(`${await tab.find("[data-view=batch] input[type=file]")}/value`, {
      text: file,
    });
    await tab.click("Estimate the time");
    await tab.sees(/Finished\./);
    await tab.load();
    await tab.sees(/4 of 4/);
    assert.match(
      await download(tab, "Export CSV"),
      /€5 too much,\s+and want it back\.",billing,.*billing/,
    );
    await assertFits(tab);
  });

  await t.test("Tools calls a tool, and asks for what is missing", async () => {
    await tab.click("Tools");
    await tab.click(/^Download .* and run$/);
    await tab.sees(/Lights 30%/);
    await tab.type("Request", `Close the blinds${ENTER}`);
    await tab.sees(/What should “room” be\?/);
    await assertFits(tab);
  });

  await t.test("Extract reads its example", async () => {
    await tab.click("Extract");
    await tab.click(/^Download .* and extract$/);
    await tab.find(".source mark");
    await assertFits(tab);
  });

  await t.test("Generate streams, and stops when told", async () => {
    await tab.click("Generate", "a");
    await tab.type("Prompt", "Write a very long story about a lighthouse keeper.");
    await tab.type("Token limit", "1500");
    // Near-random tokens, so that the story cannot end before Stop is pressed.
    await tab.type("Temperature", "2");
    await tab.type("Seed", "1");
    await tab.click(/^Download .* and generate$/);
    await tab.find(".generated", /[\s\S]{20}/);
    await tab.click("Stop");
    await tab.sees(/Stopped before the end/);
    await assertFits(tab);
  });

  await t.test("a share link opens here and in Node, and one that is cut says so", async () => {
    await tab.click("Ask", "a");
    await tab.click("Share");
    const link = await tab.valueOf("Link");
    await assertFits(tab);
    assert.equal((await readAnyShareLink(link))?.name, "Mine é");
    await tab.load(link.replace("#", "?cut#").slice(0, -4));
    await tab.sees(/damaged or was cut short/);
    await tab.load(link);
    await tab.sees(/Opened “Mine é” from a link/);
    assert.equal(await tab.valueOf("Template name"), "Mine é");
  });

  await t.test("with the host gone, it opens and answers with threads", async () => {
    await server.close();
    await tab.load(`${url}index.html`);
    await tab.type("Text to ask about", text);
    assert.deepEqual(await ask(tab), taught);
    await tab.sees(/SIMD.*, [2-4] threads/);
  });
});
