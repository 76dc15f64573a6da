// The first of each list is its view's worked example.

import type { Starter } from "./starters.ts";
import type { FormTemplate } from "./template.ts";

type Starters<Kind extends FormTemplate["kind"]> = readonly [
  Starter<FormTemplate<Kind>>,
  ...Starter<FormTemplate<Kind>>[],
];

const SHORT = 48;

/** Indented, but with each list of words and each short parameter on one line. */
function layOut(value: object): string {
  return JSON.stringify(value, null, 2)
    .replace(/\[[^[\]{}]*\]/g, (list) => list.replace(/\n */g, "").replaceAll('","', '", "'))
    .replace(/\{\n[^{}]*\}/g, (leaf) => {
      const line = leaf.replace(/\n */g, " ");
      return line.length <= SHORT ? line : leaf;
    });
}

function record(required: Record<string, object>, optional: Record<string, object> = {}): object {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
  };
}

function tool(name: string, description: string, parameters?: object): object {
  return { name, description, parameters };
}

const text = (description: string): object => ({ type: "string", description });
const number = (description: string): object => ({ type: "number", description });
const date = (description: string): object => ({ type: "string", format: "date", description });
const oneOf = (...words: string[]): object => ({ type: "string", enum: words });
const room = oneOf("living room", "kitchen", "bedroom");

export const TOOL_STARTERS: Starters<"call"> = [
  {
    key: "home",
    sample: "Dim the bedroom lights to 30",
    template: {
      kind: "call",
      name: "A small home",
      description: "Lights, blinds, heating and music. These calls control the picture.",
      json: layOut([
        tool(
          "switch_lights",
          "Turn the lights in a room on or off",
          record({ room, state: oneOf("on", "off") }),
        ),
        tool(
          "dim_lights",
          "Dim or brighten the lights in a room",
          record({
            room,
            brightness: { type: "integer", minimum: 0, maximum: 100, description: "Percent" },
          }),
        ),
        tool(
          "move_blinds",
          "Open or close the blinds in a room",
          record({ room, action: oneOf("open", "close") }),
        ),
        tool(
          "set_thermostat",
          "Set the temperature of the heating",
          record({
            temperature: {
              type: "number",
              minimum: 5,
              maximum: 30,
              description: "Degrees Celsius",
            },
          }),
        ),
        tool(
          "play_music",
          "Play music on the speaker",
          record({ music: text("A song, artist or genre") }),
        ),
        tool("stop_music", "Stop the music"),
      ]),
    },
  },
  {
    key: "assistant",
    sample: "Set a timer for 12 minutes and add oat milk to the shopping list",
    template: {
      kind: "call",
      name: "Pocket assistant",
      description: "Timers, a shopping list, the weather and a calendar.",
      json: layOut([
        tool("set_timer", "Start a countdown timer", record({ minutes: number("Its length") })),
        tool(
          "add_to_shopping_list",
          "Add an item to the shopping list",
          record({ item: text("What to buy") }),
        ),
        tool(
          "get_weather",
          "Get the weather forecast for a city",
          record({ city: text("The city's name") }, { date: date("The day of the forecast") }),
        ),
        tool(
          "create_event",
          "Put an event in the calendar",
          record({ title: text("What the event is"), date: date("Its day") }),
        ),
      ]),
    },
  },
];

const INVOICE = `Harbour Print Ltd
27 Quay Street, Bristol BS1 4DB

Invoice no: INV-2041
Date: 4 January 2027
Payment due: 3 February 2027

Bill to:
Fernleigh Garden Centre
9 Orchard Lane
Bath BA2 6PW

Item                  Qty    Each    Amount
A5 flyers, 500 pack     2   48.00     96.00
Vinyl banner 3 m        1  120.00    120.00
Seed labels            40    1.25     50.00

Subtotal: £266.00
VAT (20%): £53.20
Total: £319.20`;

const BOOKING = `Hello,

I'd like to book a double room at your hotel in Lisbon for three nights, arriving on 14 May 2027. My budget is $1,250.

Kind regards,
Marta Okafor
marta.okafor@example.com`;

export const SCHEMA_STARTERS: Starters<"extract"> = [
  {
    key: "invoice",
    sample: INVOICE,
    template: {
      kind: "extract",
      name: "Invoice",
      description: "Read who is to be paid, for what and by when.",
      json: layOut(
        record({
          number: text("The invoice number"),
          supplier: text("The company that sent the invoice"),
          customer: text("Who is billed"),
          address: text("The customer's address"),
          due: date("The day that payment is due"),
          items: {
            type: "array",
            items: record({
              description: text("What was sold"),
              quantity: { type: "integer" },
              unit_price: number("The price of one"),
            }),
          },
          total: number("The total amount"),
        }),
      ),
    },
  },
  {
    key: "booking",
    sample: BOOKING,
    template: {
      kind: "extract",
      name: "Hotel booking",
      description: "Turn a guest's message into a booking.",
      json: layOut(
        record(
          {
            name: text("The guest's name"),
            city: text("The city of the hotel"),
            room: oneOf("single", "double", "suite"),
            arrival: date("The day of arrival"),
            nights: { type: "integer", description: "The number of nights" },
          },
          {
            budget: number("The budget"),
            email: { ...text("The guest's email address"), format: "email" },
          },
        ),
      ),
    },
  },
];
