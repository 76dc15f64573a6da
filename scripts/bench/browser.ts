import { basename, dirname, join } from "node:path";
import { build, type Plugin } from "esbuild";
import { type BrowserContext, chromium, firefox, type Page } from "playwright-core";
import { scratchFolder } from "../../tests/support/packs.ts";
import { type StaticServer, serve } from "../../tests/support/server.ts";
import { ensureChromium } from "../setup/browser.ts";
import { buildDir, distDir, root } from "../setup/paths.ts";
import { findOnPath } from "../setup/shell.ts";

/** The modules of page/ that a tab can hold. */
interface Modules {
  offhand: typeof import("./page/offhand.ts");
  onnx: typeof import("./page/onnx.ts");
  transformers: typeof import("./page/transformers.ts");
  wllama: typeof import("./page/wllama.ts");
  "needle-rs": typeof import("./page/needle-rs.ts");
  waiting: typeof import("./page/waiting.ts");
  loops: typeof import("./page/loops.ts");
}

export type BrowserName = "chromium" | "firefox";
export type Tab<Name extends keyof Modules> = Modules[Name] & {
  close(): Promise<void>;
  /** How long the last call took in the page, with the module's import if it was the first. */
  lastCallMs(): number;
};

const PAGE_MODULES = [
  "offhand",
  "onnx",
  "transformers",
  "wllama",
  "needle-rs",
  "waiting",
  "loops",
  "loop-worker",
];
const benchDir = join(root, "scripts/bench");

// Every library runs from the files that it ships.
const IMPORTS = {
  offhand: "/sdk/index.js",
  "onnxruntime-web/wasm": "/peers/onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
  "@huggingface/tokenizers": "/peers/@huggingface/tokenizers/dist/tokenizers.min.mjs",
  "@huggingface/transformers": "/peers/@huggingface/transformers/dist/transformers.min.js",
  "@wllama/wllama": "/peers/@wllama/wllama/esm/index.js",
  "needle-rs": "/peers/needle-rs/needle_wasm.js",
};
const HTML = `<!doctype html><title>Offhand benchmark</title>
<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

const useShippedSdk: Plugin = {
  name: "use-shipped-sdk",
  setup(bundler): void {
    bundler.onResolve({ filter: /web\/sdk\/index\.ts$/ }, () => ({
      path: "offhand",
      external: true,
    }));
  },
};

async function bundlePageModules(): Promise<string> {
  const outdir = join(buildDir, "bench");
  await build({
    entryPoints: PAGE_MODULES.map((name) => join(benchDir, "page", `${name}.ts`)),
    bundle: true,
    format: "esm",
    packages: "external",
    plugins: [useShippedSdk],
    outdir,
  });
  return outdir;
}

/** With a profile on disk: a private window keeps its caches in memory and no compiled code. */
function launch(name: BrowserName, profile: string): Promise<BrowserContext> {
  if (name === "chromium") {
    return chromium.launchPersistentContext(profile, { executablePath: ensureChromium() });
  }
  const executablePath = findOnPath(["firefox", "firefox-esr"]);
  if (!executablePath) throw new Error("No firefox or firefox-esr was found on PATH.");
  return firefox.launchPersistentContext(profile, { channel: "moz-firefox", executablePath });
}

/** Runs in the page. */
const CALL = `async (module, name, args) => {
  const start = performance.now();
  const result = await (await import(module))[name](...args);
  return { result, ms: performance.now() - start };
}`;

/** One cross-origin isolated site in one browser, with a tab for each contender. */
export class Browser {
  private pages: Page[] = [];

  private constructor(
    private readonly context: BrowserContext,
    private readonly server: StaticServer,
    private readonly mounts: Record<string, string>,
  ) {}

  static async start(name: BrowserName): Promise<Browser> {
    const mounts = {
      "/page/": await bundlePageModules(),
      "/sdk/": join(distDir, "sdk"),
      "/wasm/": join(buildDir, "wasm"),
      "/peers/": join(benchDir, "node_modules"),
    };
    const context = await launch(name, scratchFolder());
    const headers = { "cache-control": "max-age=86400, immutable" };
    const server = await serve({ mounts, pages: { "/": HTML }, isolated: true, headers });
    return new Browser(context, server, mounts);
  }

  version(): string {
    return this.context.browser()?.version() ?? "unknown";
  }

  /** Serves a folder, at the same address every time. */
  folderUrl(folder: string): string {
    const known = Object.keys(this.mounts).find((prefix) => this.mounts[prefix] === folder);
    const prefix = known ?? `/files-${Object.keys(this.mounts).length}/`;
    this.mounts[prefix] = folder;
    return this.server.url + prefix;
  }

  fileUrl(file: string): string {
    return this.folderUrl(dirname(file)) + basename(file);
  }

  /** Opens a tab whose functions are those of page/NAME.ts. */
  async newTab<Name extends keyof Modules>(module: Name): Promise<Tab<Name>> {
    const page = await this.context.newPage();
    this.pages.push(page);
    await page.goto(this.server.url);
    let lastCallMs = NaN;
    const call = async (name: string, args: unknown[]): Promise<unknown> => {
      await page.bringToFront();
      const list = JSON.stringify([`/page/${module}.js`, name, args]);
      const reply = await page.evaluate<{ result: unknown; ms: number }>(`(${CALL})(...${list})`);
      lastCallMs = reply.ms;
      return reply.result;
    };
    const own: Record<string, unknown> = {
      close: () => page.close(),
      lastCallMs: () => lastCallMs,
    };
    return new Proxy(own, {
      // A tab with a `then` would be taken for a promise.
      get: (_, name: string) =>
        name in own || name === "then" ? own[name] : (...args: unknown[]) => call(name, args),
    }) as unknown as Tab<Name>;
  }

  async closeTabs(): Promise<void> {
    await Promise.all(this.pages.splice(0).map((page) => page.close()));
  }

  async close(): Promise<void> {
    await this.context.close();
    await this.server.close();
  }
}
