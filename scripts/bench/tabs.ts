// Each contender runs in a document of its own: a browser's tab, or a frame of the GPU's page.

/** The modules of page/ that a tab can hold. */
export interface Modules {
  offhand: typeof import("./page/offhand.ts");
  onnx: typeof import("./page/onnx.ts");
  transformers: typeof import("./page/transformers.ts");
  wllama: typeof import("./page/wllama.ts");
  "needle-rs": typeof import("./page/needle-rs.ts");
  waiting: typeof import("./page/waiting.ts");
  loops: typeof import("./page/loops.ts");
  adapter: typeof import("./page/adapter.ts");
}

export type Tab<Name extends keyof Modules> = Modules[Name] & {
  close(): Promise<void>;
  /** How long the last call took in the page, with the module's import if it was the first. */
  lastCallMs(): number;
};

export interface Tabs {
  /** Opens a tab whose functions are those of page/NAME.ts. */
  newTab<Name extends keyof Modules>(module: Name): Promise<Tab<Name>>;
  closeTabs(): Promise<void>;
}

export type Call = (
  url: string,
  name: string,
  args: unknown[],
) => Promise<{ result: unknown; ms: number }>;

export const TAB_PATH = "/tab.html";

// Every library runs from the files that it ships.
const IMPORTS = {
  offhand: "/sdk/index.js",
  "onnxruntime-web/wasm": "/peers/onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
  "@huggingface/tokenizers": "/peers/@huggingface/tokenizers/dist/tokenizers.min.mjs",
  "@huggingface/transformers": "/peers/@huggingface/transformers/dist/transformers.min.js",
  "@wllama/wllama": "/peers/@wllama/wllama/esm/index.js",
  "needle-rs": "/peers/needle-rs/needle_wasm.js",
};

/** Its global `call` is a `Call`. */
export const TAB_HTML = `<!doctype html><title>Offhand benchmark</title>
<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>
<script>
  async function call(url, name, args) {
    const start = performance.now();
    const result = await (await import(url))[name](...args);
    return { result, ms: performance.now() - start };
  }
</script>`;

export function tabOf<Name extends keyof Modules>(
  module: Name,
  call: Call,
  close: () => Promise<void>,
): Tab<Name> {
  let lastCallMs = NaN;
  const ask = async (name: string, args: unknown[]): Promise<unknown> => {
    const reply = await call(`/page/${module}.js`, name, args);
    lastCallMs = reply.ms;
    return reply.result;
  };
  const own: Record<string, unknown> = { close, lastCallMs: () => lastCallMs };
  return new Proxy(own, {
    // A tab with a `then` would be taken for a promise.
    get: (_, name: string) =>
      name in own || name === "then" ? own[name] : (...args: unknown[]) => ask(name, args),
  }) as unknown as Tab<Name>;
}
