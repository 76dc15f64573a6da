import { choice } from "./support.ts";

/** Its labels say nothing of the rows, so only teaching can get them right. */
export const DESK = choice("desk", "north", "south");

const MONEY = [
  "My invoice shows the wrong amount.",
  "I was charged twice this month.",
  "Please refund my last payment.",
  "Why did my monthly fee go up?",
  "My credit card was declined at checkout.",
  "Send me a receipt for the payment.",
  "There is a charge on my bill that I do not know.",
  "Can I pay the invoice by bank transfer?",
  "The discount is missing from my bill.",
  "You billed me after I cancelled.",
  "The tax on my invoice is too high.",
  "When will the refund reach my card?",
];

const DELIVERIES = [
  "My parcel has not arrived.",
  "The courier left the box at the wrong house.",
  "Tracking has not moved for a week.",
  "Do you deliver to Iceland?",
  "The package came crushed.",
  "When will you ship my order?",
  "I missed the delivery driver today.",
  "Can the parcel go to a locker?",
  "My shipment is stuck in customs.",
  "Change the delivery address of my package.",
  "The tracking number does not work.",
  "Only one of my two boxes was delivered.",
];

/** Model-labelled CSV rows of text and desk, with the two desks in turn. */
export const DESK_ROWS = MONEY.flatMap((text, row) => [
  `${text},north`,
  `${DELIVERIES[row]},south`,
]);

/** The same texts with a rare answer, whose three rows have nothing in common to learn. */
export const RARE_ROWS = DESK_ROWS.map((row, index) =>
  row.replace(/\w+$/, index % 7 === 6 ? "south" : "north"),
);
