// The panel of one source: its state, the health of its link, and its plots.

import { Clock } from "./clock.js";
import { fromTemplate, setMeter, setText, signed, wording } from "./dom.js";
import { Models } from "./models.js";
import { Plots } from "./plots.js";

const GESTURE_MS = 3000; // for which one stands in the headline
const LOSS_OVER = 10; // statuses, which come each second
const [WEAK_DBM, STRONG_DBM] = [-90, -25];
const ORIGINS = { live: "Live", replay: "Replay", simulated: "Simulated" };
const TROUBLES = new Map([
  ["waiting", "Waiting for packets"],
  ["no_signal", "No signal"],
  ["too_fast", "Too many packets"],
  ["ended", "Stream ended"],
  ["gone", "Not being watched"],
]);
const IMPAIRMENTS = new Map([
  ["too_slow", "Link too slow"],
  ["model_failed", "A model has failed"],
]);

export class Source {
  freeze = null; // {episode, startS}; a page opened during a freeze does not know its start
  #run = null;
  #state = "waiting";
  #origin = "live";
  #isLive = true;
  #activity = null;
  #episodes = new Map(); // the labels of the open ones, by kind; null if not known
  #gesture = null;
  #watching = []; // the tasks whose models are on
  #streamS = 0; // of the latest status
  #picturedS = 0;
  #counts = []; // [packets, dropped]
  #clock = new Clock();

  constructor(name, parent) {
    this.name = name;
    this.root = parent.appendChild(fromTemplate("source"));
    this.plots = new Plots(this.#find(".plots"));
    this.models = new Models(this.#find(".models"));
    setText(this.#find("h2"), name);
  }

  // Why the source is not wholly watched, or null. A replay that has ended lacks nothing.
  get trouble() {
    if (this.#state === "ok") return this.#watching.length ? null : "No model is on";
    if (this.#state === "ended" && !this.#isLive) return null;
    return TROUBLES.get(this.#state) ?? IMPAIRMENTS.get(this.#state) ?? wording(this.#state);
  }

  remove() {
    this.plots.resizes.disconnect();
    this.root.remove();
  }

  // A new run has a stream time of its own.
  enterRun(run) {
    if (run !== this.#run) this.#startAfresh();
    this.#run = run;
  }

  showStatus(status) {
    if (status.stream_s < this.#streamS) this.#startAfresh(); // the stream is played again
    this.#streamS = status.stream_s;
    this.#state = status.state;
    this.#origin = status.simulated ? "simulated" : status.origin;
    this.#isLive = status.origin === "live";
    this.root.dataset.origin = this.#origin;
    setText(this.#find(".origin"), ORIGINS[this.#origin]);
    if (status.episode === null || TROUBLES.has(status.state)) this.freeze = null;
    else if (status.episode !== this.freeze?.episode) this.freeze = { episode: status.episode };
    const kinds = Object.keys(status.episodes);
    for (const kind of kinds.filter((it) => !this.#episodes.has(it))) {
      this.plots.markEpisode(kind, { start_s: status.stream_s, label: kind }); // it began unseen
    }
    this.#episodes = new Map(kinds.map((kind) => [kind, this.#episodes.get(kind) ?? null]));
    this.#watching = Object.values(status.models).filter((it) => it.on).map((it) => it.task);
    if (status.activity !== this.#activity) this.#changeActivity(status.stream_s, status.activity);
    // A very slow link makes no pictures, and its plots must still move.
    const nowS = performance.now() / 1000;
    if (status.state === "too_slow" && !this.#clock.isHearing(nowS)) {
      this.#clock.hear(status.stream_s, nowS);
    }
    this.models.showStatus(status.models);
    this.#showHealth(status);
    this.#showState();
  }

  loseDaemon() {
    this.#state = "gone";
    this.freeze = this.#gesture = null;
    this.#counts = [];
    this.models.switchOff("not connected");
    for (const value of this.root.querySelectorAll(".rate, .loss, .lag, .level")) setText(value, "–");
    this.#showAntennas([]);
    this.#showState();
  }

  addPicture(picture) {
    if (picture.time_s[0] < this.#picturedS) this.#startAfresh();
    this.#picturedS = picture.time_s[0];
    this.#clock.hear(this.plots.addPicture(picture), performance.now() / 1000);
    setText(this.#find(".level"), `${signed(picture.motion_db.at(-1))} dB`);
    this.models.showProbabilities(picture.probabilities);
  }

  addEvent(event) {
    const [kind, edge] = event.topic.split(".");
    if (event.topic === "gesture") this.#showGesture(event);
    if (event.topic === "activity") this.#changeActivity(event.start_s, event.label);
    if (edge && kind !== "fog") {
      if (edge === "start") this.#episodes.set(kind, event.label);
      else this.#episodes.delete(kind);
      this.plots.markEpisode(kind, event);
    }
    if (event.topic === "fog.start") this.freeze = { episode: event.episode, startS: event.start_s };
    if (event.topic === "fog.end" && event.episode === this.freeze?.episode) this.freeze = null;
    this.#showState();
  }

  animate(nowS) {
    this.#clock.tick(nowS, this.#state === "gone" || this.#state === "ended");
    this.plots.show(this.#clock.shownS ?? 0);
  }

  describeFreeze() {
    const lengthS = Math.max(this.#clock.shownS, this.#streamS) - this.freeze.startS;
    const origin = this.#origin === "live" ? "" : ` (${this.#origin})`;
    return `${this.name}${origin}${lengthS >= 0 ? `  ·  ${lengthS.toFixed(0)} s` : ""}`;
  }

  #find(selector) {
    return this.root.querySelector(selector);
  }

  #startAfresh() {
    this.plots.clear();
    this.#clock = new Clock();
    this.#streamS = this.#picturedS = 0;
    this.#counts = [];
    this.freeze = this.#activity = null;
  }

  #changeActivity(startS, label) {
    this.#activity = label;
    this.plots.changeActivity(startS, label);
  }

  #showGesture(event) {
    this.plots.addGesture(event);
    this.#gesture = event;
    setTimeout(() => {
      if (this.#gesture === event) this.#gesture = null;
      this.#showState();
    }, GESTURE_MS);
  }

  #showState() {
    const isSilent = TROUBLES.has(this.#state);
    const gesture = !isSilent && !this.freeze && this.#gesture ? wording(this.#gesture.label) : null;
    const news = TROUBLES.get(this.#state) ?? (this.freeze ? "freeze" : gesture);
    setText(this.#find(".state"), news ?? this.trouble ?? this.#describeDoing());
    if (isSilent) setText(this.#find(".level"), "–");
    this.root.dataset.state = this.freeze ? "frozen" : gesture ? "gesture" : this.#state;
    this.root.classList.toggle("troubled", this.trouble !== null && this.#state !== "gone");
  }

  #describeDoing() {
    const [, own] = [...this.#episodes].find(([kind, label]) => kind !== "motion" && label) ?? [];
    if (own ?? this.#activity) return wording(own ?? this.#activity);
    if (this.#episodes.has("motion")) return "motion";
    return this.#watching.includes("motion") ? "quiet" : "watching";
  }

  #showHealth({ rate_hz: rateHz, packets, dropped, lag_s: lagS, rss_dbm: rss }) {
    this.#counts = [...this.#counts.slice(-LOSS_OVER), [packets, dropped]];
    const [got, lost] = [packets - this.#counts[0][0], dropped - this.#counts[0][1]];
    // A replay counts its packets as it reads them, many seconds at a time.
    const share = got ? lost / (got + lost) : dropped / (packets + dropped);
    const isTimed = rateHz > 0 && this.#origin === "live";
    setText(this.#find(".rate"), `${Math.round(rateHz).toLocaleString("en")} Hz`);
    setText(this.#find(".loss"), rateHz && share >= 0 ? `${(100 * share).toFixed(1)}%` : "–");
    this.#find(".loss").classList.toggle("bad", share > 0.05);
    setText(this.#find(".lag"), isTimed ? `${Math.round(1000 * lagS)} ms` : "–");
    this.#find(".lag").classList.toggle("bad", lagS > 0.5);
    this.#showAntennas(rss);
  }

  #showAntennas(rss) {
    for (let at = this.root.querySelectorAll(".antenna").length; at < rss.length; at++) {
      const row = this.#find(".lag").closest("dl").appendChild(fromTemplate("antenna"));
      setText(row.firstChild, `Antenna ${String.fromCharCode(65 + at)}`);
    }
    this.root.querySelectorAll(".antenna dd").forEach(({ children: [figure, meter] }, at) => {
      const isHeard = (rss[at] ?? null) !== null;
      setText(figure, isHeard ? `${signed(rss[at])} dBm` : "–");
      setMeter(meter, isHeard ? (rss[at] - WEAK_DBM) / (STRONG_DBM - WEAK_DBM) : 0);
    });
  }
}
