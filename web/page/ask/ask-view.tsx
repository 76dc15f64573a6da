import "./editor.css";
import "./answers.css";
import type { VNode } from "preact";
import { RunControls } from "../engine/run-controls.tsx";
import { ExamplesWarning } from "../examples/examples-dialog.tsx";
import { TemplateBar } from "../templates/template-bar.tsx";
import { Problems } from "../ui/field.tsx";
import { useSubmitKey } from "../ui/shortcut.ts";
import { useStickyColumn } from "../ui/sticky-column.ts";
import { view } from "../ui/views.ts";
import { Answers } from "./answers.tsx";
import { questionEditor } from "./draft.ts";
import { LiveSwitch } from "./live-switch.tsx";
import { OtherLanguages } from "./other-languages.tsx";
import { usePreflight } from "./preflight.ts";
import { messagesAt } from "./problems.ts";
import { QuestionList } from "./question-list.tsx";
import { route } from "./routing.ts";
import { ask, runner } from "./run.ts";
import { StateField } from "./state-field.tsx";

export function AskView(): VNode {
  const active = view.value === "ask";
  const preflight = usePreflight();
  const column = useStickyColumn();
  useSubmitKey(active, ask);
  return (
    <div class="workbench">
      <div class="stack sticky-column" ref={column}>
        <section class="card stack" aria-label="Request">
          <StateField preflight={preflight} />
          <Problems problems={messagesAt(preflight.problems, "request")} />
          <OtherLanguages unreadable={preflight.verdict?.reason === "unreadable"} />
          <RunControls route={route} runner={runner} onRun={ask} active={active}>
            <LiveSwitch />
          </RunControls>
        </section>
        <Answers />
      </div>
      <section class="stack" aria-label="Questions">
        <TemplateBar editor={questionEditor} />
        <ExamplesWarning />
        <QuestionList problems={preflight.problems} />
      </section>
    </div>
  );
}
