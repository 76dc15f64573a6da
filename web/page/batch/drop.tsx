import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { TABLE_LIMITS } from "../../toolkit/batch/index.ts";
import { Button, FileButton } from "../ui/button.tsx";
import { formatBytes, formatCount, plural } from "../ui/format.ts";
import type { BatchViewProps } from "./props.ts";
import { sampleFile } from "./sample.ts";

export const TABLE_TYPES = ".csv,.tsv,.tab,.txt,.xlsx,.jsonl,.ndjson,.json";

interface DropProps {
  onFile: (file: File) => void;
}

/** While it is shown, a file may be dropped anywhere: a near miss would otherwise leave the page. */
export function DropTarget({
  onFile,
  children,
}: DropProps & { children: ComponentChildren }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    function follow(event: DragEvent): void {
      if (!element.current?.offsetParent || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      const file = event.type === "drop" && event.dataTransfer.files[0];
      if (file) onFile(file);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, follow, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [onFile]);
  return (
    <div ref={element} class={dragging ? "batch stack dragging" : "batch stack"}>
      {children}
    </div>
  );
}

export function QuestionsLine({ template, onEditQuestions }: BatchViewProps): VNode {
  return (
    <p class="batch-questions">
      <span class="muted">
        Each row is asked the {plural(template.questions.length, "question")} of{" "}
        <strong>{template.name || "your template"}</strong>.
      </span>
      <Button kind="quiet" icon="pencil" onClick={onEditQuestions}>
        Edit questions
      </Button>
    </p>
  );
}

export function EmptyState({ onFile, ...view }: DropProps & BatchViewProps): VNode {
  return (
    <>
      <div class="batch-drop">
        <h2>Drop a CSV, Excel, text or JSON Lines file</h2>
        <p class="muted">
          One text a row. Add a column of right answers for any question, and you get its accuracy
          and its most confident mistakes, and can teach it from those rows.
        </p>
        <div class="row">
          <FileButton accept={TABLE_TYPES} onFile={onFile}>
            Choose a file
          </FileButton>
          <Button kind="quiet" onClick={() => onFile(sampleFile())}>
            Try sample tickets
          </Button>
        </div>
        <p class="hint">
          Up to {formatCount(TABLE_LIMITS.rows)} rows or {formatBytes(TABLE_LIMITS.bytes)}. The file
          is kept in this browser until you discard it, and is not uploaded.
        </p>
      </div>
      <QuestionsLine {...view} />
    </>
  );
}
