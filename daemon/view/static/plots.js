// The four scrolling plots of a source. Each is a tape that is drawn when a picture comes and
// only moved in between, which costs the browser next to nothing.

import { setText, signed, wording } from "./dom.js";
import { Ramp } from "./ramp.js";

const WINDOW_S = 30; // as the axis in index.html says
const TAPE_S = 36; // as wide as style.css makes it
const FRAME_RATE_HZ = 8;
const MIDDLE_S = 0.25; // a frame describes the half second before its time
const COLUMNS = TAPE_S * FRAME_RATE_HZ;
const MOTION_DB = 35;

const AMPLITUDE_COLOURS = ["#12123a", "#28457f", "#1f8a96", "#5ec980", "#f3ee8a"];
const DOPPLER = new Ramp(0, 35, ["#090b16", "#3d1767", "#a32f77", "#f4784f", "#fdf0b2"]);
const ACTIVITY_COLOURS = new Map([
  ["still", "#2a3644"], ["stop", "#27796a"], ["sit_stand", "#6a53a3"],
  ["slow_walk", "#2c6aa5"], ["fast_walk", "#0b8fc4"], ["other", "#55657a"], ["fog", "#d92b35"],
]);

export class Plots {
  #frames = []; // {timeS, amplitude, doppler, motion}, oldest first
  #activities = []; // {startS, endS, label}
  #gestures = [];
  #episodes = []; // also with their kind
  #edgeS = 0; // the time at the tapes' right edge
  #gateDb = 0;
  #binsHz = [];
  #highestHz = 0; // that the link's rate resolves
  #amplitude = new Ramp(-1, 1, AMPLITUDE_COLOURS);
  #isStale = true;

  constructor(root) {
    const lane = (name) => root.querySelector(`.lane.${name}`);
    this.lanes = Object.fromEntries(
      ["amplitude", "doppler", "motion", "events"].map((name) => [name, lane(name)]),
    );
    this.tapes = root.querySelectorAll(".tape");
    DOPPLER.explain(lane("doppler").querySelector(".key"), "dB above the noise");
    for (const [label, colour] of ACTIVITY_COLOURS) {
      const item = root.querySelector(".legend").appendChild(document.createElement("li"));
      item.style.setProperty("--colour", colour);
      setText(item, wording(label));
    }
    this.resizes = new ResizeObserver(() => (this.#isStale = true));
    this.resizes.observe(root);
  }

  clear() {
    [this.#frames, this.#activities, this.#gestures, this.#episodes] = [[], [], [], []];
    this.#edgeS = 0;
    this.#isStale = true;
  }

  addPicture(picture) {
    if (!this.#binsHz.length) this.#label(picture);
    picture.time_s.forEach((timeS, at) => {
      this.#frames.push({
        timeS: timeS - MIDDLE_S,
        amplitude: picture.amplitude_db[at],
        doppler: picture.doppler_db[at],
        motion: picture.motion_db[at],
        rateHz: picture.rate_hz[at] ?? Infinity,
      });
    });
    this.#edgeS = this.#frames.at(-1).timeS;
    this.#forget(this.#edgeS);
    return this.#edgeS;
  }

  // A null label says that the activity is no longer known.
  changeActivity(startS, label) {
    this.#activities = this.#activities.filter((span) => span.startS < startS);
    const last = this.#activities.at(-1);
    if (last) last.endS = Math.min(last.endS, startS);
    if (label !== null) this.#activities.push({ startS, endS: Infinity, label });
    this.#forget(startS);
  }

  addGesture({ start_s: startS, end_s: endS, label }) {
    this.#gestures.push({ startS, endS: endS ?? startS, label });
    this.#forget(startS);
  }

  // An episode's end takes the place of its start.
  markEpisode(kind, { start_s: startS, end_s: endS, label }) {
    this.#episodes = this.#episodes.filter((span) => span.endS !== Infinity || span.kind !== kind);
    this.#episodes.push({ kind, startS, endS: endS ?? Infinity, label });
    this.#forget(startS);
  }

  show(shownS) {
    if (this.#isStale) {
      this.#isStale = false;
      this.#fitAmplitude();
      this.#drawHeat("amplitude", this.#amplitude, [...(this.#frames.at(-1)?.amplitude ?? []).keys()]);
      this.#drawHeat("doppler", DOPPLER, this.#fitDoppler());
      this.#drawMotion();
      this.#drawEvents();
    }
    const aheadS = Math.max(this.#edgeS - shownS, -WINDOW_S);
    for (const tape of this.tapes) tape.style.transform = `translateX(${(100 * aheadS) / TAPE_S}%)`;
  }

  #forget(nowS) {
    const oldestS = nowS - TAPE_S;
    this.#frames = this.#frames.filter((frame) => frame.timeS > oldestS).slice(-COLUMNS);
    this.#activities = this.#activities.filter((span) => span.endS > oldestS);
    this.#gestures = this.#gestures.filter((span) => span.endS > oldestS);
    this.#episodes = this.#episodes.filter((span) => span.endS > oldestS);
    this.#isStale = true;
  }

  #label({ doppler_hz: bins, gate_db: gateDb }) {
    this.#binsHz = bins;
    const levels = [15, 25].map((db) => [db / MOTION_DB, `${db} dB`]);
    placeTicks(this.lanes.motion, [[gateDb / MOTION_DB, "gate"], ...levels]);
    this.#gateDb = gateDb;
    const gate = this.lanes.motion.querySelector(".gate");
    gate.style.bottom = `${(100 * gateDb) / MOTION_DB}%`;
    gate.hidden = false;
  }

  // The bins to draw: those that the link's rate resolves, up to a round number.
  #fitDoppler() {
    const ratesHz = this.#frames.map((frame) => frame.rateHz).sort((a, b) => a - b);
    const nyquistHz = (ratesHz[ratesHz.length >> 1] ?? 0) / 2;
    const highestHz = [10, 16, 30, 50].find((hz) => nyquistHz <= 1.15 * hz) ?? 98;
    const bins = [...this.#binsHz.keys()].filter((at) => Math.abs(this.#binsHz[at]) <= highestHz);
    if (highestHz !== this.#highestHz && bins.length) {
      this.#highestHz = highestHz;
      const stepHz = highestHz > 16 ? 10 : 2;
      const markHz = Math.round((0.8 * highestHz) / stepHz) * stepHz;
      const place = (hz) => 0.5 + hz / (2 * highestHz + 2);
      placeTicks(this.lanes.doppler, [-markHz, 0, markHz].map((hz) => [place(hz), `${signed(hz)} Hz`]));
    }
    return bins;
  }

  // Rooms differ by tens of dB. The scale follows in whole steps, and is slow to narrow.
  #fitAmplitude() {
    if (!this.#frames.length) return;
    const levels = Float32Array.from(this.#frames.flatMap((frame) => frame.amplitude)).sort();
    const [low, high] = [0.02, 0.99].map((share) => levels[Math.floor(share * levels.length)]);
    const ramp = this.#amplitude;
    if (low < ramp.low || low > ramp.low + 2) ramp.low = Math.floor(low);
    if (high >= ramp.high || high < ramp.high - 2) ramp.high = Math.floor(high) + 1;
    ramp.explain(this.lanes.amplitude.querySelector(".key"), "dB against the mean");
  }

  // One pixel for each frame and row; the browser stretches it.
  #drawHeat(name, ramp, bins) {
    const canvas = this.lanes[name].querySelector("canvas");
    const height = Math.max(bins.length, 1);
    if (canvas.height !== height) Object.assign(canvas, { width: COLUMNS, height });
    const image = new ImageData(COLUMNS, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (const frame of this.#frames) {
      const x = COLUMNS - 1 - Math.round((this.#edgeS - frame.timeS) * FRAME_RATE_HZ);
      if (x < 0) continue;
      bins.forEach((at, row) => {
        pixels[(height - 1 - row) * COLUMNS + x] = ramp.colour(frame[name][at]);
      });
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  // A cleared canvas in CSS pixels, with the background filled in wherever there was a signal.
  #sheet(name) {
    const canvas = this.lanes[name].querySelector("canvas");
    const { clientWidth: width, clientHeight: height } = canvas;
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const x = (timeS) => width * (1 - Math.max(this.#edgeS - timeS, 0) / TAPE_S);
    const segments = [];
    this.#frames.forEach((frame, at) => {
      const follows = frame.timeS - this.#frames[at - 1]?.timeS < 1.5 / FRAME_RATE_HZ;
      if (follows) segments.at(-1).push(frame);
      else segments.push([frame]);
    });
    const signal = new Path2D();
    for (const frames of segments) {
      const left = x(frames[0].timeS - 1 / FRAME_RATE_HZ);
      signal.rect(left, 0, x(frames.at(-1).timeS) - left, height);
    }
    pen.fillStyle = "#090d13";
    pen.fill(signal);
    return { pen, x, width, height, segments, signal };
  }

  #drawMotion() {
    const { pen, x, height, segments } = this.#sheet("motion");
    const y = (db) => height * (1 - Math.min(Math.max(db / MOTION_DB, 0.01), 0.99));
    const byLevel = (above, below) => {
      const paint = pen.createLinearGradient(0, 0, 0, height);
      for (const colour of [above, below]) paint.addColorStop(y(this.#gateDb) / height, colour);
      return paint;
    };
    pen.strokeStyle = byLevel("#5cc8ff", "#8595a7");
    pen.fillStyle = byLevel("#5cc8ff38", "#8595a720");
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    for (const frames of segments) {
      pen.beginPath();
      for (const frame of frames) pen.lineTo(x(frame.timeS), y(frame.motion));
      pen.stroke();
      pen.lineTo(x(frames.at(-1).timeS), height);
      pen.lineTo(x(frames[0].timeS), height);
      pen.fill();
    }
  }

  #drawEvents() {
    const { pen, x, width, height, signal } = this.#sheet("events");
    const row = height / 3;
    const leftmost = x(this.#edgeS - WINDOW_S);
    pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    pen.textBaseline = "middle";
    const room = (label) => pen.measureText(wording(label)).width + 10;
    const block = (label, left, right, top, colour) => {
      pen.fillStyle = colour;
      pen.fillRect(left, top + 2, Math.max(right - left - 1, 1), row - 4);
      if (right - left < room(label) - 1) return;
      // A block that is leaving the window takes its name along at its end.
      const textX = left >= leftmost ? left : right - room(label);
      pen.fillStyle = "#fff";
      pen.fillText(wording(label), textX + 5, top + row / 2 + 1);
    };
    pen.save();
    pen.clip(signal);
    for (const { startS, endS, label } of this.#activities) {
      block(label, x(startS), x(endS), row, ACTIVITY_COLOURS.get(label) ?? ACTIVITY_COLOURS.get("other"));
    }
    for (const { kind, startS, endS, label } of this.#episodes) {
      block(label, x(startS), x(endS), ...(kind === "motion" ? [2 * row, "#1f6f8b"] : [0, "#8a6a1f"]));
    }
    pen.restore();
    for (const { startS, endS, label } of this.#gestures) {
      const right = Math.min(Math.max(x(endS), x(startS) + room(label)), width);
      block(label, Math.min(x(startS), right - room(label)), right, 0, "#17804f");
    }
  }
}

function placeTicks(lane, marks) {
  const ticks = marks.map(([share, text]) => {
    const tick = document.createElement("span");
    tick.className = "tick";
    tick.style.bottom = `${100 * share}%`;
    setText(tick, text);
    return tick;
  });
  lane.querySelector(".scale").replaceChildren(...ticks);
}
