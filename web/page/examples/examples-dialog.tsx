import "./examples.css";
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Content } from "../../sdk/index.ts";
import { quoteAll } from "../../toolkit/input-error.ts";
import {
  type ExampleSet,
  type LabelledText,
  labelText,
  setsFor,
  type TemplateQuestion,
  toExamples,
  type UnreadableEntry,
} from "../../toolkit/templates/index.ts";
import { STORAGE_PROBLEMS } from "../templates/library.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Badge, Notice } from "../ui/feedback.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { formatCount, messageOf, plural } from "../ui/format.ts";
import { saveFile } from "../ui/save-file.ts";
import { ExampleForm } from "./example-form.tsx";
import {
  addExamples,
  exampleSets,
  exportExamples,
  unreadableSets,
  unstoredSets,
  withExamples,
} from "./examples.ts";

const PAGE = 50;

/** What was taken from each set. */
type Removal = readonly ExampleSet[];

/** Latest last. Every removal in this tab can be undone, even after the dialog has been closed. */
const removals = signal<readonly Removal[]>([]);

export function ExamplesWarning(): VNode | null {
  const [set] = unstoredSets.value;
  if (!set?.unsaved) return null;
  const exportAll = (): void => unstoredSets.value.forEach(exportExamples);
  return (
    <Notice tone="error" actions={<Button onClick={exportAll}>Export the examples</Button>}>
      {STORAGE_PROBLEMS[set.unsaved]}, so the latest examples will go when this tab closes.
    </Notice>
  );
}

interface ListProps {
  question: TemplateQuestion;
  examples: readonly LabelledText[];
  onRemove: (example: LabelledText) => void;
}

function ExampleList({ question, examples, onRemove }: ListProps): VNode {
  const [shown, setShown] = useState(PAGE);
  const isUsed = (example: LabelledText): boolean => toExamples(question, [example]).length > 0;
  const latest = examples.toReversed().slice(0, shown);
  return (
    <div>
      <ul class="entries plain-list" aria-label="Examples">
        {latest.map((example, index) => (
          <li key={examples.length - index} class="entry">
            <p class="example-text">
              {typeof example.state === "string" ? example.state : JSON.stringify(example.state)}
            </p>
            <Badge tone={isUsed(example) ? "local" : "plain"}>
              {labelText(example.label)}
              {!isUsed(example) && " (not offered)"}
            </Badge>
            <IconButton
              icon="trash"
              label={`Remove example ${examples.length - index}`}
              onClick={() => onRemove(example)}
            />
          </li>
        ))}
      </ul>
      {examples.length > shown && (
        <Button kind="quiet" onClick={() => setShown(shown + PAGE * 4)}>
          Show more ({formatCount(examples.length - shown)} left)
        </Button>
      )}
    </div>
  );
}

function OtherSet(props: { set: ExampleSet; onCopy?: () => void; onRemove: () => void }): VNode {
  const { question, examples } = props.set;
  const name = question.instructions.trim() || question.id;
  return (
    <li class="entry">
      <p>
        {name}{" "}
        <span class="hint">
          {plural(examples.length, "example")}
          {question.labels && `, among ${quoteAll(question.labels)}`}
        </span>
      </p>
      {props.onCopy && (
        <Button kind="quiet" onClick={props.onCopy}>
          Copy here<span class="visually-hidden"> from {name}</span>
        </Button>
      )}
      <IconButton
        icon="download"
        label={`Export the examples of ${name}`}
        onClick={() => exportExamples(props.set)}
      />
      <IconButton icon="trash" label={`Remove the examples of ${name}`} onClick={props.onRemove} />
    </li>
  );
}

function UnreadableSet({ entry }: { entry: UnreadableEntry }): VNode {
  return (
    <li class="entry">
      <p>
        Examples that cannot be read <span class="hint">{entry.message}</span>
      </p>
      <IconButton
        icon="download"
        label="Download the unreadable examples"
        onClick={() => saveFile("Unreadable examples.json", entry.revision, "application/json")}
      />
      <IconButton
        icon="trash"
        label="Delete the unreadable examples for good"
        onClick={() => withExamples((store) => store.removeUnreadable(entry))}
      />
    </li>
  );
}

interface ExamplesDialogProps {
  question: TemplateQuestion;
  /** The text in the editor, which can be added. */
  state: Content | undefined;
  children: ComponentChildren;
  onClose: () => void;
}

export function ExamplesDialog({ question, state, children, onClose }: ExamplesDialogProps): VNode {
  const [problem, setProblem] = useState<string>();
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();
  const sets = setsFor(exampleSets.value, question);
  const own = sets.flatMap(({ examples }) => examples);
  const others = exampleSets.value.filter(({ key }) => !sets.some((set) => set.key === key));
  const removal = removals.value.at(-1);

  function attempt(action: () => void): void {
    try {
      action();
      setProblem(undefined);
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  function remove(removed: Removal): void {
    focusNext(".removal button");
    attempt(() => {
      for (const set of removed) withExamples((store) => store.remove(set.question, set.examples));
      removals.value = [...removals.value, removed];
    });
  }
  function undo(undone: Removal): void {
    focusNext(".removal button", ".entries button", "summary");
    attempt(() => {
      for (const set of undone) withExamples((store) => store.add(set.question, set.examples));
      removals.value = removals.value.slice(0, -1);
    });
  }
  function removeOne(example: LabelledText): void {
    const from = sets.filter(({ examples }) => examples.includes(example));
    remove(from.map((set) => ({ ...set, examples: [example] })));
  }
  const fits = (set: ExampleSet): boolean =>
    set.question.type === question.type && toExamples(question, set.examples).length > 0;
  const wasReworded =
    own.length === 0 && others.some((set) => set.question.id === question.id && fits(set));

  return (
    <Dialog
      title={`Examples for “${question.instructions.trim() || question.id}”`}
      onClose={onClose}
    >
      <div class="stack" ref={root}>
        <p class="muted">
          The model learns from them at once. They stay in this browser: no template, link or relay
          gets them.
        </p>
        {state !== undefined && (
          <ExampleForm question={question} state={state} label="The answer for the current text" />
        )}
        {problem && <Notice tone="error">{problem}</Notice>}
        <ExamplesWarning />
        {removal && (
          <div class="removal">
            <Notice actions={<Button onClick={() => undo(removal)}>Undo</Button>}>
              Removed {plural(removal.flatMap(({ examples }) => examples).length, "example")} of “
              {removal[0]?.question.id}”.
            </Notice>
          </div>
        )}
        {own.length > 0 && (
          <div class="stack tight">
            <div class="row">
              <h3 class="grow">{plural(own.length, "example")}</h3>
              <Button icon="download" onClick={() => exportExamples({ question, examples: own })}>
                Export
              </Button>
              <Button kind="danger" icon="trash" onClick={() => remove(sets)}>
                Remove all
              </Button>
            </div>
            <ExampleList question={question} examples={own} onRemove={removeOne} />
          </div>
        )}
        {children}
        {others.length + unreadableSets.value.length > 0 && (
          <details open={wasReworded || unreadableSets.value.length > 0}>
            <summary>Examples of other questions, wordings and options</summary>
            <ul class="entries plain-list small">
              {others.map((set) => (
                <OtherSet
                  key={set.key}
                  set={set}
                  onCopy={
                    fits(set) ? () => attempt(() => addExamples(question, set.examples)) : undefined
                  }
                  onRemove={() => remove([set])}
                />
              ))}
              {unreadableSets.value.map((entry) => (
                <UnreadableSet key={entry.id} entry={entry} />
              ))}
            </ul>
          </details>
        )}
      </div>
    </Dialog>
  );
}
