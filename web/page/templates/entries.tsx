import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type {
  AnyTemplate,
  KeptDraft,
  SavedTemplate,
  UnreadableEntry,
} from "../../toolkit/templates/index.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Badge } from "../ui/feedback.tsx";
import { TextField } from "../ui/field.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { formatMoment, plural } from "../ui/format.ts";
import { saveFile } from "../ui/save-file.ts";
import { exportTemplates } from "./library.ts";

const KINDS = { evaluate: "Questions", call: "Tools", extract: "Schema" };

export function OpenButton(props: { template: AnyTemplate; onOpen: () => void }): VNode {
  const { template } = props;
  const size = template.kind === "evaluate" && plural(template.questions.length, "question");
  return (
    <button type="button" class="open-template" onClick={props.onOpen}>
      <strong>{template.name}</strong>
      <span class="hint">{template.description || size}</span>
    </button>
  );
}

interface SavedEntryProps {
  entry: SavedTemplate;
  onOpen: () => void;
  onRename: (name: string) => void;
  onDuplicate: () => void;
  onDelete: () => void;
}

export function SavedEntry(props: SavedEntryProps): VNode {
  const { template, unsaved } = props.entry;
  const { name } = template;
  const [newName, setNewName] = useState<string>();
  const [root, focusNext] = useFocusAfterRender<HTMLLIElement>();

  function rename(to: string | undefined): void {
    focusNext("input", "button");
    setNewName(to);
  }
  function submit(event: Event): void {
    event.preventDefault();
    props.onRename(newName ?? name);
    rename(undefined);
  }

  return (
    <li ref={root}>
      {newName === undefined ? (
        <div class="entry">
          <OpenButton template={template} onOpen={props.onOpen} />
          <Badge>{KINDS[template.kind]}</Badge>
          {unsaved && <Badge tone="error">in this tab only</Badge>}
          <IconButton icon="pencil" label={`Rename ${name}`} onClick={() => rename(name)} />
          <IconButton icon="copy" label={`Duplicate ${name}`} onClick={props.onDuplicate} />
          <IconButton
            icon="download"
            label={`Export ${name}`}
            onClick={() => exportTemplates([template])}
          />
          <IconButton icon="trash" label={`Delete ${name}`} onClick={props.onDelete} />
        </div>
      ) : (
        <form class="entry" onSubmit={submit}>
          <TextField label="New name" hideLabel value={newName} onInput={setNewName} />
          <Button type="submit">Rename</Button>
          <Button kind="quiet" onClick={() => rename(undefined)}>
            Cancel
          </Button>
        </form>
      )}
    </li>
  );
}

interface DraftEntryProps {
  entry: KeptDraft;
  onOpen: () => void;
  onDelete: () => void;
}

export function DraftEntry({ entry, onOpen, onDelete }: DraftEntryProps): VNode {
  const { template } = entry.draft;
  return (
    <li class="entry">
      <button type="button" class="open-template" onClick={onOpen}>
        <strong>Draft of {template.name}</strong>
        <span class="hint">{formatMoment(new Date(entry.changed))}</span>
      </button>
      <Badge>{KINDS[template.kind]}</Badge>
      {entry.unsaved && <Badge tone="error">in this tab only</Badge>}
      <IconButton icon="trash" label={`Delete the draft of ${template.name}`} onClick={onDelete} />
    </li>
  );
}

export const UNREADABLE_NAMES = {
  damaged: "A damaged template",
  newer: "A template from a newer version",
};

export function UnreadableRow(props: { entry: UnreadableEntry; onDelete: () => void }): VNode {
  const { reason, message, revision } = props.entry;
  return (
    <li class="entry">
      <div>
        <strong>{UNREADABLE_NAMES[reason]}</strong>
        <p class="hint">It is kept as it is. {message}</p>
      </div>
      <IconButton
        icon="download"
        label="Download the unreadable template"
        onClick={() => saveFile("Unreadable template.json", revision, "application/json")}
      />
      <IconButton icon="trash" label="Delete the unreadable template" onClick={props.onDelete} />
    </li>
  );
}
