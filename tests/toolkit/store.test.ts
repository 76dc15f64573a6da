import assert from "node:assert/strict";
import { test } from "node:test";
import {
  parseTemplates,
  STARTERS,
  serializeTemplates,
  TEMPLATE_KEY_PREFIX,
  TemplateStore,
} from "../../web/toolkit/templates/index.ts";
import { MemoryStorage } from "./memory-storage.ts";

function twoTabs() {
  const storage = new MemoryStorage();
  return {
    storage,
    tab: new TemplateStore(() => storage),
    other: new TemplateStore(() => storage),
  };
}

const template = (name: string, description = "") => ({
  ...STARTERS[0].template,
  name,
  description,
});
const contents = (store: TemplateStore) =>
  store.list().map(({ template }) => `${template.name}:${template.description}`);

test("saves, renames and duplicates under prefixed keys, with distinct names", () => {
  const { storage, tab, other } = twoTabs();
  storage.setItem("another-app", "{");
  const { saved } = tab.save(template("Mail"));
  assert.equal(tab.save(template("Mail", "edited"), saved).conflict, false);
  const copy = tab.duplicate(saved.id);
  tab.duplicate(copy.id);
  tab.rename(saved.id, " Inbox ");
  assert.deepEqual(contents(other), ["Inbox:edited", "Mail (2):edited", "Mail (3):edited"]);
  assert.deepEqual(other.unreadable(), []);
  assert.equal([...storage.items.keys()].filter((key) => key.startsWith("offhand:")).length, 3);
});

test("undo brings a template back, even when its name has been taken since", () => {
  const { tab, other } = twoTabs();
  const undo = tab.remove(tab.save(template("Mail", "old")).saved.id);
  assert.deepEqual(contents(other), []);
  other.save(template("Mail", "new"));
  undo();
  assert.deepEqual(contents(other), ["Mail:new", "Mail (2):old"]);
});

test("two tabs that edit one template both keep their work", () => {
  const { tab, other } = twoTabs();
  const { saved } = tab.save(template("Mail"));
  other.save(template("Mail", "theirs"), saved);
  assert.equal(tab.save(template("Mail", "mine"), saved).conflict, true);
  assert.deepEqual(contents(tab), ["Mail:theirs", "Mail (2):mine"]);
});

test("a template that another tab deleted can still be saved, and survives that tab's undo", () => {
  const { tab, other } = twoTabs();
  const { saved } = tab.save(template("Mail", "first"));
  const undo = other.remove(saved.id);
  assert.throws(() => tab.rename(saved.id, "Post"), /Another tab may have deleted it/);
  tab.save(template("Mail", "second"), saved);
  undo();
  assert.deepEqual(contents(tab), ["Mail:second", "Mail (2):first"]);
});

test("an import replaces nothing, skips what is already here, and is all or nothing", () => {
  const { tab } = twoTabs();
  tab.save(template("Mail", "mine"));
  const file = serializeTemplates([
    template("Mail", "mine"),
    template("Mail", "a"),
    template("Mail", "b"),
  ]);
  const { added, present } = tab.import(file);
  assert.deepEqual([added.length, present.length], [2, 1]);
  assert.throws(
    () => tab.import(file.replace('"description": "b"', '"description": 5')),
    /damaged/,
  );
  assert.deepEqual(contents(tab), ["Mail:mine", "Mail (2):a", "Mail (3):b"]);

  const elsewhere = twoTabs().tab;
  elsewhere.import(tab.export());
  assert.deepEqual(contents(elsewhere), contents(tab));
});

test("a file that is imported again adds nothing, whatever became of its names", () => {
  const { tab } = twoTabs();
  tab.save(template("Mail", "mine"));
  const file = serializeTemplates([
    template("Mail", "name taken"),
    template(" Post ", "spaces"),
    template("", "no name"),
    template("Twin"),
    template("Twin"),
    template("Twin (2)"),
  ]);
  assert.equal(tab.import(file).added.length, 6);
  const { added, present } = tab.import(file);
  assert.deepEqual([added.length, present.length, tab.list().length], [0, 6, 7]);
});

test("full storage keeps the old copy, holds the new one, and takes it once there is room", () => {
  const { storage, tab, other } = twoTabs();
  const first = tab.save(template("Mail", "old")).saved;
  storage.full = true;
  const held = tab.save(template("Mail", "new"), first).saved;
  assert.equal(held.unsaved, "full");
  assert.deepEqual(contents(other), ["Mail:old"]);
  assert.equal(parseTemplates(tab.export())[0].description, "new");
  storage.full = false;
  assert.equal(tab.save(held.template, held).saved.unsaved, undefined);
  assert.deepEqual(contents(other), ["Mail:new"]);
});

test("a template held in memory does not overwrite what another tab stored meanwhile", () => {
  const { storage, tab, other } = twoTabs();
  const first = tab.save(template("Mail")).saved;
  storage.full = true;
  const held = tab.save(template("Mail", "mine"), first).saved;
  storage.full = false;
  other.save(template("Mail", "theirs"), first);
  assert.equal(tab.save(held.template, held).conflict, true);
  assert.deepEqual(contents(tab), ["Mail:theirs", "Mail (2):mine"]);
});

test("with storage blocked, everything works for as long as the tab lasts", () => {
  const store = new TemplateStore(() => {
    throw new DOMException("Denied", "SecurityError");
  });
  const { saved } = store.save(template("Mail"));
  assert.equal(saved.unsaved, "blocked");
  store.duplicate(saved.id);
  store.remove(saved.id)();
  assert.deepEqual(contents(store), ["Mail:", "Mail (2):"]);
});

test("damaged and newer entries are listed apart and never overwritten", () => {
  const { storage, tab } = twoTabs();
  const { saved } = tab.save(template("Mail"));
  const newer = saved.revision.replace('"version":1', '"version":4');
  storage.setItem(TEMPLATE_KEY_PREFIX + saved.id, newer);
  storage.setItem(`${TEMPLATE_KEY_PREFIX}cut`, '{"format":');
  assert.equal(tab.save(template("Mail", "edited"), saved).conflict, true);
  tab.remove("cut")();
  assert.deepEqual(contents(tab), ["Mail:edited"]);
  assert.deepEqual(
    tab.unreadable().map(({ reason, revision }) => [reason, revision]),
    [
      ["newer", newer],
      ["damaged", '{"format":'],
    ],
  );
});
