// Writes site/, which any static host can serve. The articles are embedded here, so a visitor's
// device embeds only the query.
import { createHash } from "node:crypto";
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { load, pack } from "offhand";

await rm("site", { recursive: true, force: true });
await cp("page", "site", { recursive: true });
await cp("node_modules/offhand/dist/sdk", "site/offhand", { recursive: true });
await pack("recipe:all-minilm-l6-v2", { out: "site/model" });

const offhand = await load({ model: "site/model", tasks: ["embed"] });
const articles = [];
for (const file of (await readdir("articles")).sort()) {
  // The first line is the title.
  const [title, ...lines] = (await readFile(`articles/${file}`, "utf8")).split("\n");
  const text = lines.join("\n").trim();
  const response = await offhand.embed({
    texts: [text],
    kind: "passage",
    passages: true,
    passage_tokens: 96, // About one of these articles' paragraphs.
  });
  const passages = response.passages[0].map(({ span, embedding }) => ({
    span,
    // Three decimals barely move a score, and take a third of the bytes.
    embedding: embedding.map((value) => Number(value.toFixed(3))),
  }));
  articles.push({ title: title.trim(), text, passages });
}
await offhand.dispose();

// A new address makes a browser take the new model at once, with the vectors that it made.
const manifest = await readFile("site/model/manifest.json");
const model = `./model/?v=${createHash("sha256").update(manifest).digest("hex").slice(0, 12)}`;
await writeFile("site/index.json", JSON.stringify({ model, articles }));
console.log(`Indexed ${articles.length} articles.`);
