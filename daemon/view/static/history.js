// What has happened in the last day, and when nothing could be seen. Each kind of row has a limit
// of its own, so that no kind pushes out another.

import { fromTemplate, setText, wording } from "./dom.js";

const DAY_MS = 86_400_000;
const ROUTINE = new Set(["activity", "motion"]);
const [MOST_ROUTINE, MOST] = [200, 1000]; // rows of a kind; history.py sends no fewer
const PAGE = Symbol("the page's own link");
const DATE = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit",
});

function describeLength(lengthS) {
  if (lengthS < 100) return `${lengthS.toFixed(1)} s`;
  return lengthS < 6000 ? `${Math.round(lengthS / 60)} min` : `${(lengthS / 3600).toFixed(1)} h`;
}

function describeEvent(event) {
  if (event.topic.endsWith(".start")) return "going on";
  if (!event.topic.endsWith(".end")) return `${Math.round(100 * event.confidence)}%`;
  const isUsual = event.reason === "changed" || (event.topic === "motion.end" && event.reason === "still");
  return describeLength(event.end_s - event.start_s) + (isUsual ? "" : `, ${wording(event.reason)}`);
}

export class History {
  #rows = new Map(); // by key: {kind, atMs, source, element, isOpen, cause}
  #outages = new Map(); // the open ones, by source
  #sources = new Set();

  constructor(root) {
    this.root = root;
    setInterval(() => this.#forget(), 60_000);
  }

  // The journal knows better when a source was out, so its outages replace the page's.
  load({ note, events, outages }) {
    setText(this.root.querySelector(".note"), note);
    if (!events) return;
    for (const [key, row] of this.#rows) if (row.kind === "outage") this.#remove(key);
    for (const source of this.#outages.keys()) if (source !== PAGE) this.#outages.delete(source);
    for (const { source, start, end, cause } of outages) {
      this.#open(source, cause, Date.parse(start)).cause = null; // the next status words it anew
      if (end) this.#close(source, Date.parse(end));
    }
    for (const event of events) this.#putEvent(event, "end not seen");
    this.#forget();
  }

  addEvent(event) {
    this.#putEvent(event, null);
    this.#forget();
  }

  // A cause of null says that the source is being watched.
  setOutage(source, cause, atMs = Date.now()) {
    const open = this.#outages.get(source);
    if (open && cause) open.cause ??= cause;
    if ((open?.cause ?? null) === cause && Boolean(open) === Boolean(cause)) return;
    this.#close(source, atMs);
    if (cause) this.#open(source, cause, atMs);
  }

  // Only a status can tell that an episode is still going on.
  showOpenEpisodes(episodes) {
    for (const [key, row] of this.#rows) {
      if (row.isOpen) setText(row.element.children[2], episodes.has(key) ? "going on" : "end not seen");
    }
  }

  loseLink(atMs) {
    for (const source of this.#outages.keys()) if (source !== PAGE) this.#close(source, atMs);
    this.setOutage(PAGE, "this page was cut off", atMs);
  }

  regainLink() {
    this.setOutage(PAGE, null);
  }

  #putEvent(event, ifOpen) {
    if (event.topic === "activity" && event.label === "fog") return; // it has its episode
    const key = event.episode ?? `${event.run} ${event.topic} ${event.seq}`;
    const isStart = event.topic.endsWith(".start");
    if (isStart && this.#rows.has(key)) return;
    const isLive = event.origin === "live" && event.time;
    const atMs = isLive ? Date.parse(event.time) : Date.now();
    const row = this.#rows.get(key) ?? this.#insert(key, event.topic.split(".")[0], atMs, event.source);
    const [when, what, detail, where] = row.element.children;
    const origin = event.simulated ? "simulated" : event.origin;
    row.isOpen = isStart;
    row.element.dataset.topic = event.topic;
    setText(when, event.time ? DATE.format(new Date(event.time)) : `at ${event.start_s.toFixed(1)} s`);
    setText(what, wording(event.label));
    setText(detail, (isStart && ifOpen) || describeEvent(event));
    setText(where, origin === "live" ? event.source : `${event.source} (${origin})`);
    what.classList.toggle("from-simulation", event.simulated_training);
    if (event.simulated_training) this.root.classList.add("from-simulation");
  }

  #open(source, cause, atMs) {
    const isPage = source === PAGE;
    const row = this.#insert(Symbol(), isPage ? "cut-off" : "outage", atMs, isPage ? null : source);
    const texts = [DATE.format(atMs), cause, "going on", isPage ? "" : source];
    texts.forEach((text, at) => setText(row.element.children[at], text));
    row.element.dataset.topic = row.kind;
    this.#outages.set(source, Object.assign(row, { cause }));
    return row;
  }

  #close(source, atMs) {
    const row = this.#outages.get(source);
    if (!row) return;
    row.endMs = Math.max(atMs, row.atMs);
    setText(row.element.children[2], describeLength((row.endMs - row.atMs) / 1000));
    this.#outages.delete(source);
  }

  #insert(key, kind, atMs, source) {
    const row = { kind, atMs, element: fromTemplate("event") };
    const list = this.root.querySelector(ROUTINE.has(kind) ? ".routine ol" : ".notable ol");
    let next = list.firstElementChild;
    while (next && next.atMs > atMs) next = next.nextElementSibling;
    list.insertBefore(Object.assign(row.element, { atMs }), next);
    this.#rows.set(key, row);
    if (source !== null && this.#sources.size < 2) this.#sources.add(source);
    this.root.classList.toggle("of-several", this.#sources.size > 1);
    return row;
  }

  #forget() {
    const counts = new Map();
    const open = new Set(this.#outages.values());
    for (const [key, row] of [...this.#rows].reverse().sort((a, b) => b[1].atMs - a[1].atMs)) {
      counts.set(row.kind, (counts.get(row.kind) ?? 0) + 1);
      const isRoutine = ROUTINE.has(row.kind);
      const isOver = counts.get(row.kind) > (isRoutine ? MOST_ROUTINE : MOST);
      if (isOver) this.root.querySelector(isRoutine ? ".routine" : ".notable").classList.add("cut");
      if (!open.has(row) && (isOver || (row.endMs ?? row.atMs) < Date.now() - DAY_MS)) this.#remove(key);
    }
  }

  #remove(key) {
    this.#rows.get(key).element.remove();
    this.#rows.delete(key);
  }
}
