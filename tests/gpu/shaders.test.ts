// Every shader of kernels/shaders against a scalar reference, with and without 16-bit floats.

import { after, before, describe } from "node:test";
import { reasonToSkip } from "../../scripts/setup/platforms.ts";
import { isFirefox } from "../support/browser.ts";
import { type Adapter, openLavapipe, openSwiftShader } from "./shaders-adapters.ts";
import { testAttention } from "./shaders-attention.ts";
import { testProducts } from "./shaders-products.ts";
import { testNotANumber, testRows } from "./shaders-rows.ts";

const ADAPTERS = [
  { name: "SwiftShader", open: openSwiftShader, hasHalves: false, skip: isFirefox },
  { name: "lavapipe", open: openLavapipe, hasHalves: true, skip: reasonToSkip("lavapipe") },
];

describe("shaders", { concurrency: ADAPTERS.length }, () => {
  for (const { name, open, hasHalves, skip } of ADAPTERS) {
    describe(`on ${name}`, { skip, concurrency: 1 }, () => {
      let adapter: Adapter | undefined;
      before(async () => {
        adapter = await open();
      });
      after(() => adapter?.close());

      const run: Adapter["run"] = (job) => (adapter as Adapter).run(job);
      for (const test of [testRows, testProducts, testAttention, testNotANumber]) {
        test({ run, hasHalves });
      }
    });
  }
});
