import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatEstimate } from "../../toolkit/words.ts";
import { RELAY_TIMEOUT_MS } from "./relays.ts";

/** A shorter wait is not worth a line that comes and goes. */
const NOTICED_SECONDS = 2;

interface WaitingProps {
  who: string;
  /** The pause that it has asked for. Without one, its answer is awaited. */
  pauseMs?: number;
}

/** Counts from when it is first rendered. A screen reader is told of the wait, and not of each second. */
export function Waiting({ who, pauseMs }: WaitingProps): VNode | null {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const start = performance.now();
    const timer = setInterval(
      () => setSeconds(Math.round((performance.now() - start) / 1000)),
      1000,
    );
    return () => clearInterval(timer);
  }, []);
  if (pauseMs === undefined && seconds < NOTICED_SECONDS) return null;
  const [what, time] =
    pauseMs === undefined
      ? [
          `Waiting for ${who} to answer.`,
          `${seconds} s so far. A relay is given ${formatEstimate(RELAY_TIMEOUT_MS)}.`,
        ]
      : [
          `Waiting, because ${who} is busy and asked for a pause.`,
          `Trying again in ${formatEstimate(pauseMs - seconds * 1000)}.`,
        ];
  return (
    <p class="small">
      <span role="status">{what}</span> <span class="muted number">{time}</span>
    </p>
  );
}
