import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  type AnyTemplate,
  entryText,
  type ImportResult,
  type KeptDraft,
  MAX_DRAFTS,
  MAX_TEMPLATE_FILE_LENGTH,
  type SavedTemplate,
} from "../../toolkit/templates/index.ts";
import { askToKeepStorage } from "../offline/register.ts";
import { Button, FileButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/feedback.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { formatBytes, messageOf, plural } from "../ui/format.ts";
import { offerUndo, type Undoable } from "../ui/undo.tsx";
import { drafts, withDrafts } from "./drafts.ts";
import type { Editor } from "./editor.ts";
import { editorOf, openInItsView } from "./editor.ts";
import { DraftEntry, OpenButton, SavedEntry, UNREADABLE_NAMES, UnreadableRow } from "./entries.tsx";
import { exportAll, STORAGE_PROBLEMS, saved, unreadable, unstored, withStore } from "./library.ts";

/** Every deletion in this tab can be undone, even after the dialog has been closed. */
const deletions = signal<readonly Undoable[]>([]);

export function StorageWarning(): VNode | null {
  const problem = unstored.value[0]?.unsaved;
  if (!problem) return null;
  return (
    <Notice tone="error" actions={<Button onClick={exportAll}>Export to keep</Button>}>
      {STORAGE_PROBLEMS[problem]}, so {plural(unstored.value.length, "template")} will go when this
      tab closes.
    </Notice>
  );
}

function describeImport({ added, present }: ImportResult): string {
  const names = added.map(({ template }) => `“${template.name}”`);
  const what = names.length > 5 ? plural(names.length, "template") : names.join(", ");
  const skipped =
    present.length > 0 ? ` You already had ${plural(present.length, "template")}.` : "";
  return `${what ? `Imported ${what}.` : "Nothing new."}${skipped} Nothing was replaced.`;
}

async function importFile(file: File): Promise<string> {
  if (file.size > MAX_TEMPLATE_FILE_LENGTH) {
    throw new Error(`A template file can be ${formatBytes(MAX_TEMPLATE_FILE_LENGTH)} at most.`);
  }
  const text = await file.text();
  const result = withStore((store) => store.import(text));
  askToKeepStorage();
  return describeImport(result);
}

function isOpen({ draft: { template } }: KeptDraft): boolean {
  return entryText(editorOf(template).template.value) === entryText(template);
}

function rename(entry: SavedTemplate, name: string): void {
  const renamed = withStore((store) => store.rename(entry.id, name));
  editorOf(entry.template).followRename(entry, renamed);
}

interface LibraryProps {
  /** Whose starters are offered. Saved templates of every kind are listed. */
  editor: Editor<AnyTemplate>;
  onClose: () => void;
}

export function LibraryDialog({ editor, onClose }: LibraryProps): VNode {
  const [report, setReport] = useState<{ tone: "info" | "error"; message: string }>();
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();
  const isEmpty = saved.value.length + unreadable.value.length === 0;
  const otherDrafts = drafts.value.filter((entry) => !isOpen(entry));

  async function attempt(action: () => unknown): Promise<void> {
    try {
      const message = await action();
      setReport(typeof message === "string" ? { tone: "info", message } : undefined);
    } catch (error) {
      setReport({ tone: "error", message: messageOf(error) });
    }
  }
  function announce(name: string, undo: () => void): void {
    focusNext(".deletions .notice:last-child button");
    const deletion = offerUndo(`${name} was deleted.`, () => {
      withStore(undo);
      deletions.value = deletions.value.filter((other) => other !== deletion);
    });
    deletions.value = [...deletions.value, deletion];
  }
  function remove(id: string, name: string): void {
    announce(
      name,
      withStore((store) => store.remove(id)),
    );
  }
  function removeDraft({ draft }: KeptDraft): void {
    withDrafts((store) => store.remove(draft.template));
    const undo = (): void => withDrafts((store) => store.keep(draft, false));
    announce(`The draft of “${draft.template.name}”`, undo);
  }
  function undo(deletion: Undoable): void {
    focusNext(".entries button");
    deletion.undo();
  }
  function closing(action: () => void): () => void {
    return () => {
      action();
      onClose();
    };
  }

  return (
    <Dialog title="Templates" onClose={onClose}>
      <div class="stack tight" ref={root}>
        <div class="row">
          <h3 class="grow">Yours</h3>
          <Button icon="plus" onClick={closing(() => editor.open({ template: editor.kind.blank }))}>
            New
          </Button>
          <FileButton accept=".json" onFile={(file) => attempt(() => importFile(file))}>
            Import
          </FileButton>
          <Button icon="download" disabled={saved.value.length === 0} onClick={exportAll}>
            Export all
          </Button>
        </div>
        {report && <Notice tone={report.tone}>{report.message}</Notice>}
        <StorageWarning />
        {isEmpty ? (
          <p class="hint">
            What you save is listed here. A template holds questions, tools or a schema, never a
            text, an example or a key, and stays in this browser.
          </p>
        ) : (
          <ul class="entries plain-list" aria-label="Your templates">
            {saved.value.map((entry) => (
              <SavedEntry
                key={entry.id}
                entry={entry}
                onOpen={closing(() => openInItsView({ template: entry.template, opened: entry }))}
                onRename={(name) => attempt(() => rename(entry, name))}
                onDuplicate={() => attempt(() => withStore((store) => store.duplicate(entry.id)))}
                onDelete={() => remove(entry.id, `“${entry.template.name}”`)}
              />
            ))}
            {unreadable.value.map((entry) => (
              <UnreadableRow
                key={entry.id}
                entry={entry}
                onDelete={() => remove(entry.id, UNREADABLE_NAMES[entry.reason])}
              />
            ))}
          </ul>
        )}
        {otherDrafts.length > 0 && (
          <>
            <h3>Unsaved drafts</h3>
            <p class="hint">Up to {MAX_DRAFTS} recent ones are kept. Save those that matter.</p>
            <ul class="entries plain-list" aria-label="Unsaved drafts">
              {otherDrafts.map((entry) => (
                <DraftEntry
                  key={entry.id}
                  entry={entry}
                  onOpen={closing(() => openInItsView(entry.draft))}
                  onDelete={() => removeDraft(entry)}
                />
              ))}
            </ul>
          </>
        )}
        <div class="stack tight deletions">
          {deletions.value.map((deletion, index) => (
            <Notice key={index} actions={<Button onClick={() => undo(deletion)}>Undo</Button>}>
              {deletion.message}
            </Notice>
          ))}
        </div>
        <h3>Starters</h3>
        <ul class="starters plain-list">
          {editor.kind.starters.map((starter) => (
            <li key={starter.key}>
              <OpenButton
                template={starter.template}
                onOpen={closing(() => editor.openStarter(starter))}
              />
            </li>
          ))}
        </ul>
      </div>
    </Dialog>
  );
}
