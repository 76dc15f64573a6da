// The changes in this tab that can be undone, for as long as the page is open.

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { Button } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

export interface Undoable {
  message: string;
  /** Does nothing the second time. */
  undo(): void;
}

/** Newest first. */
const changes = signal<readonly Undoable[]>([]);

export function offerUndo(message: string, undo: () => void): Undoable {
  const change = {
    message,
    undo(): void {
      if (!changes.value.includes(change)) return;
      changes.value = changes.value.filter((other) => other !== change);
      undo();
    },
  };
  changes.value = [change, ...changes.value];
  return change;
}

export function UndoDialog({ onClose }: { onClose: () => void }): VNode {
  return (
    <Dialog title="Undo a change" onClose={onClose}>
      <p class="hint">
        What you remove, replace or save over can be brought back here, until you close or reload
        this tab.
      </p>
      {changes.value.length > 0 && (
        <ul class="entries plain-list" aria-label="Changes">
          {changes.value.map(({ message, undo }, index) => (
            <li key={index} class="entry">
              <p>{message}</p>
              <Button
                onClick={() => {
                  undo();
                  onClose();
                }}
              >
                Undo
              </Button>
            </li>
          ))}
        </ul>
      )}
    </Dialog>
  );
}
