import { type Signal, signal } from "@preact/signals";

// Raise the number when a stored shape changes.
const PREFIX = "offhand:tab:1:";

function restore<Value>(key: string): Value | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** A value that belongs to this tab, outlives a reload and goes when the tab is closed. */
export function tabSignal<Value>(name: string, initial: Value): Signal<Value> {
  const key = PREFIX + name;
  const state = signal(restore<Value>(key) ?? initial);
  state.subscribe((value) => {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      // Storage is full or blocked. The value still lasts until the next reload.
    }
  });
  return state;
}

export function patch<Value extends object>(state: Signal<Value>, change: Partial<Value>): void {
  state.value = { ...state.peek(), ...change };
}
