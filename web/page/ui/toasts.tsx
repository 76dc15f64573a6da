import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { Button, IconButton } from "./button.tsx";

interface Toast {
  /** A new toast replaces the one on the same topic. */
  topic: string;
  message: string;
  undo?: () => void;
}

const toasts = signal<readonly Toast[]>([]);

export function dismiss(topic: string): void {
  toasts.value = toasts.value.filter((other) => other.topic !== topic);
}

/** It stays until it is dismissed, because a timer would take the undo away. */
export function toast(next: Toast): void {
  dismiss(next.topic);
  toasts.value = [...toasts.value, next];
}

export function Toasts(): VNode {
  return (
    <div class="toasts" role="status">
      {toasts.value.map(({ topic, message, undo }) => (
        <div key={topic} class="toast">
          <p>{message}</p>
          {undo && (
            <Button
              onClick={() => {
                dismiss(topic);
                undo();
              }}
            >
              Undo
            </Button>
          )}
          <IconButton icon="close" label="Dismiss" onClick={() => dismiss(topic)} />
        </div>
      ))}
    </div>
  );
}
