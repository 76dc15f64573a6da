import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type ProviderName, providers } from "../../sdk/index.ts";
import { TASKS } from "../engine/backends.ts";
import { Failure } from "../engine/outcome.tsx";
import { type Relay, turnOn } from "../engine/relays.ts";
import { preferredBackend } from "../engine/session.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { fieldsOf } from "../ui/errors.ts";
import { Notice } from "../ui/feedback.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { view } from "../ui/views.ts";

interface Form {
  provider: ProviderName;
  url: string;
  model: string;
  apiKey: string;
}

const SERVICES = Object.entries(providers).map(([value, { label }]) => ({
  value: value as ProviderName,
  label,
}));

const USES = {
  questions: {
    purpose: "Ask and Batch can use this service.",
    sent: "the whole text and every question, with its options and descriptions, each time you ask this service. In a batch, the text of every row. Your examples and heads are never sent.",
  },
  forms: {
    purpose: "Tools and Extract can use this service.",
    sent: "in Tools, your request, every tool and any unfinished call; in Extract, the whole text and the schema. Both include the time and your time zone.",
  },
};

function usualProvider(): ProviderName {
  return view.value === "tools" || view.value === "extract" ? "openai-chat" : "systemone";
}

/** The key is cleared too, so that one service never gets another's. */
function formFor(provider: ProviderName): Form {
  const { url, model = "" } = providers[provider];
  return { provider, url, model, apiKey: "" };
}

/** An address may also be a path, for a proxy on this site. */
function parseAddress(address: string): URL | undefined {
  const base = /^\.{0,2}\//.test(address) ? location.href : undefined;
  return URL.canParse(address, base) ? new URL(address, base) : undefined;
}

/** The key is never shown again. */
function formOf({ options: { provider, url, model = "" } }: Relay): Form {
  return { provider, url, model, apiKey: "" };
}

interface RelayDialogProps {
  /** Without one, the dialog turns a new relay on. */
  edited?: Relay;
  onClose: () => void;
}

export function RelayDialog({ edited, onClose }: RelayDialogProps): VNode {
  const [form, setForm] = useState(edited ? formOf(edited) : formFor(usualProvider()));
  const [error, setError] = useState<unknown>();
  const service = providers[form.provider];
  const use = USES[service.tasks.includes("evaluate") ? "questions" : "forms"];
  const address = parseAddress(form.url.trim());
  const url = address?.href ?? form.url;
  const model = form.model.trim();
  const host = address?.host;
  const fields = fieldsOf(error);
  // A key goes only to the address that it was typed for.
  const keptKey = edited?.options.url === url ? edited.options.apiKey : undefined;
  const keyHint = keptKey
    ? "Leave it empty to keep the key."
    : "The old key is not sent to a new address. Type it again if it belongs there.";
  const action = edited ? "Save" : "Turn on";

  function change(next: Partial<Form>): void {
    setForm({ ...form, ...next });
    setError(undefined);
  }

  function problemsOf(field: keyof Form): string[] {
    return fields.filter(({ pointer }) => pointer.endsWith(`/${field}`)).map((f) => f.message);
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const name = `${model || form.provider} at ${host}`;
    const optional = { model: model || undefined, apiKey: form.apiKey.trim() || keptKey };
    try {
      await turnOn({ name, provider: form.provider, url, ...optional }, edited);
      for (const task of TASKS) {
        if (!edited && service.tasks.includes(task)) preferredBackend[task].value = name;
      }
      onClose();
    } catch (refusal) {
      setError(refusal);
    }
  }

  const shownBesideField = (["url", "model", "apiKey"] as const).flatMap(problemsOf).length > 0;
  return (
    <Dialog title={edited ? "Edit the relay" : "Relay to a remote service"} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <p class="muted">
          Ask a larger model the same thing, to compare answers or to fall back on it. {use.purpose}
        </p>
        <SelectField
          label="Service"
          hint={service.note}
          value={form.provider}
          options={SERVICES}
          disabled={edited !== undefined}
          onChange={(provider) => change(formFor(provider))}
        />
        <TextField
          label="Address"
          hint="The part before /v1/. The service has to accept requests from this page."
          placeholder="http://localhost:8080"
          value={form.url}
          problems={problemsOf("url")}
          onInput={(url) => change({ url })}
        />
        <div class="columns">
          <TextField
            label="Model"
            value={form.model}
            problems={problemsOf("model")}
            onInput={(model) => change({ model })}
          />
          <TextField
            label={service.needsKey ? "API key" : "API key, if it needs one"}
            type="password"
            hint={edited?.options.apiKey && keyHint}
            value={form.apiKey}
            problems={problemsOf("apiKey")}
            onInput={(apiKey) => change({ apiKey })}
          />
        </div>
        <Notice tone="remote">
          <strong>What will be sent to {host || "this address"}:</strong> {use.sent} Your key goes
          with every request. Nothing is sent until you ask, and reloading this tab turns the relay
          off and forgets the key.
        </Notice>
        {error !== undefined && !shownBesideField && <Failure error={error} />}
        <div class="row leaves-device">
          <Button kind="primary" type="submit">
            {host ? `${action} for ${host}` : action}
          </Button>
          <Button onClick={onClose}>Cancel</Button>
        </div>
      </form>
    </Dialog>
  );
}
