import { load } from "./offhand/index.js";

const MOST_RESULTS = 4;
/** Under this cosine, a passage is about something else. Each model needs its own. */
const LEAST_SCORE = 0.2;

const input = document.querySelector("input");
const status = document.querySelector("output");
const list = document.querySelector("ol");
const template = document.querySelector("template");

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** The articles that are nearest to the query, each by its best passage. */
function rank(articles, query) {
  return articles
    .map((article) =>
      article.passages
        .map(({ span, embedding }) => ({ ...article, span, score: dot(embedding, query) }))
        .reduce((best, other) => (other.score > best.score ? other : best)),
    )
    .filter(({ score }) => score >= LEAST_SCORE)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_RESULTS);
}

function itemFor({ title, text, span }) {
  const item = template.content.cloneNode(true);
  item.querySelector("h2").textContent = title;
  if (!span) {
    item.querySelector(".article").textContent = text;
    return item;
  }
  const mark = document.createElement("mark");
  mark.textContent = text.slice(...span);
  item.querySelector(".passage").textContent = mark.textContent;
  item.querySelector(".article").append(text.slice(0, span[0]), mark, text.slice(span[1]));
  return item;
}

function show(results, message) {
  list.replaceChildren(...results.map(itemFor));
  status.value = message;
}

let latest;
async function search(offhand, articles) {
  latest?.abort();
  latest = new AbortController();
  const { signal } = latest;
  const text = input.value.trim();
  if (!text) return show(articles, "What you type stays on this device.");
  try {
    const { embeddings } = await offhand.embed({ texts: [text], kind: "query" }, { signal });
    if (signal.aborted) return;
    const results = rank(articles, embeddings[0]);
    show(results, results.length > 0 ? `Best matches for “${text}”` : "Nothing matches that.");
  } catch (error) {
    if (!signal.aborted) show([], error.message);
  }
}

try {
  const { model, articles } = await (await fetch("index.json", { cache: "no-cache" })).json();
  // The articles can be read without the model.
  show(articles, "Loading search");
  const offhand = await load({
    model,
    tasks: ["embed"],
    onProgress: ({ loaded, total }) => {
      status.value = `Loading search: ${Math.floor((100 * loaded) / total)}%`;
    },
  });
  input.addEventListener("input", () => search(offhand, articles));
  search(offhand, articles);
} catch (error) {
  status.value = `Search is not available. ${error.message}`;
}
