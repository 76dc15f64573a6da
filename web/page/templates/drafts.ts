// Joins the draft store to the page.

import { computed, signal } from "@preact/signals";
import { DRAFT_KEY_PREFIX, DraftStore } from "../../toolkit/templates/index.ts";

const store = new DraftStore(() => localStorage);
const revision = signal(0);

/** Every change to the store goes through here, so that what is read from it follows. */
export function withDrafts(change: (store: DraftStore) => void): void {
  change(store);
  revision.value = revision.peek() + 1;
}

export const drafts = computed(() => {
  revision.value;
  return store.list();
});

export const draftProblem = computed(() => {
  revision.value;
  return store.problem();
});

/** Calls `keep` whenever storage may have lost this tab's draft, or the tab may be about to go. */
export function whenDraftIsAtRisk(keep: () => void): void {
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    // Another tab has edited a draft, which this one may share.
    if (key?.startsWith(DRAFT_KEY_PREFIX) && oldValue && newValue) keep();
  });
  document.addEventListener("visibilitychange", keep);
  addEventListener("pagehide", keep);
}

addEventListener("storage", ({ key }) => {
  if (key === null || key.startsWith(DRAFT_KEY_PREFIX)) revision.value++;
});

addEventListener("beforeunload", (event) => {
  if (draftProblem.value) event.preventDefault();
});
