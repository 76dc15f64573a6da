import assert from "node:assert/strict";
import { test } from "node:test";
import {
  DRAFT_KEY_PREFIX,
  DraftStore,
  MAX_DRAFTS,
  STARTERS,
} from "../../web/toolkit/templates/index.ts";
import { MemoryStorage } from "./memory-storage.ts";

const draft = (name: string, description = "") => ({
  template: { ...STARTERS[0].template, name, description },
});
const names = (store: DraftStore) => store.list().map(({ draft }) => draft.template.name);

function fresh(t) {
  let now = 0;
  t.mock.method(Date, "now", () => ++now);
  const storage = new MemoryStorage();
  return { storage, store: new DraftStore(() => storage) };
}

test("a draft replaces only its own earlier state, and is never kept twice", (t) => {
  const { store } = fresh(t);
  store.keep(draft("shared"), true);
  store.keep(draft("shared"), true);
  store.keep(draft("first tab"), true, draft("shared").template);
  store.keep(draft("second tab"), true, draft("shared").template);
  assert.deepEqual(names(store), ["second tab", "first tab"]);
  store.keep(draft("first tab"), true, draft("second tab").template);
  assert.deepEqual(names(store), ["first tab"]);
});

test("the oldest drafts go when there are too many, or they are too large", (t) => {
  const { store } = fresh(t);
  for (let count = 1; count <= MAX_DRAFTS + 1; count++) store.keep(draft(`${count}`), false);
  assert.deepEqual([names(store).length, names(store).at(-1)], [MAX_DRAFTS, "2"]);
  for (const name of ["a", "b", "c"]) store.keep(draft(name, "x".repeat(1_000_000)), false);
  assert.deepEqual(names(store).slice(0, 3), ["c", "b", `${MAX_DRAFTS + 1}`]);
});

test("a draft holds no examples, and survives damaged entries and full storage", (t) => {
  const { storage, store } = fresh(t);
  storage.setItem(`${DRAFT_KEY_PREFIX}cut`, '{"text":');
  const { template } = draft("stored");
  const examples = [{ state: "my diary", answer: true }];
  const questions = template.questions.map((each) => ({ ...each, examples }));
  store.keep({ template: { ...template, questions } }, true);
  assert.doesNotMatch([...storage.items.values()].join(), /diary/);

  storage.full = true;
  store.keep(draft("held"), true, template);
  assert.deepEqual([store.problem(), names(store)], ["full", ["held"]]);
  assert.deepEqual(names(new DraftStore(() => storage)), ["stored"]);
  storage.full = false;
  store.keep(draft("held"), true);
  assert.deepEqual([store.problem(), names(new DraftStore(() => storage))], [undefined, ["held"]]);
});
