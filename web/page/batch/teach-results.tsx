import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import {
  type Dataset,
  describeTeaching,
  type Expected,
  reportTeaching,
  type TaughtQuestion,
  withHeads,
  wordingOf,
} from "../../toolkit/batch/index.ts";
import { questionEditor } from "../ask/draft.ts";
import { addExamples } from "../examples/examples.ts";
import { exportTemplates } from "../templates/library.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { messageOf, plural } from "../ui/format.ts";
import { GradeDetails, GradingChooser, Headline, PAGE_GRADING } from "./grades.tsx";
import type { BatchViewProps } from "./props.ts";

interface TeachResultsProps extends BatchViewProps {
  dataset: Dataset;
  expected: Expected;
  taught: readonly TaughtQuestion[];
  /** The only one that the heads fit. Undefined when they fit all. */
  model: string | undefined;
}

export function TeachResults({
  dataset,
  expected,
  taught,
  model,
  template,
}: TeachResultsProps): VNode {
  const [grading, setGrading] = useState(PAGE_GRADING);
  const [notice, setNotice] = useState<{ tone: "info" | "error"; text: string }>();
  const reports = useMemo(
    () => taught.map((result) => reportTeaching(dataset, expected, result, grading)),
    [dataset, expected, taught, grading],
  );

  const needsModel = model && taught.some(({ spellingOnly }) => !spellingOnly);

  function use(): void {
    if (wordingOf(template) === wordingOf(dataset.template))
      questionEditor.edit(withHeads(template, taught));
    else questionEditor.open({ template: withHeads(dataset.template, taught) });
    setNotice({ tone: "info", text: "The editor's questions have the heads. Save them there." });
  }

  function keep(): void {
    const kept: string[] = [];
    const summary = (): string => (kept.length > 0 ? `Kept ${kept.join(" and ")}. ` : "");
    try {
      for (const { question, examples } of taught) {
        addExamples(question, examples);
        kept.push(`${plural(examples.length, "example")} for ${question.id}`);
      }
      setNotice({ tone: "info", text: `${summary()}They stay in this browser.` });
    } catch (error) {
      setNotice({ tone: "error", text: summary() + messageOf(error) });
    }
  }

  return (
    <>
      <GradingChooser grading={grading} onChange={setGrading} />
      <div class="batch-sides">
        {reports.map((report) => (
          <div key={report.question} class="stack">
            <h3>{report.question}</h3>
            <Headline grades={report} accuracyName="Cross-validated accuracy" />
            <p class="hint">{describeTeaching(report)}</p>
            {report.notes.length > 0 && <Notice>{report.notes.join(" ")}</Notice>}
            <GradeDetails
              dataset={dataset}
              grades={report}
              grading={grading}
              subject={`${report.question}, cross-validated`}
            />
          </div>
        ))}
      </div>
      <div class="row">
        <Button kind="primary" onClick={use}>
          Use in the editor
        </Button>
        <Button
          icon="download"
          onClick={() => exportTemplates([withHeads(dataset.template, taught)])}
        >
          Export the template
        </Button>
        <Button kind="quiet" onClick={keep}>
          Keep the rows as examples
        </Button>
      </div>
      {notice && <Notice tone={notice.tone}>{notice.text}</Notice>}
      <p class="hint">
        A head fits only its own question{needsModel && `, on ${model}`}. Examples keep the rows'
        text, and so also suit another model or changed options.
      </p>
    </>
  );
}
