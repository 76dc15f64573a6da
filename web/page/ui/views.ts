import { signal } from "@preact/signals";

export const VIEWS = {
  ask: "Ask",
  batch: "Batch",
  tools: "Tools",
  extract: "Extract",
  generate: "Generate",
} as const;
export type View = keyof typeof VIEWS;

function viewInAddress(): View {
  const name = location.hash.slice(1);
  return Object.hasOwn(VIEWS, name) ? (name as View) : "ask";
}

export const view = signal(viewInAddress());

addEventListener("hashchange", () => {
  view.value = viewInAddress();
});

export function show(next: View): void {
  location.hash = next;
}
