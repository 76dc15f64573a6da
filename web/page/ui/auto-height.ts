// `field-sizing: content` for browsers that lack it, where a phone would show one line of a question.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const stale = new Set<HTMLTextAreaElement>();

/** Writes and reads are grouped, so that any number of fields costs two layouts. */
function fitStale(): void {
  const areas = [...stale].filter((area) => area.offsetParent);
  stale.clear();
  // The fields around them keep their height meanwhile, or the page would scroll.
  const fields = areas.map((area) => area.parentElement as HTMLElement);
  const held = fields.map((field) => [field, field.offsetHeight] as const);
  for (const [field, height] of held) field.style.minHeight = `${height}px`;
  for (const { style } of areas) Object.assign(style, { height: "0", overflow: "hidden" });
  const fitted = areas.map(
    (area) => [area, area.scrollHeight + area.offsetHeight - area.clientHeight] as const,
  );
  for (const [{ style }, height] of fitted) {
    Object.assign(style, { height: `${height}px`, overflow: "" });
  }
  for (const field of fields) field.style.minHeight = "";
}

function fitSoon(area: HTMLTextAreaElement): void {
  if (stale.size === 0) requestAnimationFrame(fitStale);
  stale.add(area);
}

/** Keeps a text area as tall as its `text`. */
export function useAutoHeight(text: string): RefObject<HTMLTextAreaElement | null> {
  const element = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const area = element.current;
    if (!area || CSS.supports("field-sizing", "content")) return undefined;
    const fit = (): void => fitSoon(area);
    fit();
    const observer = new ResizeObserver(fit);
    observer.observe(area);
    void document.fonts.ready.then(fit);
    return () => observer.disconnect();
  }, [text]);
  return element;
}
