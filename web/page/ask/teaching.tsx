// What a question has been taught: its examples, and the head that they add to.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Content, Head } from "../../sdk/index.ts";
import { quoteAll } from "../../toolkit/input-error.ts";
import { answerLabels, type TemplateQuestion, toExamples } from "../../toolkit/templates/index.ts";
import { isAbort } from "../engine/loader.ts";
import { prepare } from "../engine/session.ts";
import { exampleSets, examplesOf } from "../examples/examples.ts";
import { ExamplesDialog } from "../examples/examples-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/feedback.tsx";
import { Problems } from "../ui/field.tsx";
import { formatBytes, messageOf, plural } from "../ui/format.ts";
import type { CriteriaProps } from "./criteria.tsx";
import { questionEditor, withHead } from "./draft.ts";
import { describeUnread, type MadeHead, makeHead, teachingBackend } from "./heads.ts";
import { text } from "./request.ts";

function removeHead({ id, head }: TemplateQuestion): void {
  const draft = questionEditor.bind();
  draft.edit(withHead(id, undefined));
  draft.offerUndo(`Removed the head of “${id}”.`, withHead(id, head));
}

async function putHead(
  question: TemplateQuestion,
  backend: string,
  signal: AbortSignal,
): Promise<MadeHead> {
  const { id, head: old } = question;
  const draft = questionEditor.bind();
  await prepare("evaluate", [backend], signal);
  const made = await makeHead(question, signal, backend);
  signal.throwIfAborted();
  draft.edit(withHead(id, made.head));
  const message = made.isWhole
    ? `Added the examples to the head of “${id}”.`
    : `The head of “${id}” was for another wording or model, so the new one knows only your examples.`;
  if (old) draft.offerUndo(message, withHead(id, old));
  return made;
}

function UnreadExamples({ texts }: { texts: readonly Content[] }): VNode | null {
  if (texts.length === 0) return null;
  return (
    <details class="answer-note">
      <summary>{describeUnread(texts.length)}</summary>
      {texts.map((text, index) => (
        <blockquote key={index}>
          {typeof text === "string" ? text : JSON.stringify(text)}
        </blockquote>
      ))}
    </details>
  );
}

function HeadMaker({ question }: { question: TemplateQuestion }): VNode {
  const [making, setMaking] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [made, setMade] = useState<MadeHead>();
  const model = teachingBackend();
  useEffect(() => {
    if (!making || !model) return undefined;
    const stop = new AbortController();
    setProblem(undefined);
    setMade(undefined);
    putHead(question, model.name, stop.signal)
      .then(setMade)
      .catch((error) => isAbort(error) || setProblem(messageOf(error)))
      .finally(() => setMaking(false));
    return () => stop.abort();
  }, [making]);

  const usable = toExamples(question, examplesOf(question)).length;
  const action = question.head ? "Make the head again" : "Make a head";
  const download = model?.downloadBytes ? ` (${formatBytes(model.downloadBytes)} download)` : "";
  return (
    <section class="stack tight" aria-label="Head">
      <h3>Head</h3>
      <p class="hint">
        A head is what the model learnt from the examples, without their text. It is kept in the
        template, so it goes into files, links and code, and examples add to it. It fits only this
        wording and the model that made it.
        {question.head &&
          " Making it again keeps what it has learnt. To start afresh, remove it first."}
      </p>
      <div class="row">
        <Button disabled={!model || usable === 0} onClick={() => setMaking(!making)}>
          {making ? "Stop" : action + download}
        </Button>
        <span class="hint" role="status">
          {making && `Learning from ${plural(usable, "example")}…`}
          {!making && question.head && `The template has a head of ${sizeOf(question.head)}.`}
        </span>
      </div>
      {made && question.head && <UnreadExamples texts={made.unread} />}
      <Problems problems={problem ? [problem] : []} />
    </section>
  );
}

function sizeOf(head: Head): string {
  return formatBytes(JSON.stringify(head).length);
}

/** Says when stored examples are not being used, since nothing else would show it. */
function noteOnExamples(question: TemplateQuestion): string | undefined {
  const own = examplesOf(question);
  const unfit = own.length - toExamples(question, own).length;
  if (unfit > 0) return `${unfit} not used: the answer is no longer offered`;
  if (question.type === "tags" && own.length > 0) {
    // A tag that is added later is in none of them, whatever their texts say.
    const used = new Set(own.flatMap(({ label }) => label));
    const unused = answerLabels(question).filter((tag) => tag.trim() && !used.has(tag));
    if (unused.length > 0) return `Each counts against ${quoteAll(unused)}, which none has`;
  }
  const reworded = exampleSets.value.some(
    ({ question: { id, type }, examples }) =>
      id === question.id && type === question.type && toExamples(question, examples).length > 0,
  );
  return own.length === 0 && reworded
    ? "Another wording or list of options has some that you can copy"
    : undefined;
}

export function Teaching({ question, problemsAt }: CriteriaProps<TemplateQuestion>): VNode {
  const [open, setOpen] = useState(false);
  const count = examplesOf(question).length;
  return (
    <div class="teaching">
      <div class="row">
        <Button kind="quiet" icon="list" onClick={() => setOpen(true)}>
          {count > 0 ? plural(count, "example") : "Examples"}
        </Button>
        <span class="hint grow">{noteOnExamples(question)}</span>
        {question.head && (
          <>
            <Badge tone="local">head, {sizeOf(question.head)}</Badge>
            <Button kind="quiet" onClick={() => removeHead(question)}>
              Remove head
            </Button>
          </>
        )}
      </div>
      <Problems problems={problemsAt("teaching")} />
      {open && (
        <ExamplesDialog
          question={question}
          state={text.value.content}
          onClose={() => setOpen(false)}
        >
          <HeadMaker question={question} />
        </ExamplesDialog>
      )}
    </div>
  );
}
