import assert from "node:assert/strict";
import { test } from "node:test";
import { fieldsOf, messageOf, wordVerdict } from "../../web/page/ui/errors.ts";
import { type ErrorCode, OffhandError } from "../../web/sdk/index.ts";

const DEVELOPER = "Raise `timeoutMs`, check `apiKey` and CORS, or set sliding_window.";

const errorOf = (code: ErrorCode, reason: string, details = {}) =>
  new OffhandError(code, DEVELOPER, { reason, ...details });

test("a failure never shows the developer's message, even for a reason that is new", () => {
  const codes = ["backend_failed", "model_unavailable", "timeout", "busy", "remote_not_allowed"];
  for (const code of codes as ErrorCode[]) {
    for (const reason of ["hash_mismatch", "unreachable", "no_reply", "unheard_of"]) {
      assert.doesNotMatch(messageOf(errorOf(code, reason)), /`|CORS|_|SHA/);
    }
  }
});

test("one reason is worded by its code, and where another error quotes it", () => {
  assert.match(messageOf(errorOf("model_unavailable", "unauthorized")), /^No model was found/);
  const cause = errorOf("backend_failed", "unauthorized");
  const quoting = new Error(`Stopped. ${cause.message}`, { cause });
  assert.match(messageOf(quoting), /^Stopped\. The relay refused the key[^`]*$/);
});

test("a refusal's reason words its first field, and the others keep their own messages", () => {
  const other = { pointer: "/questions/team/criteria", message: "Kev needs 2 labels or more." };
  const fields = [{ pointer: "/state", message: DEVELOPER }, other];
  const details = { fields, tokens: 3000, limit: 2048 };
  const error = errorOf("ineligible", "too_long", details);
  const [first, second] = fieldsOf(error);
  assert.match(first.message, /^The text is too long: it needs at least 3,000 tokens.*2,048/);
  assert.deepEqual(second, other);
  assert.equal(messageOf(error), `${first.message} Question “team”: ${other.message}`);
  const verdict = wordVerdict({ backend: "b", eligible: false, reason: "too_long", ...details });
  assert.deepEqual([verdict.fields, verdict.message], [fieldsOf(error), messageOf(error)]);
});
