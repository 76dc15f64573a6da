import type { TestContext } from "node:test";
import type { Page } from "playwright-core";
import { startMock } from "../support/mock-backends.ts";
import { field, turnRelayOn, type usePage, type VisitOptions } from "./support.ts";

/** A chat server says exactly what a test needs, whatever the model of the day would. */
export function withChatRelay(visit: ReturnType<typeof usePage>) {
  return async (t: TestContext, options: VisitOptions = {}) => {
    const mock = await startMock({ provider: "openai-chat" });
    t.after(() => mock.close());
    const { page } = await visit(t, { ...options, hash: "#tools", allow: [mock.url] });
    await turnRelayOn(page, mock.url);
    return { page, mock };
  };
}

export async function say(page: Page, words: string) {
  await field(page, "Request").fill(words);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: words, exact: true }).waitFor();
}

export function row(page: Page, name: string) {
  return page.getByRole("row").filter({ has: page.getByText(name, { exact: true }) });
}

export function recordStatus(page: Page) {
  return page.getByRole("region", { name: "Record" }).getByRole("status");
}
