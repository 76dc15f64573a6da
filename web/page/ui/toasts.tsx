import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Button, IconButton } from "./button.tsx";
import { offerUndo, type Undoable } from "./undo.tsx";

interface Toast {
  /** A new toast replaces the one on the same topic. */
  topic?: string;
  message: string;
  /** It stays on offer in the list of changes after the toast has gone. */
  undo?: () => void;
}

interface Shown extends Omit<Toast, "undo"> {
  id: number;
  change?: Undoable;
}

const LIFETIME_MS = 10_000;
/** More would cover much of a phone's screen. */
const MOST_SHOWN = 3;

const toasts = signal<readonly Shown[]>([]);
const tabIsHidden = signal(document.hidden);
let count = 0;

document.addEventListener("visibilitychange", () => {
  tabIsHidden.value = document.hidden;
});

function dismiss(id: number): void {
  toasts.value = toasts.value.filter((other) => other.id !== id);
}

/** Returns the change, if it can be undone. */
export function toast({ topic, message, undo }: Toast): Undoable | undefined {
  const id = ++count;
  const change =
    undo &&
    offerUndo(message, () => {
      dismiss(id);
      undo();
    });
  const others = toasts.value.filter((other) => !topic || other.topic !== topic);
  toasts.value = [...others, { id, topic, message, change }].slice(-MOST_SHOWN);
  return change;
}

function ToastCard({ id, message, change }: Shown): VNode {
  const [hovered, setHovered] = useState(false);
  const [focused, setFocused] = useState(false);
  const paused = hovered || focused || tabIsHidden.value;
  // A plain effect would leave the timer running until after the next paint.
  useLayoutEffect(() => {
    if (paused) return undefined;
    const timer = setTimeout(dismiss, LIFETIME_MS, id);
    return () => clearTimeout(timer);
  }, [paused, id]);
  return (
    <div
      class="toast"
      onPointerEnter={() => setHovered(true)}
      onPointerLeave={() => setHovered(false)}
      onFocusIn={() => setFocused(true)}
      onFocusOut={() => setFocused(false)}
    >
      <p>{message}</p>
      {change && <Button onClick={change.undo}>Undo</Button>}
      <IconButton icon="close" label="Dismiss" onClick={() => dismiss(id)} />
    </div>
  );
}

export function Toasts(): VNode {
  return (
    <div class="toasts" role="status">
      {toasts.value.map((shown) => (
        <ToastCard key={shown.id} {...shown} />
      ))}
    </div>
  );
}
