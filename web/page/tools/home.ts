// The simulated home. Tools can be edited, so it trusts no call to have the arguments it needs.

import * as z from "zod/mini";

export const ROOMS = ["living room", "kitchen", "bedroom"] as const;
export type RoomName = (typeof ROOMS)[number];

export interface Room {
  /** In percent, and 0 is off. */
  brightness: number;
  blindsOpen: boolean;
}

export interface Home {
  rooms: Record<RoomName, Room>;
  temperature: number;
  music?: string;
}

export const EVENING: Home = {
  rooms: {
    "living room": { brightness: 70, blindsOpen: true },
    kitchen: { brightness: 0, blindsOpen: false },
    bedroom: { brightness: 100, blindsOpen: true },
  },
  temperature: 20,
};

export interface Effect {
  home: Home;
  /** What happened, for the user. */
  report: string;
}

type Device = (home: Home, given: unknown) => Effect | undefined;

function device<Shape extends z.core.$ZodShape>(
  shape: Shape,
  act: (home: Home, values: z.output<z.ZodMiniObject<Shape>>) => Effect,
): Device {
  return (home, given) => {
    const parsed = z.object(shape).safeParse(given);
    return parsed.success ? act(home, parsed.data) : undefined;
  };
}

function inRoom(home: Home, name: RoomName, change: Partial<Room>): Home {
  return { ...home, rooms: { ...home.rooms, [name]: { ...home.rooms[name], ...change } } };
}

const room = z.literal(ROOMS);
/** The devices are set in tenths, so 70 °F is 21.1 °C. */
const between = (least: number, most: number): z.ZodMiniType<number> =>
  z.pipe(
    z.number().check(z.gte(least), z.lte(most)),
    z.transform((setting) => Math.round(setting * 10) / 10),
  );

const DEVICES = new Map(
  Object.entries({
    switch_lights: device({ room, state: z.literal(["on", "off"]) }, (home, { room, state }) => ({
      home: inRoom(home, room, { brightness: state === "on" ? 100 : 0 }),
      report: `The ${room} lights are ${state}.`,
    })),
    dim_lights: device({ room, brightness: between(0, 100) }, (home, { room, brightness }) => ({
      home: inRoom(home, room, { brightness }),
      report: `The ${room} lights are at ${brightness}%.`,
    })),
    move_blinds: device(
      { room, action: z.literal(["open", "close"]) },
      (home, { room, action }) => ({
        home: inRoom(home, room, { blindsOpen: action === "open" }),
        report: `The ${room} blinds are ${action === "open" ? "open" : "closed"}.`,
      }),
    ),
    set_thermostat: device({ temperature: between(-99, 99) }, (home, { temperature }) => ({
      home: { ...home, temperature },
      report: `The heating is set to ${temperature} °C.`,
    })),
    play_music: device({ music: z.string() }, (home, { music }) => ({
      home: { ...home, music },
      report: `Playing “${music}”.`,
    })),
    stop_music: device({}, (home) => ({
      home: { ...home, music: undefined },
      report: "The music is off.",
    })),
  }),
);

export function hasDevice(tool: string): boolean {
  return DEVICES.has(tool);
}

/** Undefined when the home has no such device, or cannot do that with it. */
export function carryOut(
  home: Home,
  call: { name: string; arguments: unknown },
): Effect | undefined {
  return DEVICES.get(call.name)?.(home, call.arguments);
}
