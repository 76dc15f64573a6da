import type { AnyTemplate } from "../../toolkit/templates/index.ts";
import { questionEditor } from "../ask/draft.ts";
import { schemaEditor } from "../extract/extraction.ts";
import { toolEditor } from "../tools/draft.ts";
import { show } from "../ui/views.ts";
import type { Draft, Editor } from "./editor.ts";

const EDITORS = { evaluate: questionEditor, call: toolEditor, extract: schemaEditor };

export function editorOf({ kind }: AnyTemplate): Editor<AnyTemplate> {
  return EDITORS[kind];
}

export function openInItsView(draft: Draft<AnyTemplate>): void {
  const editor = editorOf(draft.template);
  editor.open(draft);
  show(editor.kind.view);
}
