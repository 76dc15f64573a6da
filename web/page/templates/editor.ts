import { computed, type ReadonlySignal, type Signal } from "@preact/signals";
import {
  type AnyTemplate,
  type SavedTemplate,
  type Starter,
  serializeTemplates,
} from "../../toolkit/templates/index.ts";
import { askToKeepStorage } from "../offline/register.ts";
import { patch, tabSignal } from "../ui/tab-signal.ts";
import { toast } from "../ui/toasts.tsx";
import { show, type View } from "../ui/views.ts";
import { saved, withStore } from "./library.ts";

export interface Draft<T extends AnyTemplate> {
  template: T;
  /** The saved template that this started from. */
  opened?: SavedTemplate;
}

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

const textOf = (template: AnyTemplate): string => serializeTemplates([template], 0);

let replacements = 0;

/** Each view makes its editor as the page starts, and so takes the templates of that kind. */
const editors = new Map<AnyTemplate["kind"], Editor<AnyTemplate>>();

/** The template that one view is editing in this tab. */
export class Editor<T extends AnyTemplate> {
  readonly kind: EditorKind<T>;
  readonly template: ReadonlySignal<T> = computed(() => this.#draft.value.template);
  readonly status: ReadonlySignal<DraftStatus> = computed(() => this.#status());
  readonly #draft: Signal<Draft<T>>;
  readonly #text = computed(() => textOf(this.template.value));
  readonly #starterTexts: ReadonlySet<string>;
  readonly #listeners: (() => void)[] = [];

  constructor(storedAs: string, kind: EditorKind<T>) {
    this.kind = kind;
    this.#draft = tabSignal(storedAs, { template: kind.starters[0].template });
    this.#starterTexts = new Set(kind.starters.map(({ template }) => textOf(template)));
    editors.set(kind.blank.kind, this);
  }

  edit(change: Partial<T>): void {
    patch(this.#draft, { template: { ...this.template.value, ...change } });
  }

  /** For dropping what belonged to the template before. */
  onOpen(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Unsaved work that it replaces can be brought back. */
  open(next: Draft<T>): void {
    const previous = this.#draft.value;
    const losesWork =
      this.status.value === "unsaved" && !this.#is(next.template) && !this.#is(this.kind.blank);
    this.#draft.value = next;
    for (const listener of this.#listeners) listener();
    if (!losesWork) return;
    toast({
      topic: `replaced ${++replacements}`,
      message: `“${previous.template.name}” had unsaved changes, and was replaced.`,
      undo: () => this.open(previous),
    });
  }

  /** The starter's sample never replaces a text of the user's. */
  openStarter({ template, sample }: Starter<T>): void {
    this.open({ template });
    const text = this.kind.text();
    if (!text.trim() || this.kind.starters.some((starter) => starter.sample === text)) {
      this.kind.setText(sample);
    }
  }

  save(): void {
    const { template, opened } = this.#draft.value;
    const result = withStore((store) => store.save(template, opened));
    const { name } = result.saved.template;
    this.#draft.value = { template: { ...template, name }, opened: result.saved };
    askToKeepStorage();
    if (result.conflict) {
      const message = `Another tab changed this template, so both are kept. Yours is “${name}”.`;
      toast({ topic: "saved", message });
    } else if (name !== template.name.trim()) {
      toast({ topic: "saved", message: `Saved as “${name}”, because each needs its own name.` });
    }
  }

  followRename(before: SavedTemplate, after: SavedTemplate): void {
    const { template, opened } = this.#draft.value;
    if (opened?.id === before.id && opened.revision === before.revision) {
      this.#draft.value = { template: { ...template, name: after.template.name }, opened: after };
    }
  }

  #is(other: AnyTemplate): boolean {
    return textOf(other) === this.#text.value;
  }

  #status(): DraftStatus {
    const entry = saved.value.find(({ id }) => id === this.#draft.value.opened?.id);
    if (entry && this.#is(entry.template)) return entry.unsaved ? "in-memory" : "saved";
    return this.#starterTexts.has(this.#text.value) ? "starter" : "unsaved";
  }
}

export function editorOf({ kind }: AnyTemplate): Editor<AnyTemplate> {
  const editor = editors.get(kind);
  if (!editor) throw new Error(`No view edits a template of the kind ${kind}.`);
  return editor;
}

export function openInItsView(draft: Draft<AnyTemplate>): void {
  const editor = editorOf(draft.template);
  editor.open(draft);
  show(editor.kind.view);
}
