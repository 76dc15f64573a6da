import { basename, dirname, join } from "node:path";
import { build, type Plugin } from "esbuild";
import { type StaticServer, serve } from "../../tests/support/server.ts";
import { buildDir, distDir, root } from "../setup/paths.ts";
import { TAB_HTML, TAB_PATH } from "./tabs.ts";

const PAGE_MODULES = [
  "offhand",
  "onnx",
  "transformers",
  "wllama",
  "needle-rs",
  "waiting",
  "loops",
  "loop-worker",
  "adapter",
];
const benchDir = join(root, "scripts/bench");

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
    entryPoints: [
      ...PAGE_MODULES.map((name) => join(benchDir, "page", `${name}.ts`)),
      ...["ts", "css"].map((type) => join(benchDir, "gpu", `view.${type}`)),
    ],
    entryNames: "[name]",
    bundle: true,
    format: "esm",
    packages: "external",
    plugins: [useShippedSdk],
    outdir,
  });
  return outdir;
}

/** One cross-origin isolated site on loopback, with every runtime and any model that is added. */
export class Site {
  private constructor(
    private readonly server: StaticServer,
    private readonly mounts: Record<string, string>,
    /** Path to content. It may be added to. */
    readonly pages: Record<string, string>,
  ) {}

  static async serve(cacheControl: string): Promise<Site> {
    const mounts = {
      "/page/": await bundlePageModules(),
      "/sdk/": join(distDir, "sdk"),
      "/wasm/": join(buildDir, "wasm"),
      "/peers/": join(benchDir, "node_modules"),
    };
    const pages = { [TAB_PATH]: TAB_HTML };
    const headers = { "cache-control": cacheControl };
    return new Site(await serve({ mounts, pages, isolated: true, headers }), mounts, pages);
  }

  get url(): string {
    return this.server.url;
  }

  /** Serves a folder, at the same address every time. */
  folderUrl(folder: string): string {
    const known = Object.keys(this.mounts).find((prefix) => this.mounts[prefix] === folder);
    const prefix = known ?? `/files-${Object.keys(this.mounts).length}/`;
    this.mounts[prefix] = folder;
    return this.url + prefix;
  }

  fileUrl(file: string): string {
    return this.folderUrl(dirname(file)) + basename(file);
  }

  close(): Promise<void> {
    return this.server.close();
  }
}
