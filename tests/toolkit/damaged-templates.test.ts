import assert from "node:assert/strict";
import { test } from "node:test";
import {
  InputError,
  parseTemplates,
  readShareLink,
  STARTERS,
  serializeTemplates,
  shareLink,
} from "../../web/toolkit/templates/index.ts";
import { Mutator } from "../fuzz/mutate.ts";

const CASES = 1500;

function opens(open: () => unknown[]): boolean {
  try {
    const saved = serializeTemplates(open());
    assert.equal(serializeTemplates(parseTemplates(saved)), saved);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

test("a damaged template file is refused with a message, or opens and saves without loss", () => {
  const random = new Mutator(1);
  const files = Array.from({ length: CASES }, () => {
    const file = serializeTemplates([random.pick(STARTERS).template], 0);
    return random.oneIn(5) ? random.edited(file) : JSON.stringify(random.json(JSON.parse(file)));
  });
  const opened = files.filter((file) => opens(() => parseTemplates(file))).length;
  assert.ok(opened > CASES / 10 && opened < CASES, `${opened} opened`);
});

test("so is a damaged share link, compressed or plain", async () => {
  const random = new Mutator(2);
  const { template } = STARTERS[0];
  const [page, compressed] = (await shareLink(template, "https://example.com/")).split("=");
  const plain = Buffer.from(serializeTemplates([template], 0)).toString("base64url");
  let opened = 0;
  for (let count = 0; count < CASES; count++) {
    const link = `${page}=${random.edited(random.pick([compressed, plain]))}`;
    const read = await readShareLink(link).catch((error) => assert.ok(error instanceof InputError));
    if (read && opens(() => [read])) opened++;
  }
  assert.ok(opened > 0 && opened < CASES, `${opened} opened`);
});
