import type { PendingCall } from "offhand";
import { useOffhand } from "offhand/react";
import { useState } from "react";
import { type Call, tools } from "./tools.ts";

const describe = (call: Call): string => `${call.name}(${Object.values(call.arguments)})`;

export function CommandBar({ onCalls }: { onCalls(calls: Call[]): void }) {
  const { offhand, progress, error, retry } = useOffhand({
    model: "./model/",
    tasks: ["call"],
    // Picks up a new pack when there is a network, and uses the stored one when there is none.
    refresh: true,
  });
  const [query, setQuery] = useState("");
  const [pending, setPending] = useState<PendingCall[]>([]);
  const [reply, setReply] = useState("Try “add milk to the list” or “switch to the dark theme”.");

  async function run(): Promise<void> {
    if (!offhand || !query.trim()) return;
    const { outcome, calls, incomplete } = await offhand.call({ query, tools, pending });
    setPending(incomplete);
    if (outcome === "refused") return setReply("This app cannot do that.");
    if (calls.length > 0) onCalls(calls);
    setQuery("");
    // What was not said is asked for, and the next line completes the call.
    const missing = incomplete[0]?.missing[0]?.slice(1);
    setReply(missing ? `Which ${missing}?` : `Done: ${calls.map(describe).join(", ")}`);
  }

  const percent = progress ? `: ${Math.floor((100 * progress.loaded) / progress.total)}%` : "";
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        run().catch((failure: Error) => setReply(failure.message));
      }}
    >
      <input
        aria-label="Command"
        disabled={!offhand}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
      />
      <output>{offhand ? reply : (error?.message ?? `Loading the model${percent}`)}</output>
      {error && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </form>
  );
}
