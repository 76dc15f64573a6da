import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { relays } from "../engine/relays.ts";
import type { Route } from "../engine/route.ts";
import { siteModels } from "../engine/site-models.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/feedback.tsx";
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

type Language = keyof typeof HINTS;

function backendsNamed(names: readonly string[]): SnippetBackend[] {
  const all = [
    ...(siteModels.value ?? []).map(({ name, url }) => ({ name, model: url })),
    ...relays.value.map(({ options }) => options),
  ];
  return names.flatMap((name) => all.filter((backend) => backend.name === name));
}

interface CodeProps {
  snippet: Snippet;
  route: Route;
  language: Language;
  setLanguage: (language: Language) => void;
}

function Code({ snippet, route, language, setLanguage }: CodeProps): VNode {
  const { answerer } = snippet;
  const backends = backendsNamed(route.backends.value.map(({ name }) => name));
  // The command is given one model, so of several it gets the one that answers.
  const model = soleModel(answerer ? backendsNamed([answerer]) : backends);
  const command = model && language === "command" ? commandSnippet(snippet, model) : undefined;
  const code = command ?? javascriptSnippet(snippet, backends);
  const alone = backends.length > 1 ? ` It asks only ${answerer}, which answers this text.` : "";
  return (
    <>
      {model && (
        <Segmented label="Language" value={language} options={LANGUAGES} onChange={setLanguage} />
      )}
      <Field label="Code" hideLabel hint={command ? HINTS.command + alone : HINTS.javascript}>
        {(control) => <textarea {...control} class="code" readOnly rows={20} value={code} />}
      </Field>
      <CopyButton text={code} label="Copy" />
    </>
  );
}

interface CodeDialogProps {
  /** Absent while it is being made. */
  snippet?: Snippet;
  route: Route;
  /** Whether the request has changed since the result on screen. */
  stale?: boolean;
  /** Choices about what the code holds. */
  children?: ComponentChildren;
  onClose: () => void;
}

export function CodeDialog({ snippet, route, stale, children, onClose }: CodeDialogProps): VNode {
  const [language, setLanguage] = useState<Language>("javascript");
  return (
    <Dialog title="Copy as code" onClose={onClose}>
      {stale && (
        <Notice>
          The answers on screen are out of date. This code has your changes since, so its answers
          may differ.
        </Notice>
      )}
      {children}
      {snippet && (
        <Code snippet={snippet} route={route} language={language} setLanguage={setLanguage} />
      )}
    </Dialog>
  );
}
