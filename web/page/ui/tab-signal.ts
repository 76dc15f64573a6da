import { type Signal, signal } from "@preact/signals";

// Raise the number when a stored shape changes.
const PREFIX = "offhand:tab:1:";

function restore<Value>(storage: () => Storage, key: string): Value | undefined {
  try {
    return JSON.parse(storage().getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

function store(storage: () => Storage, key: string, value: unknown): void {
  try {
    storage().setItem(key, JSON.stringify(value));
  } catch {
    // Storage is full or blocked. The value still lasts until the next reload.
  }
}

/** A value that belongs to this tab, outlives a reload and goes when the tab is closed. */
export function tabSignal<Value>(name: string, initial: Value): Signal<Value> {
  const key = PREFIX + name;
  const state = signal(restore<Value>(() => sessionStorage, key) ?? initial);
  state.subscribe((value) => store(() => sessionStorage, key, value));
  return state;
}

/** As `tabSignal`, and a new tab starts with the `lasting` fields as they were last edited. */
export function lastingSignal<Value extends object>(
  name: string,
  initial: Value,
  lasting: readonly (keyof Value & string)[],
): Signal<Value> {
  const keyOf = (field: string): string => `offhand:${name}:${field}`;
  const start = { ...initial };
  for (const field of lasting)
    start[field] = restore(() => localStorage, keyOf(field)) ?? start[field];
  const state = tabSignal(name, start);
  let before = state.peek();
  state.subscribe((value) => {
    const edited = lasting.filter((field) => value[field] !== before[field]);
    for (const field of edited) store(() => localStorage, keyOf(field), value[field]);
    before = value;
  });
  return state;
}

export function patch<Value extends object>(state: Signal<Value>, change: Partial<Value>): void {
  state.value = { ...state.peek(), ...change };
}
