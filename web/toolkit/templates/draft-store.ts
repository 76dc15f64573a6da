// Templates that are being edited, kept so that they outlast their tab.

import * as z from "zod/mini";
import { Entries, newId, type StorageLike, type StorageProblem } from "./entries.ts";
import { parseAnyTemplates } from "./format.ts";
import { entryText, type SavedTemplate } from "./store.ts";
import type { AnyTemplate } from "./template.ts";

export const DRAFT_KEY_PREFIX = "offhand:draft:";
export const MAX_DRAFTS = 20;
/** Of all but the one being edited. It leaves most of a site's storage to what is saved on purpose. */
const MAX_OTHERS_LENGTH = 1_500_000;

export interface Draft<T extends AnyTemplate = AnyTemplate> {
  template: T;
  /** The saved template that this started from. */
  opened?: SavedTemplate;
}

export interface KeptDraft {
  id: string;
  draft: Draft;
  /** When it last changed, as from `Date.now`. */
  changed: number;
  /** False once another template has taken its place in the editor. */
  inEditor: boolean;
  /** Set when storage refused it: it lasts only as long as this tab. */
  unsaved?: StorageProblem;
}

const entry = z.object({
  text: z.string(),
  opened: z.optional(z.object({ id: z.string(), revision: z.string() })),
  changed: z.number(),
  inEditor: z.boolean(),
});
type Entry = z.infer<typeof entry>;

/**
 * A draft is known by its content, and belongs to no tab. So a tab can replace only the very
 * state that it had, and tabs that start from one draft part ways as soon as they differ.
 */
export class DraftStore {
  readonly #entries: Entries;

  constructor(openStorage: () => StorageLike) {
    this.#entries = new Entries(openStorage, DRAFT_KEY_PREFIX);
  }

  /** Newest first. */
  list(): KeptDraft[] {
    return this.#readAll().flatMap(({ id, text, opened, changed, inEditor }) => {
      try {
        const draft = {
          template: parseAnyTemplates(text)[0],
          opened: opened && { ...opened, template: parseAnyTemplates(opened.revision)[0] },
        };
        return { id, draft, changed, inEditor, unsaved: this.#entries.problem(id) };
      } catch {
        // Damaged, or from a newer version.
        return [];
      }
    });
  }

  /** Keeps a draft, in place of its `earlier` state. Past the limits, the oldest others go. */
  keep({ template, opened }: Draft, inEditor: boolean, earlier = template): void {
    const all = this.#readAll();
    const [same, before] = [template, earlier]
      .map(entryText)
      .map((text) => all.find((each) => each.text === text));
    if (same && before && same !== before) this.#entries.remove(before.id);
    const id = (same ?? before)?.id ?? newId();
    const kept: Entry = {
      text: entryText(template),
      opened: opened && { id: opened.id, revision: opened.revision },
      changed: same?.changed ?? Date.now(),
      inEditor,
    };
    this.#entries.set(id, JSON.stringify(kept));
    if (!this.#entries.problem(id)) this.#dropOldestBesides(id);
  }

  remove(template: AnyTemplate): void {
    const text = entryText(template);
    for (const each of this.#readAll()) if (each.text === text) this.#entries.remove(each.id);
  }

  /** Whether any draft is in memory alone, because storage refused it. */
  problem(): StorageProblem | undefined {
    return this.#entries
      .ids()
      .map((id) => this.#entries.problem(id))
      .find(Boolean);
  }

  #dropOldestBesides(spared: string): void {
    const others = this.#readAll().filter(({ id }) => id !== spared);
    let room = MAX_OTHERS_LENGTH;
    for (const [index, { id }] of others.entries()) {
      const length = this.#entries.get(id)?.length ?? 0;
      if (index + 1 < MAX_DRAFTS && length <= room) room -= length;
      else this.#entries.remove(id);
    }
  }

  #readAll(): (Entry & { id: string })[] {
    const all = this.#entries.ids().flatMap((id) => {
      try {
        return { id, ...entry.parse(JSON.parse(this.#entries.get(id) ?? "")) };
      } catch {
        return [];
      }
    });
    return all.sort((a, b) => b.changed - a.changed);
  }
}
