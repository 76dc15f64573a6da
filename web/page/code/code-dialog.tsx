import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { relays } from "../engine/relays.ts";
import type { Route } from "../engine/route.ts";
import { siteModels } from "../engine/site-models.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Segmented } from "../ui/field.tsx";
import {
  commandSnippet,
  javascriptSnippet,
  type Snippet,
  type SnippetBackend,
  soleModel,
} from "./snippet.ts";

const LANGUAGES = [
  { value: "javascript", label: "JavaScript" },
  { value: "command", label: "Command" },
] as const;

const HINTS = {
  javascript: "Save it as ask.mjs where Offhand is installed and run node ask.mjs, or bundle it.",
  command: "Paste it into a shell, in the project where Offhand is installed.",
};

function routedBackends(route: Route): SnippetBackend[] {
  const all = [
    ...(siteModels.value ?? []).map(({ name, url }) => ({ name, model: url })),
    ...relays.value.map(({ options }) => options),
  ];
  return route.backends.value.flatMap(({ name }) => all.filter((backend) => backend.name === name));
}

interface CodeDialogProps {
  snippet: Snippet;
  route: Route;
  /** Choices about what the code holds. */
  children?: ComponentChildren;
  onClose: () => void;
}

export function CodeDialog({ snippet, route, children, onClose }: CodeDialogProps): VNode {
  const [language, setLanguage] = useState<keyof typeof HINTS>("javascript");
  const backends = routedBackends(route);
  const model = soleModel(backends);
  const code =
    model && language === "command"
      ? commandSnippet(snippet, model)
      : javascriptSnippet(snippet, backends);
  return (
    <Dialog title="Copy as code" onClose={onClose}>
      {model && (
        <Segmented label="Language" value={language} options={LANGUAGES} onChange={setLanguage} />
      )}
      {children}
      <Field label="Code" hideLabel hint={HINTS[language]}>
        {(control) => <textarea {...control} class="code" readOnly rows={20} value={code} />}
      </Field>
      <CopyButton text={code} label="Copy" />
    </Dialog>
  );
}
