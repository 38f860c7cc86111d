// The panel of one source: its state, the health of its link, its plots and its events.

import { Clock } from "./clock.js";
import { fromTemplate, setMeter, setText, signed, wording } from "./dom.js";
import { Models } from "./models.js";
import { Plots } from "./plots.js";

const LOG_LENGTH = 50;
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

function describeEnd({ topic, label, reason }) {
  if (topic === "motion.end" && reason === "still") return "motion ended";
  return `${wording(label)}: ${wording(reason)}`;
}

export class Source {
  freeze = null; // {episode, startS}; a page opened during a freeze does not know its start
  #run = null;
  #state = "waiting";
  #origin = "live";
  #activity = null;
  #isMoving = false; // an episode of motion is open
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

  remove() {
    this.plots.resizes.disconnect();
    this.root.remove();
  }

  // A new run has a stream time of its own. The list of events is kept.
  enterRun(run) {
    if (run !== this.#run) this.#startAfresh();
    this.#run = run;
  }

  showStatus(status) {
    if (status.stream_s < this.#streamS) this.#startAfresh(); // the stream is played again
    this.#streamS = status.stream_s;
    this.#state = status.state;
    this.#origin = status.simulated ? "simulated" : status.origin;
    this.root.dataset.origin = this.#origin;
    setText(this.#find(".origin"), ORIGINS[this.#origin]);
    if (status.episode === null || TROUBLES.has(status.state)) this.freeze = null;
    else if (status.episode !== this.freeze?.episode) this.freeze = { episode: status.episode };
    this.#isMoving = Boolean(status.episodes?.motion);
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
    this.freeze = null;
    this.#counts = [];
    this.models.switchOff("no daemon");
    for (const value of this.root.querySelectorAll(".rate, .loss, .lag")) setText(value, "–");
    this.#showAntennas([]);
    this.#showState();
  }

  addPicture(picture) {
    if (picture.time_s[0] < this.#picturedS) this.#startAfresh();
    this.#picturedS = picture.time_s[0];
    this.#clock.hear(this.plots.addPicture(picture), performance.now() / 1000);
    this.models.showProbabilities(picture.probabilities);
  }

  addEvent(event) {
    if (event.topic === "gesture") this.plots.addGesture(event);
    if (event.topic === "activity") this.#changeActivity(event.start_s, event.label);
    if (event.topic.startsWith("motion.")) {
      this.#isMoving = event.end_s === null;
      this.plots.markMotion(event);
    }
    if (event.topic === "fog.start") this.freeze = { episode: event.episode, startS: event.start_s };
    if (event.topic === "fog.end" && event.episode === this.freeze?.episode) this.freeze = null;
    if (event.topic !== "activity" || event.label !== "fog") this.#log(event);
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

  #showState() {
    const doing = this.#activity ? wording(this.#activity) : this.#isMoving ? "motion" : "quiet";
    const slow = this.#state === "ok" ? null : (IMPAIRMENTS.get(this.#state) ?? wording(this.#state));
    const text = TROUBLES.get(this.#state) ?? (this.freeze ? "freeze" : (slow ?? doing));
    setText(this.#find(".state"), text);
    this.root.dataset.state = this.freeze ? "frozen" : this.#state;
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

  #log(event) {
    const row = fromTemplate("event");
    const [when, what, detail] = row.children;
    const isEnd = event.topic.endsWith(".end");
    const lengthS = isEnd ? event.end_s - event.start_s : 0;
    const time = new Date(Date.parse(event.time) + 1000 * lengthS).toLocaleTimeString("en-GB");
    row.dataset.topic = event.topic;
    setText(when, event.time ? time : `${(event.start_s + lengthS).toFixed(1)} s`);
    setText(what, isEnd ? describeEnd(event) : wording(event.label));
    setText(detail, isEnd ? `${lengthS.toFixed(1)} s` : `${Math.round(100 * event.confidence)}%`);
    const list = this.#find(".log ol");
    if (event.simulated_training) {
      what.classList.add("from-simulation");
      list.parentNode.classList.add("from-simulation");
    }
    list.prepend(row);
    list.children[LOG_LENGTH]?.remove();
  }
}
