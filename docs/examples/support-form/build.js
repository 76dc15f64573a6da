// Writes site/, which any static host can serve. The head is taught on the pack that ships beside
// it, so the two cannot drift apart.
import { createHash } from "node:crypto";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { load, pack } from "offhand";

await rm("site", { recursive: true, force: true });
await cp("page", "site", { recursive: true });
await cp("node_modules/offhand/dist/sdk", "site/offhand", { recursive: true });
await pack("tiny", { out: "site/model" });

const { examples, ...question } = JSON.parse(await readFile("question.json", "utf8"));
const offhand = await load({ model: "site/model", tasks: ["evaluate"] });
const taught = await offhand.teach({ ...question, examples, cross_validate: true });
await offhand.dispose();
console.log(
  `Right on ${Math.round(taught.cross_validation.accuracy * 100)}% of held-out examples.`,
);

// A new address makes a browser take the new model at once, with the head that fits it.
const manifest = await readFile("site/model/manifest.json");
const model = `./model/?v=${createHash("sha256").update(manifest).digest("hex").slice(0, 12)}`;
const routing = { model, question: { ...question, head: taught.head } };
await writeFile("site/routing.json", JSON.stringify(routing));
