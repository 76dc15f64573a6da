import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { EvaluateRequest } from "../../sdk/index.ts";
import { quoteAll } from "../../toolkit/input-error.ts";
import type { TemplateQuestion } from "../../toolkit/templates/index.ts";
import { CodeDialog } from "../code/code-dialog.tsx";
import type { Snippet } from "../code/snippet.ts";
import { LoadProgress } from "../engine/load-progress.tsx";
import { isAbort } from "../engine/loader.ts";
import { client, loader } from "../engine/session.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { SelectField } from "../ui/field.tsx";
import { formatBytes } from "../ui/format.ts";
import { taughtTemplate, template } from "./draft.ts";
import { makeHead } from "./heads.ts";
import { explain } from "./problems.ts";
import { requestText } from "./request.ts";
import { route } from "./routing.ts";
import { answered, fitToModels, outOfDate, withQuestions } from "./run.ts";

const TEACHING = [
  { value: "heads", label: "Include what they taught, and none of their text" },
  { value: "examples", label: "Include the examples themselves" },
] as const;
type Teaching = (typeof TEACHING)[number]["value"];

const localNames = (): string[] =>
  route.backends.value.filter(({ remote }) => !remote).map(({ name }) => name);

/** A relay is never sent examples, so they count only where a model on this device may answer. */
function taughtQuestions(): TemplateQuestion[] {
  const { questions } = taughtTemplate.value;
  return localNames().length > 0 ? questions.filter(({ examples }) => examples) : [];
}

/** Whether it takes a model to tell which questions are asked, or with which heads. */
function needsModels(teaching: Teaching): boolean {
  const hasHeads = taughtQuestions().some(({ head }) => head || teaching === "heads");
  return hasHeads || route.second.value !== undefined;
}

async function firstEligible(request: EvaluateRequest): Promise<string | undefined> {
  const { backends } = await client.preflight(request);
  const eligible = backends.filter((each) => each.eligible).map(({ backend }) => backend);
  return route.backends.value.find(({ name }) => eligible.includes(name))?.name;
}

/** The request behind the answers on screen or, if they are out of date, what Ask would send. */
async function makeSnippet(
  given: EvaluateRequest,
  teaching: Teaching,
  signal: AbortSignal,
): Promise<Snippet> {
  const last = outOfDate.value ? undefined : answered.value;
  const local = localNames();
  let sent = last?.sent ?? taughtTemplate.value;
  await client.preflight(withQuestions(given, sent), { signal });
  if (needsModels(teaching)) {
    if (last) await route.prepare(signal);
    else ({ sent } = await fitToModels(given, sent, signal));
  }
  const answerer =
    last?.response.provenance.backend ?? (await firstEligible(withQuestions(given, sent)));

  async function inCode(question: TemplateQuestion): Promise<TemplateQuestion> {
    if (local.length === 0) return { ...question, examples: undefined };
    if (!question.examples || teaching === "examples") return question;
    // A head fits one model, so it is made for the one that reads this text.
    const reader = local.find((name) => name === answerer);
    const { head } = await makeHead(question, signal, reader);
    return { ...question, head, examples: undefined };
  }
  const questions = await Promise.all(sent.questions.map(inCode));
  return {
    task: "evaluate",
    request: withQuestions(given, { ...sent, questions }),
    takes: "answers",
    use: "console.log(JSON.stringify(answers, null, 2));",
    answerer,
  };
}

interface AskCodeDialogProps {
  request: EvaluateRequest;
  onClose: () => void;
}

/** Examples are the user's own texts, so the code holds them only when asked to. */
export function AskCodeDialog({ request, onClose }: AskCodeDialogProps): VNode {
  const [teaching, setTeaching] = useState<Teaching>("heads");
  const [mayDownload, setMayDownload] = useState(false);
  const [latest, setLatest] = useState<{ key: string; snippet?: Snippet; problem?: string }>();
  const key = teaching + requestText.value;
  const made = latest?.key === key ? latest : undefined;
  const bytes = needsModels(teaching) && !mayDownload ? route.downloadBytes.value : 0;
  useEffect(() => {
    if (bytes > 0 || made) return undefined;
    const stop = new AbortController();
    makeSnippet(request, teaching, stop.signal).then(
      (snippet) => {
        if (stop.signal.aborted) return;
        setLatest({ key, snippet });
        setMayDownload(false);
      },
      (error) => {
        if (stop.signal.aborted) return;
        if (isAbort(error)) setMayDownload(false);
        else setLatest({ key, problem: explain(error, template.value) });
      },
    );
    return () => stop.abort();
  }, [key, bytes]);

  const inCode = (made?.snippet?.request as EvaluateRequest | undefined) ?? request;
  const leftOut = Object.keys(request.questions).filter(
    (id) => !Object.hasOwn(inCode.questions, id),
  );
  return (
    <CodeDialog snippet={made?.snippet} route={route} stale={outOfDate.value} onClose={onClose}>
      {taughtQuestions().length > 0 && (
        <SelectField
          label="Your examples"
          value={teaching}
          options={TEACHING}
          onChange={setTeaching}
        />
      )}
      {bytes > 0 && !made && (
        <Notice
          actions={
            <Button icon="download" onClick={() => setMayDownload(true)}>
              Download {formatBytes(bytes)}
            </Button>
          }
        >
          The model is needed to write code that answers as this page does.
        </Notice>
      )}
      <LoadProgress loader={loader} />
      {bytes === 0 && !made && <Notice>Writing the code…</Notice>}
      {made?.problem && <Notice tone="error">{made.problem}</Notice>}
      {leftOut.length > 0 && (
        <p class="hint">
          Like this page, the code leaves out {quoteAll(leftOut)}: {made?.snippet?.answerer} would
          be guessing.
        </p>
      )}
    </CodeDialog>
  );
}
