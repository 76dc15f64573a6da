import type { TestContext } from "node:test";
import type { Page } from "playwright-core";
import { shareLink } from "../../web/toolkit/templates/index.ts";
import { startMock } from "../support/mock-backends.ts";
import { choice, grid, read, templateOf } from "../toolkit/support.ts";
import { button, download, turnRelayOn, usePage, type VisitOptions } from "./support.ts";

export const TEAM = choice("team", "billing", "shipping");

/** Each `open(t)` is a first visit to the Batch view, with these questions and a mock at hand. */
export function useBatchView() {
  const visit = usePage(["tiny"]);
  return async function open(
    t: TestContext,
    questions: object[] = [TEAM],
    options: VisitOptions = {},
  ) {
    const mock = await startMock();
    t.after(() => mock.close());
    const { hash } = new URL(await shareLink(templateOf(...questions), "https://example.com/"));
    const visited = await visit(t, {
      ...options,
      hash,
      allow: [mock.url, ...(options.allow ?? [])],
    });
    await button(visited.page, "Dismiss").click();
    await visited.page.getByRole("link", { name: "Batch" }).click();
    const sent = () =>
      mock.requests.filter(({ method }) => method === "POST").map(({ text }) => JSON.parse(text));
    return { ...visited, mock, sent, relayOn: () => turnRelayOn(visited.page, mock.url) };
  };
}

export function view(page: Page) {
  return page.locator("[data-view=batch]");
}

export function chooseFile(page: Page, name: string, content: string | Buffer) {
  const file = { name, mimeType: "text/csv", buffer: Buffer.from(content) };
  return view(page).locator("input[type=file]").setInputFiles(file);
}

export function estimate(page: Page) {
  return button(page, /estimate the time$/i).click();
}

export function select(page: Page, name: string) {
  return view(page).getByRole("combobox", { name, exact: true });
}

export function cellsOf(page: Page, table: string | RegExp) {
  return page
    .getByRole("region", { name: table })
    .locator("tr")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent?.trim())),
    );
}

/** The export's rows, each by column name. */
export async function exported(page: Page) {
  const { text } = await download(button(page, "Export CSV"));
  const [header, ...rows] = grid(read(text));
  return rows.map((cells) =>
    Object.fromEntries(header.map((name, column) => [name, cells[column]])),
  );
}

/** The records of each of the browser's stores of batches. */
export function storedBatches(page: Page) {
  return page.evaluate(async () => {
    const result = <Value>(request: IDBRequest<Value>) =>
      new Promise<Value>((done) => request.addEventListener("success", () => done(request.result)));
    const database = await result(indexedDB.open("offhand-batches"));
    const names = [...database.objectStoreNames];
    const reading = database.transaction(names);
    const stores = names.map(async (name) => [
      name,
      await result(reading.objectStore(name).getAll()),
    ]);
    return Object.fromEntries(await Promise.all(stores));
  });
}
