import type { VNode } from "preact";
import { useEffect, useId, useMemo, useState } from "preact/hooks";
import {
  type Dataset,
  type Expected,
  type TaughtQuestion,
  teachable,
  teachDataset,
  wordingOf,
} from "../../toolkit/batch/index.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Checkbox, SelectField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import { problemOf } from "./job.ts";
import type { BatchViewProps } from "./props.ts";
import { actionLabel } from "./sending.tsx";
import { TeachResults } from "./teach-results.tsx";

interface TeachCardProps extends BatchViewProps {
  dataset: Dataset;
  expected: Expected;
  /** The first local backend among these is offered first. */
  preferred: readonly string[];
}

export function TeachCard(props: TeachCardProps): VNode | null {
  const { dataset, expected, preferred, backends } = props;
  const titleId = useId();
  const [wanted, setWanted] = useState<string>();
  const [spellingOnly, setSpellingOnly] = useState(false);
  const [fromScratch, setFromScratch] = useState(false);
  const [teaching, setTeaching] = useState<AbortController>();
  const [status, setStatus] = useState("");
  const [problem, setProblem] = useState<string>();
  const [taught, setTaught] = useState<TaughtQuestion[]>();
  const questions = useMemo(() => teachable(dataset, expected), [dataset, expected]);
  // The results stay on show when they are put to use, which changes only heads and examples.
  const subject = JSON.stringify([dataset.roles, wordingOf(dataset.template)]);
  const local = backends.choices.filter(({ remote }) => !remote);
  const model =
    [wanted, ...preferred].flatMap((each) => local.find(({ name }) => name === each) ?? [])[0] ??
    local[0];

  const inputs = [dataset.table, subject, model?.name, spellingOnly, fromScratch];
  useEffect(() => () => teaching?.abort(), [teaching, ...inputs]);
  useEffect(() => {
    setTaught(undefined);
    setProblem(undefined);
    setStatus("");
  }, inputs);

  if (!model || questions.length === 0) return null;

  async function teach(backend: string): Promise<void> {
    const stop = new AbortController();
    const { signal } = stop;
    setTeaching(stop);
    setTaught(undefined);
    setProblem(undefined);
    setStatus("Getting ready…");
    try {
      await backends.prepare([backend], signal);
      const onQuestion = (id: string, rows: number): void =>
        setStatus(`Teaching ${id} from ${plural(rows, "row")}…`);
      const options = { backend, spellingOnly, fromScratch, signal, onQuestion };
      const results = await teachDataset(backends.client, dataset, expected, options);
      signal.throwIfAborted();
      setTaught(results);
      setStatus(`Taught ${plural(results.length, "question")}.`);
    } catch (error) {
      setProblem(problemOf(error));
      setStatus("");
    }
    setTeaching(undefined);
  }

  return (
    <section class="card stack" aria-labelledby={titleId}>
      <div>
        <h2 id={titleId}>Teach from the labelled rows</h2>
        <p class="hint">
          Fits a small head for {questions.map(({ id }) => id).join(", ")} on this device. A head
          holds none of the rows' text.
        </p>
      </div>
      <Checkbox
        label="From spelling alone, as for languages"
        checked={spellingOnly}
        onChange={setSpellingOnly}
      />
      {questions.some(({ head, examples }) => head || examples?.length) && (
        <Checkbox
          label="From these rows alone, without what was taught before"
          checked={fromScratch}
          onChange={setFromScratch}
        />
      )}
      <div class="row batch-teach-controls">
        {local.length > 1 && (
          <SelectField
            label="Model to teach"
            value={model.name}
            options={local.map(({ name }) => ({ value: name, label: name }))}
            onChange={setWanted}
          />
        )}
        <Button onClick={() => (teaching ? teaching.abort() : void teach(model.name))}>
          {teaching ? "Stop teaching" : actionLabel("teach", [model])}
        </Button>
      </div>
      <p class={status ? "hint" : "visually-hidden"} role="status">
        {status}
      </p>
      {problem && <Notice tone="error">{problem}</Notice>}
      {taught && (
        <TeachResults {...props} taught={taught} model={spellingOnly ? undefined : model.name} />
      )}
    </section>
  );
}
