import "./home.css";
import type { ComponentChildren, VNode } from "preact";
import { type Home, ROOMS, type Room, type RoomName } from "./home.ts";

const WIDTH = 176;
const HEIGHT = 168;
const FLOOR = 154;
const SLATS = Array.from({ length: 10 }, (_, index) => index * 6);

function Window({ x, open, moon }: { x: number; open: boolean; moon?: boolean }): VNode {
  return (
    <g transform={`translate(${x} 30)`}>
      <svg width="52" height="60" aria-hidden="true">
        <rect class="sky" width="52" height="60" />
        <path class="hills" d="M0 50q12-11 25-3t27-5v18H0z" />
        <path class="stars" d="M10 20h0M21 33h0M44 36h0M17 14h0" />
        {moon && <path class="moon" d="M42 26a7.5 7.5 0 01-9-10 7.5 7.5 0 109 10z" />}
        <g class="blinds" style={{ translate: `0 ${open ? -51 : 0}px` }}>
          <rect width="52" height="60" />
          <path d={SLATS.map((y) => `M0 ${y + 5.5}h52`).join("")} />
        </g>
      </svg>
      <path class="window-frame" d="M0 0h52v60H0zM-5 61h62" />
    </g>
  );
}

function LivingRoom({ playing }: { playing: boolean }): VNode {
  return (
    <>
      <rect class="clay dark" x="18" y="106" width="92" height="30" rx="8" />
      <rect class="linen" x="28" y="113" width="19" height="17" rx="4" />
      <rect class="clay" x="18" y="129" width="92" height="18" rx="3" />
      <rect class="clay" x="10" y="119" width="14" height="28" rx="6" />
      <rect class="clay" x="104" y="119" width="14" height="28" rx="6" />
      <path class="legs" d="M21 148v5M107 148v5" />
      <rect class="iron" x="136" y="112" width="25" height="42" rx="4" />
      <circle class="cone" cx="148.5" cy="139" r="7.5" />
      <circle class="cone" cx="148.5" cy="122" r="3.5" />
      {playing && (
        <g class="notes">
          <path d="M140 103a2.5 2.5 0 11-1-2V91l5 2" />
          <path d="M155 96a2.5 2.5 0 11-1-2V83l9-2v11a2.5 2.5 0 11-1-2" />
        </g>
      )}
    </>
  );
}

function Thermostat({ temperature }: { temperature: number }): VNode {
  return (
    <>
      <circle class="dial" cx="150.5" cy="58" r="16" />
      <text class="reading" x="151.5" y="62">
        {temperature}°
      </text>
    </>
  );
}

function Kitchen(): VNode {
  return (
    <>
      <rect class="slate" x="10" y="118" width="116" height="36" />
      <path class="seams" d="M48.5 119v35M87.5 119v35M24 126h11M62.5 126h11M101 126h11" />
      <rect class="wood" x="7" y="113" width="122" height="5" rx="1.5" />
      <path class="tap" d="M36 113v-10a5 5 0 0110 0" />
      <path class="clay" d="M88 102h22v7a4 4 0 01-4 4H92a4 4 0 01-4-4zM84 100h30v2.5H84z" />
      <rect class="linen" x="134" y="88" width="33" height="66" rx="4" />
      <path class="seams" d="M134 110h33M140 97v7M140 116v11" />
    </>
  );
}

function Bedroom(): VNode {
  return (
    <>
      <rect class="wood" x="14" y="126" width="26" height="21" rx="2" />
      <path class="legs" d="M18 148v5M36 148v5M56 148v5M160 148v5M24 134h6" />
      <path class="clay" d="M19 121h17v5H19z" />
      <path class="slate" d="M21 117h14v4H21z" />
      <rect class="wood" x="157" y="100" width="8" height="47" rx="3" />
      <rect class="linen" x="54" y="126" width="103" height="16" rx="4" />
      <rect class="linen" x="129" y="116" width="27" height="11" rx="5" />
      <path class="slate" d="M52 130a8 8 0 018-8h64v20H52z" />
      <rect class="wood" x="51" y="141" width="110" height="6" rx="2" />
    </>
  );
}

interface SceneProps {
  room: Room;
  index: number;
  children: ComponentChildren;
  /** What has a light of its own, and so shows in the dark. */
  display: ComponentChildren;
}

function Scene(props: SceneProps): VNode {
  const light = props.room.brightness / 100;
  const lamp = 100;
  return (
    <svg class="scene" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} aria-hidden="true">
      <defs>
        <radialGradient id={`glow-${props.index}`}>
          <stop offset="0" stop-color="#fff8dc" stop-opacity="0.95" />
          <stop offset="1" stop-color="#fff8dc" stop-opacity="0" />
        </radialGradient>
      </defs>
      <rect class="wall" width={WIDTH} height={HEIGHT} />
      <rect class="floor" y={FLOOR} width={WIDTH} height={HEIGHT - FLOOR} />
      <circle
        class="fades"
        cx={lamp}
        cy="46"
        r="92"
        fill={`url(#glow-${props.index})`}
        style={{ opacity: light }}
      />
      <Window x={16} open={props.room.blindsOpen} moon={props.index === 2} />
      {props.children}
      <path class="cord" d={`M${lamp} 0v24`} />
      <circle class="bulb" cx={lamp} cy="39" r="5.5" />
      <path class="iron" d={`M${lamp - 17} 39a17 16 0 0134 0z`} />
      <rect
        class="night fades"
        width={WIDTH}
        height={HEIGHT}
        style={{ opacity: (1 - light) * 0.8 }}
      />
      <path
        class="lit fades"
        d={`M${lamp - 5.5} 39a5.5 5.5 0 0011 0z`}
        style={{ opacity: Math.sqrt(light) }}
      />
      {props.display}
    </svg>
  );
}

function furniture(name: RoomName, { music }: Home): VNode {
  if (name === "living room") return <LivingRoom playing={music !== undefined} />;
  return name === "kitchen" ? <Kitchen /> : <Bedroom />;
}

/** The captions say all that the picture shows. */
export function HomePicture({ home }: { home: Home }): VNode {
  return (
    <section class="card home" aria-label="Home">
      <ul class="rooms plain-list">
        {ROOMS.map((name, index) => {
          const room = home.rooms[name];
          return (
            <li key={name}>
              <Scene
                room={room}
                index={index}
                display={name === "kitchen" && <Thermostat temperature={home.temperature} />}
              >
                {furniture(name, home)}
              </Scene>
              <strong>{name}</strong>
              <p class="hint number">
                <span>Lights {room.brightness > 0 ? `${room.brightness}%` : "off"}</span>{" "}
                <span>Blinds {room.blindsOpen ? "open" : "closed"}</span>
              </p>
            </li>
          );
        })}
      </ul>
      <p class="house hint number">
        <span>Heating {home.temperature} °C</span>{" "}
        <span>{home.music === undefined ? "Music off" : `Playing ${home.music}`}</span>
      </p>
    </section>
  );
}
