import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answer, Content } from "../../sdk/index.ts";
import { exampleKey, type TemplateQuestion, taughtAs } from "../../toolkit/templates/index.ts";
import { ExampleForm } from "../examples/example-form.tsx";
import { Button } from "../ui/button.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { verdictOf } from "./answer.tsx";
import { template } from "./draft.ts";
import { route } from "./routing.ts";
import { ask } from "./run.ts";

interface CorrectionProps {
  question: TemplateQuestion;
  /** The text that was answered. */
  state: Content;
  /** Whether the text in the field is no longer `state`. */
  stale: boolean;
  answer?: Answer;
}

/** Keeps the text and its right answer as an example, unless the text or question has changed. */
export function Correction({ question, state, stale, answer }: CorrectionProps): VNode {
  const [wanted, setOpen] = useState(false);
  const key = exampleKey(taughtAs(question));
  const isCurrent =
    !stale && template.value.questions.some((each) => exampleKey(taughtAs(each)) === key);
  const open = wanted && isCurrent;
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();

  function toggle(): void {
    focusNext("select, input", "button");
    setOpen(!open);
  }
  function added(): void {
    toggle();
    if (route.isLocal.value && route.downloadBytes.value === 0) void ask();
  }

  return (
    <div class={open ? "correction open" : "correction"} ref={root}>
      {open ? (
        <ExampleForm
          key={question.type}
          question={question}
          state={state}
          label="The right answer"
          given={answer && verdictOf(question, answer)}
          onAdded={added}
          onCancel={toggle}
        />
      ) : (
        <Button kind="quiet" icon="pencil" disabled={!isCurrent} onClick={toggle}>
          {answer ? "Correct" : "Teach"}
          <span class="visually-hidden"> {question.id}</span>
        </Button>
      )}
    </div>
  );
}
