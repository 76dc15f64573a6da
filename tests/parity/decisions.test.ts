import { testFloatDecisions } from "./decision-cases.ts";

testFloatDecisions("small");
