import { InputError } from "../input-error.ts";
import { Entries, newId, type StorageLike, type StorageProblem } from "./entries.ts";
import { NewerVersionError, parseAnyTemplates, serializeTemplates } from "./format.ts";
import type { AnyTemplate } from "./template.ts";

/** Each template has a key of its own, so one tab's write or one damaged entry spoils no other. */
export const TEMPLATE_KEY_PREFIX = "offhand:template:";

export interface SavedTemplate {
  id: string;
  template: AnyTemplate;
  /** The entry as it was read. Saving compares it, to notice another tab's edit. */
  revision: string;
  /** Set when storage refused it: it lasts only as long as this tab, so offer to export it. */
  unsaved?: StorageProblem;
}

/** The store never changes such an entry unless it is asked to remove it. */
export interface UnreadableEntry {
  id: string;
  reason: "damaged" | "newer";
  message: string;
  /** The entry's text, for the user to download. */
  revision: string;
}

export interface SaveResult {
  saved: SavedTemplate;
  /** Another tab had changed the template, so this one was saved beside it as a copy. */
  conflict: boolean;
}

export interface ImportResult {
  /** In the file's order. A taken name gets a number: "Triage (2)". */
  added: SavedTemplate[];
  /** Those that were here already, as in the file but for such a number. */
  present: SavedTemplate[];
}

function tidyName(name: string): string {
  return name.trim() || "Untitled";
}

function stemOf(name: string): string {
  return tidyName(name).replace(/ \(\d+\)$/, "");
}

function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const name = tidyName(wanted);
  if (!taken.has(name)) return name;
  const stem = stemOf(name);
  let number = 2;
  while (taken.has(`${stem} (${number})`)) number++;
  return `${stem} (${number})`;
}

function namesOf(saved: readonly SavedTemplate[]): Set<string> {
  return new Set(saved.map(({ template }) => template.name));
}

/** Two templates are the same if this is. */
export function entryText(template: AnyTemplate): string {
  return serializeTemplates([template], 0);
}

/** Pairs templates with saved ones that they equal, or became when their name was taken. */
function findPresent(
  incoming: readonly AnyTemplate[],
  existing: readonly SavedTemplate[],
): Map<AnyTemplate, SavedTemplate> {
  const present = new Map<AnyTemplate, SavedTemplate>();
  const unpaired = new Set(existing);
  for (const nameOf of [tidyName, stemOf]) {
    const keyOf = (each: AnyTemplate): string => entryText({ ...each, name: nameOf(each.name) });
    const byKey = new Map<string, SavedTemplate[]>();
    for (const saved of unpaired) {
      const key = keyOf(saved.template);
      byKey.set(key, [...(byKey.get(key) ?? []), saved]);
    }
    for (const template of incoming.filter((each) => !present.has(each))) {
      const same = byKey.get(keyOf(template))?.shift();
      if (!same) continue;
      present.set(template, same);
      unpaired.delete(same);
    }
  }
  return present;
}

/**
 * Saved templates. Every call reads storage afresh, so list again on the window's `storage` event.
 * Names are kept distinct, and no call fails because storage is full or blocked.
 */
export class TemplateStore {
  readonly #entries: Entries;

  /** Takes a function, `() => localStorage`, because merely reading that property can throw. */
  constructor(openStorage: () => StorageLike) {
    this.#entries = new Entries(openStorage, TEMPLATE_KEY_PREFIX);
  }

  /** In order of name. */
  list(): SavedTemplate[] {
    return this.#readAll()
      .filter((entry) => "template" in entry)
      .sort((a, b) => a.template.name.localeCompare(b.template.name, undefined, { numeric: true }));
  }

  unreadable(): UnreadableEntry[] {
    return this.#readAll().filter((entry) => "reason" in entry);
  }

  get(id: string): SavedTemplate | undefined {
    const entry = this.#read(id);
    return entry && "template" in entry ? entry : undefined;
  }

  /** Saves a new template, or a new state of `opened`. Go on editing from the one returned. */
  save(template: AnyTemplate, opened?: SavedTemplate): SaveResult {
    if (!opened) return { saved: this.#write(newId(), template), conflict: false };
    if (this.#entries.overtaken(opened.id)) this.#entries.release(opened.id);
    const current = this.#entries.get(opened.id);
    const conflict =
      current !== undefined && current !== opened.revision && current !== entryText(template);
    return { saved: this.#write(conflict ? newId() : opened.id, template), conflict };
  }

  rename(id: string, name: string): SavedTemplate {
    const current = this.#require(id);
    return this.save({ ...current.template, name }, current).saved;
  }

  duplicate(id: string): SavedTemplate {
    return this.#write(newId(), this.#require(id).template);
  }

  /** Removes a template or an unreadable entry, and returns the function that undoes it. */
  remove(id: string): () => void {
    const entry = this.#read(id);
    this.#entries.remove(id);
    return () => {
      if (!entry) return;
      const current = this.#entries.get(id);
      const target = current === undefined || current === entry.revision ? id : newId();
      if ("template" in entry) this.#write(target, entry.template);
      else this.#entries.set(target, entry.revision);
    };
  }

  /** Adds a file's templates and replaces none. A bad file throws InputError and adds nothing. */
  import(json: string): ImportResult {
    const incoming = parseAnyTemplates(json);
    const existing = this.list();
    const names = namesOf(existing);
    const present = findPresent(incoming, existing);
    const result: ImportResult = { added: [], present: [] };
    for (const template of incoming) {
      const same = present.get(template);
      const saved = same ?? this.#write(newId(), template, names);
      names.add(saved.template.name);
      (same ? result.present : result.added).push(saved);
    }
    return result;
  }

  /** Every readable template, as a file. For a single one, use `serializeTemplates`. */
  export(): string {
    return serializeTemplates(this.list().map((saved) => saved.template));
  }

  #write(id: string, template: AnyTemplate, taken = this.#namesBesides(id)): SavedTemplate {
    this.#entries.set(id, entryText({ ...template, name: freeName(template.name, taken) }));
    return this.#require(id);
  }

  #namesBesides(id: string): Set<string> {
    return namesOf(this.list().filter((saved) => saved.id !== id));
  }

  #require(id: string): SavedTemplate {
    const saved = this.get(id);
    if (!saved) throw new InputError("That template is gone. Another tab may have deleted it.");
    return saved;
  }

  #readAll(): (SavedTemplate | UnreadableEntry)[] {
    return this.#entries.ids().flatMap((id) => this.#read(id) ?? []);
  }

  #read(id: string): SavedTemplate | UnreadableEntry | undefined {
    const revision = this.#entries.get(id);
    if (revision === undefined) return undefined;
    try {
      const [template] = parseAnyTemplates(revision);
      const unsaved = this.#entries.problem(id);
      return { id, template, revision, ...(unsaved && { unsaved }) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const reason = error instanceof NewerVersionError ? "newer" : "damaged";
      return { id, reason, message: error.message, revision };
    }
  }
}
