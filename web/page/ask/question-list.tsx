import type { VNode } from "preact";
import type { TemplateQuestion } from "../../toolkit/templates/index.ts";
import { Button } from "../ui/button.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { toast } from "../ui/toasts.tsx";
import { addQuestion, editTemplate, template } from "./draft.ts";
import { messagesAt, type Problem } from "./problems.ts";
import { QUESTION_TYPES, QuestionCard } from "./question-card.tsx";

function remove(question: TemplateQuestion, index: number): void {
  editTemplate({ questions: template.value.questions.toSpliced(index, 1) });
  toast({
    topic: "removed",
    message: `Removed the question “${question.id}”.`,
    undo: () => editTemplate({ questions: template.value.questions.toSpliced(index, 0, question) }),
  });
}

export function QuestionList({ problems }: { problems: readonly Problem[] }): VNode {
  const { questions } = template.value;
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();
  return (
    <div class="stack" ref={root}>
      {questions.map((question, index) => (
        <QuestionCard
          key={index}
          number={index + 1}
          question={question}
          problemsAt={(part) => messagesAt(problems, `${index}.${part}`)}
          onChange={(changed) => editTemplate({ questions: questions.with(index, changed) })}
          onRemove={() => {
            focusNext(`.question:nth-of-type(${index + 1}) input`, ".add-question button");
            remove(question, index);
          }}
        />
      ))}
      <div class="row add-question">
        {QUESTION_TYPES.map(({ value, label }) => (
          <Button
            key={value}
            icon="plus"
            onClick={() => {
              focusNext(".question:last-of-type .instructions");
              addQuestion(value);
            }}
          >
            Add {label.toLowerCase()}
          </Button>
        ))}
      </div>
    </div>
  );
}
