import "./templates.css";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type AnyTemplate, shareLink } from "../../toolkit/templates/index.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Field, TextField } from "../ui/field.tsx";
import { UndoDialog } from "../ui/undo.tsx";
import { draftProblem } from "./drafts.ts";
import type { Editor } from "./editor.ts";
import { exportTemplates, STORAGE_PROBLEMS } from "./library.ts";
import { LibraryDialog, StorageWarning } from "./library-dialog.tsx";

const STATUS = {
  saved: "Saved",
  "in-memory": "In this tab only",
  starter: "Example",
  unsaved: "Not saved",
};

/** Some chat and mail programs cut links that are longer. */
const LONG_LINK = 8000;

interface Props {
  editor: Editor<AnyTemplate>;
}

interface DialogProps extends Props {
  onClose: () => void;
}

function SaveAsDialog({ editor, onClose }: DialogProps): VNode {
  const [name, setName] = useState(editor.template.value.name);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  function submit(event: Event): void {
    event.preventDefault();
    editor.saveAs(name);
    onClose();
  }
  return (
    <Dialog title="Save as a new template" onClose={onClose}>
      <form class="stack" ref={form} onSubmit={submit}>
        <TextField label="New name" value={name} onInput={setName} />
        <div class="row">
          <Button kind="primary" type="submit">
            Save a copy
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function DraftWarning({ editor }: Props): VNode | null {
  const problem = draftProblem.value;
  if (!problem || editor.status.value !== "unsaved") return null;
  const exportDraft = (): void => exportTemplates([editor.template.value]);
  return (
    <Notice tone="error" actions={<Button onClick={exportDraft}>Export as a file</Button>}>
      {STORAGE_PROBLEMS[problem]}, so your changes will go when this tab closes.
    </Notice>
  );
}

function ShareDialog({ editor, onClose }: DialogProps): VNode | null {
  const { template, kind } = editor;
  const [link, setLink] = useState<string>();
  useEffect(() => {
    shareLink(template.value, location.href).then(setLink);
  }, [template.value]);
  if (!link) return null;
  return (
    <Dialog title={`Share ${kind.these}`} onClose={onClose}>
      <Field
        label="Link"
        hint={`The link itself holds ${kind.these}, and never your text, your examples or a key. No server sees it.`}
      >
        {(control) => <textarea {...control} class="mono" readOnly rows={4} value={link} />}
      </Field>
      {link.length > LONG_LINK && (
        <Notice>This link is long, and some programs will cut it. A file is safer.</Notice>
      )}
      <div class="row spread">
        <CopyButton text={link} label="Copy link" />
        <Button icon="download" onClick={() => exportTemplates([template.value])}>
          Export as a file
        </Button>
      </div>
    </Dialog>
  );
}

export function TemplateBar({ editor }: Props): VNode {
  const [dialog, setDialog] = useState<"library" | "share" | "save-as" | "undo">();
  const close = (): void => setDialog(undefined);
  const { name, description } = editor.template.value;
  return (
    <div class="template-bar">
      <div class="row">
        <h2>{editor.kind.title}</h2>
        <span class="hint grow" role="status">
          {STATUS[editor.status.value]}
        </span>
        <div class="row">
          <Button onClick={() => editor.save()}>Save</Button>
          <Button onClick={() => setDialog("save-as")}>Save as</Button>
        </div>
        <div class="row">
          <Button icon="folder" onClick={() => setDialog("library")}>
            Templates
          </Button>
          <Button icon="link" onClick={() => setDialog("share")}>
            Share
          </Button>
          <IconButton icon="again" label="Undo a change" onClick={() => setDialog("undo")} />
        </div>
      </div>
      <div class="template-title">
        <TextField
          label="Template name"
          hideLabel
          class="bare template-name"
          placeholder={`Name ${editor.kind.these}`}
          value={name}
          onInput={(name) => editor.edit({ name })}
        />
        <TextField
          label="Template description"
          hideLabel
          rows={1}
          class="bare muted small"
          placeholder="What it is for (optional)"
          value={description}
          onInput={(description) => editor.edit({ description })}
        />
      </div>
      <DraftWarning editor={editor} />
      {dialog !== "library" && <StorageWarning />}
      {dialog === "library" && <LibraryDialog editor={editor} onClose={close} />}
      {dialog === "share" && <ShareDialog editor={editor} onClose={close} />}
      {dialog === "save-as" && <SaveAsDialog editor={editor} onClose={close} />}
      {dialog === "undo" && <UndoDialog onClose={close} />}
    </div>
  );
}
