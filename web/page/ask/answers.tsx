import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { answerLabels, type TemplateQuestion } from "../../toolkit/templates/index.ts";
import { Provenance } from "../engine/outcome.tsx";
import { Button } from "../ui/button.tsx";
import { AnswerBlock } from "./answer.tsx";
import { AskCodeDialog } from "./code-dialog.tsx";
import { Correction } from "./correction.tsx";
import { state, template } from "./draft.ts";
import { request } from "./request.ts";
import { type Answered, answered, outOfDate, runner } from "./run.ts";

/** An open form closes when any of these changes, so it labels only what it was opened on. */
function correctionKey(question: TemplateQuestion, { template, state }: Answered): string {
  const { id, type, instructions } = question;
  return JSON.stringify([template.name, id, type, instructions, answerLabels(question), state]);
}

function status(stale: boolean): string {
  if (runner.busy.value) return "Asking…";
  if (!answered.value) return "Not asked yet";
  return stale ? "Out of date" : "Up to date";
}

export function Answers(): VNode {
  const [showsCode, setShowsCode] = useState(false);
  const last = answered.value;
  const stale = outOfDate.value;
  const reading = state.value;
  const textChanged =
    reading.problem !== undefined || JSON.stringify(reading.value) !== JSON.stringify(last?.state);
  const failed = runner.failure.value;
  const { questions } = last?.template ?? template.value;
  const answers = new Map(Object.entries(last?.response.answers ?? {}));
  const tone = last?.response.provenance.remote ? "leaves-device" : "";
  return (
    <section class={`card answers ${stale ? "stale" : tone}`} aria-label="Answers">
      <div class="row">
        <h2>Answers</h2>
        <span class="hint grow" role="status">
          {failed ? "No answer" : status(stale)}
        </span>
        <Button
          kind="quiet"
          icon="code"
          disabled={!request.value}
          onClick={() => setShowsCode(true)}
        >
          Copy as code
        </Button>
      </div>
      {questions.map((question, index) => (
        <AnswerBlock key={index} question={question} answer={answers.get(question.id)}>
          {last && !answers.has(question.id) && (
            <p class="hint answer-note">
              Not asked: {last.response.provenance.backend} would be guessing. It needs examples of
              more than one answer.
            </p>
          )}
          {last && (
            <Correction
              key={correctionKey(question, last)}
              question={question}
              state={last.state}
              stale={textChanged}
              answer={answers.get(question.id)}
            />
          )}
        </AnswerBlock>
      ))}
      {last && <Provenance response={last.response} />}
      {showsCode && request.value && (
        <AskCodeDialog request={request.value} onClose={() => setShowsCode(false)} />
      )}
    </section>
  );
}
