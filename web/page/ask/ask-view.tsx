import "./editor.css";
import "./answers.css";
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Failure, MARKED_IN_RED } from "../engine/outcome.tsx";
import { RunControls } from "../engine/run-controls.tsx";
import { ExamplesWarning } from "../examples/examples-dialog.tsx";
import { TemplateBar } from "../templates/template-bar.tsx";
import { Problems, Refusals, revealProblem } from "../ui/field.tsx";
import { useSubmitKey } from "../ui/shortcut.ts";
import { useStickyColumn } from "../ui/sticky-column.ts";
import { view } from "../ui/views.ts";
import { Answers } from "./answers.tsx";
import { questionEditor, template } from "./draft.ts";
import { LiveSwitch } from "./live-switch.tsx";
import { OtherLanguages } from "./other-languages.tsx";
import { usePreflight } from "./preflight.ts";
import { explain, messagesAt, withPlace } from "./problems.ts";
import { QuestionList } from "./question-list.tsx";
import { request } from "./request.ts";
import { route } from "./routing.ts";
import { ask, refusal, runner } from "./run.ts";
import { StateField } from "./state-field.tsx";

const refusals = signal(0);
/** Each template gets fields of its own, which know nothing of the last one's blanks. */
const openings = signal(0);

questionEditor.onOpen(() => openings.value++);

async function submit(): Promise<void> {
  await ask();
  if (refusal.value.length > 0) refusals.value++;
}

function WhyNot(): VNode | null {
  const failed = runner.failure.value;
  if (!failed) return null;
  const [first] = refusal.value;
  const message = first
    ? `${withPlace(first, template.value)} ${refusal.value.length > 1 ? MARKED_IN_RED : ""}`
    : explain(failed.error, template.value);
  return <Failure error={failed.error} message={message} />;
}

export function AskView(): VNode {
  const active = view.value === "ask";
  const preflight = usePreflight();
  // The SDK's refusal lists all problems, and preflight's may be from before the last keystroke.
  const isJudged = request.value !== undefined && refusal.value.length > 0;
  const problems = [...refusal.value, ...(isJudged ? [] : preflight.problems)];
  const column = useStickyColumn();
  const root = useRef<HTMLDivElement>(null);
  useSubmitKey(active, submit);
  useEffect(() => {
    if (refusals.value > 0) revealProblem(root.current as HTMLDivElement);
  }, [refusals.value]);
  return (
    <div class="workbench" ref={root}>
      <div class="stack sticky-column" ref={column}>
        <section class="card stack" aria-label="Request">
          <StateField problems={messagesAt(problems, "state")} verdict={preflight.verdict} />
          <Problems problems={messagesAt(problems, "request")} />
          <OtherLanguages unreadable={preflight.verdict?.reason === "unreadable"} />
          <RunControls route={route} runner={runner} onRun={submit} active={active}>
            <LiveSwitch valid={preflight.valid} />
          </RunControls>
          <WhyNot />
        </section>
        <Answers />
      </div>
      <section class="stack" aria-label="Questions">
        <TemplateBar editor={questionEditor} />
        <ExamplesWarning />
        <Refusals.Provider key={openings.value} value={refusals.value}>
          <QuestionList problems={problems} />
        </Refusals.Provider>
      </section>
    </div>
  );
}
