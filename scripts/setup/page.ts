import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { SERVICE_WORKER } from "../../web/page/site-layout.ts";
import { licences } from "./licences.ts";
import { distDir, root } from "./paths.ts";

const out = join(distDir, "page");

/** The page uses the built SDK like any other program. `offhand site` puts it beside the page. */
const builtSdk: Plugin = {
  name: "built-sdk",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/sdk\/index\.ts$/ }, () => ({
      path: "./sdk/index.js",
      external: true,
    })),
};

/** Writes dist/page, which `offhand site` makes a site of. */
export async function bundlePage(): Promise<void> {
  const shared = {
    absWorkingDir: root,
    bundle: true,
    target: ["es2022", "chrome123", "firefox124", "safari17.5"],
  } satisfies BuildOptions;
  rmSync(out, { recursive: true, force: true });
  cpSync(join(root, "web/page/static"), out, { recursive: true });
  const { metafile } = await build({
    ...shared,
    entryPoints: ["web/page/main.tsx"],
    outdir: join(out, "app"),
    format: "esm",
    // The reader of workbooks is fetched only when one is opened.
    splitting: true,
    minify: true,
    metafile: true,
    loader: { ".woff2": "file" },
    assetNames: "[name]",
    plugins: [builtSdk],
  });
  writeFileSync(join(out, "app/licences.txt"), licences(metafile));
  await build({
    ...shared,
    entryPoints: ["web/page/offline/service-worker.ts"],
    outfile: join(out, SERVICE_WORKER),
  });
}
