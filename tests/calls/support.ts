import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

export const NOW = "2026-06-15T10:00:00+02:00";

export const object = (properties, required = []) => ({ type: "object", properties, required });
const text = (description) => ({ type: "string", description });

export const LIGHTS = {
  name: "set_brightness",
  description: "Dim or brighten the lights of a room",
  parameters: object(
    {
      room: text("The room that the lights are in"),
      level: { type: "integer", minimum: 0, maximum: 100, description: "Brightness in percent" },
    },
    ["room", "level"],
  ),
};

export const TOOLS = [
  LIGHTS,
  {
    name: "start_timer",
    description: "Start a countdown timer",
    parameters: object(
      { minutes: { type: "integer", description: "Length in minutes" }, label: text("Its name") },
      ["minutes"],
    ),
  },
  {
    name: "book_table",
    description: "Reserve a table at a restaurant",
    parameters: object(
      {
        guests: { type: "integer", description: "Number of people" },
        day: { type: "string", format: "date", description: "Day of the reservation" },
        at: text("Time of the reservation, as HH:MM"),
        seating: { enum: ["indoor", "outdoor"], description: "Where to sit" },
      },
      ["guests"],
    ),
  },
  {
    name: "set_wifi",
    description: "Turn Wi-Fi on or off",
    parameters: object({ enabled: { type: "boolean", description: "Whether it is on" } }, [
      "enabled",
    ]),
  },
  {
    name: "add_to_shopping_list",
    description: "Add items to the shopping list",
    parameters: object(
      { items: { type: "array", items: { type: "string" }, description: "Things to buy" } },
      ["items"],
    ),
  },
];

const ajv = new Ajv2020({ strict: false });
addFormats.default(ajv);

export const made = ({ calls }) => calls.map((call) => [call.name, call.arguments]);

export const isValid = (schema, value) => ajv.validate(schema, value);
