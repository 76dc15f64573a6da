import type { VNode } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { formatMoment, plural } from "../ui/format.ts";
import { view } from "../ui/views.ts";
import { type Kept, listKept, ownId } from "./saved.ts";

/** The files and batches that no tab has open, such as those of a tab that was closed. */
export function KeptList({ onOpen }: { onOpen: (id: string) => void }): VNode | null {
  const titleId = useId();
  const [kept, setKept] = useState<Kept[]>([]);
  useEffect(() => {
    if (view.value !== "batch") return undefined;
    // Storage that is blocked holds nothing.
    const refresh = (): void => void listKept().then(setKept, () => setKept([]));
    refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [ownId.value, view.value]);

  if (kept.length === 0) return null;
  return (
    <section class="card stack" aria-labelledby={titleId}>
      <div>
        <h2 id={titleId}>Also kept in this browser</h2>
        <p class="hint">Open one to go on with it, export it or discard it.</p>
      </div>
      {kept.map(({ id, name, opened, done }) => (
        <div key={id} class="row spread">
          <p class="batch-title">
            <strong>{name}</strong>
            <span class="muted">
              {formatMoment(opened)}, {done ? `${plural(done, "row")} done` : "not run yet"}
            </span>
          </p>
          <Button onClick={() => onOpen(id)}>
            Open<span class="visually-hidden"> {name}</span>
          </Button>
        </div>
      ))}
    </section>
  );
}
