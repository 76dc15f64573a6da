import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Ajv } from "ajv";
import type { Page } from "playwright-core";
import { root } from "../../scripts/setup/paths.ts";
import { serve } from "../support/server.ts";
import { evict } from "./eviction.ts";
import { assertAccessible, button, field, problemOf, sees, usePage } from "./support.ts";

const visitWithModel = usePage(["smollm2-135m-instruct"]);
const visitWithout = usePage(["tiny"]);

const written = async (page: Page) => (await page.locator(".generated").textContent()) ?? "";

async function generate(page: Page) {
  const before = await page.locator(".stats").elementHandles();
  await button(page, /^(Download .* and g|G)enerate$/).click();
  await before[0]?.waitForElementState("hidden");
  await sees(page, "Tokens a second");
  return written(page);
}

test("a model on the site", async (t) => {
  const { page } = await visitWithModel(t, { hash: "#generate" });

  await t.test("tells its size, streams, and stops when told", async () => {
    await field(page, "Prompt").fill("Write a very long story about a lighthouse keeper.");
    await field(page, "Token limit").fill("1500");
    // Near-random tokens, so that the story cannot end before Stop is pressed.
    await field(page, "Temperature").fill("2");
    await field(page, "Seed").fill("1");
    await button(page, /^Download \d+ MB and generate$/).click();
    await page.locator(".generated", { hasText: /.{20}/s }).waitFor();
    await button(page, "Stop").click();
    await sees(page, "Stopped before the end");
    assert.match(await written(page), /.{20}/s);
  });

  await t.test("repeats itself for a seed, and shows its figures", async () => {
    await field(page, "Token limit").fill("12");
    await field(page, "Temperature").fill("1");
    await field(page, "Top-k").fill("40");
    await field(page, "Seed").fill("7");
    await page.getByLabel("Measure surprisal").check();
    const first = await generate(page);
    await sees(page, "Cut at the token limit");
    await sees(page, /\d\.\d\d nats/);
    assert.equal(await generate(page), first);
    await field(page, "Seed").fill("8");
    assert.notEqual(await generate(page), first);
    await assertAccessible(page);
  });

  await t.test("keeps a blocked script out", async () => {
    assert.match(await written(page), /\p{Script=Latin}/u);
    await field(page, "Blocked scripts").fill("Han, Latin");
    assert.doesNotMatch(await generate(page), /\p{Script=Latin}/u);
    await field(page, "Blocked scripts").fill("");
  });

  await t.test("shows a bad setting beside its field", async () => {
    await field(page, "Top-p").fill("0,9");
    await button(page, "Generate").click();
    assert.match(await problemOf(field(page, "Top-p")), /number/);
    await field(page, "Top-p").fill("");
  });

  await t.test("marks a token limit that leaves no room, until anything changes", async () => {
    const [limit, prompt] = [field(page, "Token limit"), field(page, "Prompt")];
    const marks = page.locator("[aria-invalid=true]");
    await limit.fill("4096");
    await button(page, "Generate").click();
    assert.match(await problemOf(limit), /^Lower this\. The model has room for [\d,]+ tokens/);
    assert.equal(await marks.count(), 1);
    await limit.fill("12");
    await marks.waitFor({ state: "detached" });

    await prompt.fill("A long story. ".repeat(2000));
    await button(page, "Generate").click();
    assert.match(await problemOf(prompt), /^The prompt is too long.*or lower the token limit\.$/);
    await limit.fill("11");
    await marks.waitFor({ state: "detached" });
    await prompt.fill("Name a city.");
  });

  await t.test("copies what it wrote", async () => {
    await page.evaluate(() => {
      navigator.clipboard.writeText = async (copied) => void Object.assign(globalThis, { copied });
    });
    await generate(page);
    await button(page, "Copy").click();
    await sees(page, "Copied");
    assert.equal(await page.evaluate("copied"), await written(page));
  });

  await t.test("marks a schema's faults in place, and follows a sound one", async () => {
    await page.getByRole("radio", { name: "JSON Schema" }).check();
    const schema = field(page, "Schema");
    const example = await schema.inputValue();
    await schema.fill('{\n  "type": "object",\n}');
    assert.match(await problemOf(schema), /^Line 3/);
    await schema.fill('{"properties": {\n"tags": {"type": "array",\n"contains": {"const": 1}}}}');
    await button(page, "Generate").click();
    assert.match(await problemOf(schema), /^Line 3/);
    assert.equal(await page.locator("mark").filter({ visible: true }).textContent(), '"contains"');

    await schema.fill(example);
    await field(page, "Token limit").fill("60");
    const value = JSON.parse(await generate(page));
    assert.ok(new Ajv().validate(JSON.parse(example), value));
  });

  await t.test("follows a pattern", async () => {
    await page.getByRole("radio", { name: "Pattern" }).check();
    await field(page, "Regular expression").fill("\\d{3}-[A-Z]{2}");
    assert.match(await generate(page), /^\d{3}-[A-Z]{2}$/);
  });
});

test("with none on the site, the hub's is offered as a third-party download", async (t) => {
  // `visit` fails a test that asks for any other origin, so the offer itself contacts nobody.
  const { page } = await visitWithout(t, { hash: "#generate" });
  await sees(page, "This downloads 726 MB from huggingface.co, a third party");
  await button(page, "Download 726 MB and generate").waitFor();
});

test("a model at any address is looked up, then converted with consent", async (t) => {
  const host = await serve({
    mounts: { "/": join(root, "tests/fixtures/models") },
    headers: { "access-control-allow-origin": "*", "access-control-expose-headers": "*" },
  });
  t.after(() => host.close());
  const { page } = await visitWithout(t, { hash: "#generate", allow: [host.url] });
  await page.getByLabel("Model", { exact: true }).selectOption("custom");
  const address = field(page, "Address of a pack");
  await address.fill(`${host.url}/nothing/`);
  await button(page, "Look up").click();
  assert.match(await problemOf(address), /^No model was found at that address/);

  await address.fill(`${host.url}/tiny-qwen2/`);
  await button(page, "Look up").click();
  await sees(page, `from ${new URL(host.url).host}, a third party`);
  await field(page, "Token limit").fill("8");
  assert.notEqual(await generate(page), "");

  await page.reload();
  await button(page, "Look up").click();
  await button(page, "Generate").click({ trial: true });
  await evict(page);
  await button(page, "Generate").click();
  await sees(page, "The model is no longer stored in this browser.");
  await button(page, /^Download .* and generate$/).waitFor();
});
