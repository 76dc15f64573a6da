import { computed, type ReadonlySignal, type Signal } from "@preact/signals";
import {
  type AnyTemplate,
  type Draft,
  entryText,
  type SavedTemplate,
  type Starter,
} from "../../toolkit/templates/index.ts";
import { askToKeepStorage } from "../offline/register.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import { toast } from "../ui/toasts.tsx";
import type { Undoable } from "../ui/undo.tsx";
import { show, type View } from "../ui/views.ts";
import { drafts, whenDraftIsAtRisk, withDrafts } from "./drafts.ts";
import { saved, savedTexts, withStore } from "./library.ts";

export interface EditorKind<T extends AnyTemplate> {
  view: View;
  title: string;
  /** As in "Share these questions". */
  these: string;
  starters: readonly [Starter<T>, ...Starter<T>[]];
  blank: T;
  /** The view's text, where a starter puts its sample. */
  text(): string;
  setText(text: string): void;
}

export type DraftStatus = "saved" | "in-memory" | "starter" | "unsaved";

/** From the template as it is by then. */
type Change<T> = (template: T) => Partial<T>;

/** One draft, whatever is opened after it: for an undo, or a result that comes late. */
export interface BoundDraft<T extends AnyTemplate> {
  /** If another is open, that one stays, and this one is changed among the unsaved drafts. */
  edit(change: Change<T>): void;
  /** Says what was done. Undoing it opens this draft again, and makes the change there. */
  offerUndo(message: string, undo: Change<T>): Undoable | undefined;
}

/** A draft that this tab has had open, as it is now. */
interface Slot<T extends AnyTemplate> {
  draft: Draft<T>;
}

/** Each view makes its editor as the page starts, and so takes the templates of that kind. */
const editors = new Map<AnyTemplate["kind"], Editor<AnyTemplate>>();

/** The template that one view is editing in this tab. */
export class Editor<T extends AnyTemplate> {
  readonly kind: EditorKind<T>;
  readonly template: ReadonlySignal<T> = computed(() => this.#draft.value.template);
  readonly status: ReadonlySignal<DraftStatus> = computed(() => this.#status());
  readonly #draft: Signal<Draft<T>>;
  readonly #text = computed(() => entryText(this.template.value));
  readonly #starterTexts: ReadonlySet<string>;
  readonly #listeners: (() => void)[] = [];
  readonly #slots: Slot<T>[];
  #current: Slot<T>;

  /** A reload keeps the tab's own draft, and a new tab goes on with the last that was left open. */
  constructor(storedAs: string, kind: EditorKind<T>) {
    this.kind = kind;
    const left = drafts.value.find(
      ({ draft, inEditor }) => inEditor && draft.template.kind === kind.blank.kind,
    );
    const first = (left?.draft as Draft<T> | undefined) ?? { template: kind.starters[0].template };
    this.#draft = tabSignal(storedAs, first);
    this.#current = { draft: this.#draft.value };
    this.#slots = [this.#current];
    this.#starterTexts = new Set(kind.starters.map(({ template }) => entryText(template)));
    editors.set(kind.blank.kind, this);
    const keep = (): void => this.#update(this.#current, {});
    // This runs now, and whenever a template is saved or deleted, in any tab.
    saved.subscribe(keep);
    whenDraftIsAtRisk(keep);
  }

  edit(change: Partial<T>): void {
    this.bind().edit(() => change);
  }

  /** The draft that is open now. */
  bind(): BoundDraft<T> {
    const slot = this.#current;
    const edit = (change: Change<T>): void => {
      const { template } = slot.draft;
      this.#update(slot, { template: { ...template, ...change(template) } });
    };
    return {
      edit,
      offerUndo: (message, change) =>
        toast({
          message,
          undo: () => {
            this.#reopen(slot);
            edit(change);
          },
        }),
    };
  }

  /** For dropping what belonged to the template before. */
  onOpen(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Unsaved work that it replaces stays among the drafts. */
  open({ template, opened }: Draft<T>): void {
    const text = entryText(template);
    let slot = this.#slots.findLast(({ draft }) => entryText(draft.template) === text);
    if (!slot) {
      slot = { draft: { template } };
      this.#slots.push(slot);
    }
    slot.draft = { template: slot.draft.template, opened };
    this.#switchTo(slot);
  }

  /** The starter's sample never replaces a text of the user's. */
  openStarter({ template, sample }: Starter<T>): void {
    this.open({ template });
    const text = this.kind.text();
    if (!text.trim() || this.kind.starters.some((starter) => starter.sample === text)) {
      this.kind.setText(sample);
    }
  }

  /** Under a new name it is a new template, and the one that it started from stays. */
  save(): void {
    const { template, opened } = this.#current.draft;
    this.#save(template, template.name.trim() === opened?.template.name ? opened : undefined);
  }

  saveAs(name: string): void {
    this.#save({ ...this.#current.draft.template, name });
  }

  followRename(before: SavedTemplate, after: SavedTemplate): void {
    for (const slot of this.#slots) {
      const { template, opened } = slot.draft;
      if (opened?.id === before.id && opened.revision === before.revision) {
        this.#update(slot, { template: { ...template, name: after.template.name }, opened: after });
      }
    }
  }

  #save(template: T, over?: SavedTemplate): void {
    const slot = this.#current;
    const [original, replaced] = [slot.draft.opened, over].map((each) =>
      saved.value.find(({ id }) => id === each?.id),
    );
    const { saved: entry, conflict } = withStore((store) => {
      // The draft's room may be needed.
      withDrafts((kept) => kept.remove(slot.draft.template));
      return store.save(template, over);
    });
    const { name } = entry.template;
    this.#update(slot, { template: { ...template, name }, opened: entry });
    askToKeepStorage();
    const tell = (message: string, undo?: () => void): unknown =>
      toast({ topic: "saved", message, undo });
    if (conflict) {
      tell(`The saved template had changed meanwhile, so both are kept. Yours is “${name}”.`);
    } else if (replaced && replaced.revision !== entry.revision) {
      tell(`Saved over the earlier “${name}”.`, () => this.#restore(slot, replaced, entry));
    } else if (name !== template.name.trim()) {
      tell(`Saved as “${name}”, because each needs its own name.`);
    } else if (original && !over) {
      tell(`Saved as “${name}”. “${original.template.name}” is kept as it was.`);
    }
  }

  /** Undoes a save. What was saved goes back to being a draft. */
  #restore(slot: Slot<T>, earlier: SavedTemplate, later: SavedTemplate): void {
    const { saved: entry, conflict } = withStore((store) => store.save(earlier.template, later));
    const follows = !conflict && slot.draft.opened?.id === entry.id;
    this.#update(slot, follows ? { opened: entry } : {});
    toast({ topic: "saved", message: `The earlier version is back, as “${entry.template.name}”.` });
  }

  #reopen(slot: Slot<T>): void {
    if (slot !== this.#current) this.#switchTo(slot);
    show(this.kind.view);
  }

  #switchTo(slot: Slot<T>): void {
    const previous = this.#current;
    this.#current = slot;
    this.#update(previous, {});
    this.#update(slot, {});
    for (const listener of this.#listeners) listener();
    if (slot === previous || !this.#isUnsavedWork(previous.draft)) return;
    toast({
      message: `“${previous.draft.template.name}” had unsaved changes, and is kept under Templates.`,
      undo: () => this.#reopen(previous),
    });
  }

  /** Every change to a draft comes through here, so that storage follows it. */
  #update(slot: Slot<T>, change: Partial<Draft<T>>): void {
    const earlier = slot.draft.template;
    const isOpen = slot === this.#current;
    slot.draft = { ...slot.draft, ...change };
    if (isOpen) this.#draft.value = slot.draft;
    withDrafts((kept) => {
      if (this.#isUnsavedWork(slot.draft)) kept.keep(slot.draft, isOpen, earlier);
      else kept.remove(earlier);
    });
  }

  #isUnsavedWork({ template, opened }: Draft<T>): boolean {
    const text = entryText(template);
    if (this.#starterTexts.has(text) || savedTexts.value.has(text)) return false;
    return text !== entryText(opened?.template ?? this.kind.blank);
  }

  #status(): DraftStatus {
    const entry = saved.value.find(({ id }) => id === this.#draft.value.opened?.id);
    if (entry && entryText(entry.template) === this.#text.value) {
      return entry.unsaved ? "in-memory" : "saved";
    }
    return this.#starterTexts.has(this.#text.value) ? "starter" : "unsaved";
  }
}

export function editorOf({ kind }: AnyTemplate): Editor<AnyTemplate> {
  const editor = editors.get(kind);
  if (!editor) throw new Error(`No view edits a template of the kind ${kind}.`);
  return editor;
}

export function openInItsView(draft: Draft): void {
  const editor = editorOf(draft.template);
  editor.open(draft);
  show(editor.kind.view);
}
