// Joins the template store to the page.

import { computed, signal } from "@preact/signals";
import {
  type AnyTemplate,
  entryText,
  serializeTemplates,
  TEMPLATE_KEY_PREFIX,
  TemplateStore,
} from "../../toolkit/templates/index.ts";
import { saveFile } from "../ui/save-file.ts";

export const STORAGE_PROBLEMS = {
  full: "This browser's storage is full",
  blocked: "This browser blocks storage",
};

const store = new TemplateStore(() => localStorage);
export const saved = signal(store.list());
export const savedTexts = computed(
  () => new Set(saved.value.map(({ template }) => entryText(template))),
);
export const unreadable = signal(store.unreadable());
/** The templates that storage refused. They last only as long as this tab. */
export const unstored = computed(() => saved.value.filter(({ unsaved }) => unsaved));

function refresh(): void {
  saved.value = store.list();
  unreadable.value = store.unreadable();
}

/** Every change to the store goes through here, so that the lists follow it. */
export function withStore<Result>(change: (store: TemplateStore) => Result): Result {
  try {
    return change(store);
  } finally {
    refresh();
  }
}

addEventListener("storage", ({ key }) => {
  if (key === null || key.startsWith(TEMPLATE_KEY_PREFIX)) refresh();
});

addEventListener("beforeunload", (event) => {
  if (unstored.value.length > 0) event.preventDefault();
});

export function exportTemplates(templates: readonly AnyTemplate[]): void {
  const name = templates.length === 1 ? templates[0]?.name : "Offhand templates";
  saveFile(`${name}.json`, serializeTemplates(templates), "application/json");
}

export function exportAll(): void {
  exportTemplates(saved.value.map((entry) => entry.template));
}
