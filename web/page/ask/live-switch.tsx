import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { isLoaded } from "../engine/session.ts";
import { Checkbox } from "../ui/field.tsx";
import type { Preflight } from "./preflight.ts";
import { requestText } from "./request.ts";
import { route } from "./routing.ts";
import { ask } from "./run.ts";

const PAUSE_MS = 250;
const live = signal(false);

/** Absent while a relay or a download is on the route, so that typing never starts either. */
export function LiveSwitch({ valid }: Pick<Preflight, "valid">): VNode | null {
  const backends = route.backends.value;
  const offered =
    backends.length > 0 &&
    backends.every(({ name, remote }) => !remote && isLoaded(name, route.task));
  // A request that is half written is not asked, or its blanks would be refused.
  const asking = offered && live.value && valid === requestText.value ? valid : undefined;
  useEffect(() => {
    if (!offered) live.value = false;
    const timer = asking && setTimeout(ask, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [asking, offered]);
  if (!offered) return null;
  return (
    <Checkbox
      label="Ask as I type"
      checked={live.value}
      onChange={(on) => {
        live.value = on;
      }}
    />
  );
}
