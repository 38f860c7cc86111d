// Follows the bus, keeps a panel for each source, and shows what concerns the whole page.

import { setText } from "./dom.js";
import { History } from "./history.js";
import { Link } from "./link.js";
import { Source } from "./source.js";

const GONE_AFTER_MS = 3000; // of silence, before the bus says that the daemon is gone
const sources = new Map();
const [panels, link, summary, bus, freeze, outage, trouble, journal] = [
  "#sources", "#link", "#summary", "#bus", "#freeze", "#outage", "#trouble", "#journal",
].map((selector) => document.querySelector(selector));
const history = new History(document.querySelector("#history"));
let latest = null; // status
let ifClosed = "Start it again, and this page will carry on.";

function receive(message) {
  if (message.topic === "view.hello") {
    setText(bus, message.bus.join(" or "));
    const after = message.keeps_port ? "this page will carry on" : "open the address that it prints";
    ifClosed = `Start it again, and ${after}.`;
    history.regainLink();
    if (document.body.dataset.link === "down") showOutage("Looking for the daemon", "");
  } else if (message.topic === "view.error") {
    ifClosed = message.message;
  } else if (message.topic === "view.history") {
    history.load(message);
  } else if (message.topic === "daemon.gone") {
    loseDaemon(message.reason === "stopped");
  } else if (message.topic === "status") {
    showStatus(message);
  } else if (message.topic === "picture") {
    sourceOf(message.source, message.run).addPicture(message);
  } else {
    sourceOf(message.source, message.run).addEvent(message);
    history.addEvent(message);
  }
}

function sourceOf(name, run) {
  if (!sources.has(name)) sources.set(name, new Source(name, panels));
  const source = sources.get(name);
  source.enterRun(run);
  return source;
}

function showStatus(status) {
  latest = status;
  showLink("up", "Connected");
  journal.hidden = !status.journal?.error;
  setText(journal, `The journal cannot be written: ${status.journal?.error}`);
  for (const [name, source] of sources) {
    if (!Object.hasOwn(status.sources, name)) {
      source.remove();
      sources.delete(name);
    }
  }
  const episodes = [];
  for (const [name, health] of Object.entries(status.sources)) {
    const source = sourceOf(name, status.run);
    source.showStatus(health);
    episodes.push(health.episode, ...Object.values(health.episodes));
    if (health.origin === "live" && !status.stopping) {
      history.setOutage(name, source.trouble?.toLowerCase() ?? null);
    }
  }
  history.showOpenEpisodes(new Set(episodes));
}

function loseDaemon(hasStopped) {
  const live = Object.keys(latest?.sources ?? {}).filter((it) => latest.sources[it].origin === "live");
  if (!latest) showOutage("No daemon", "Start csid run, and this page will find it.");
  else if (live.length) {
    const what = hasStopped ? "It has stopped" : "It does not answer";
    showOutage("Daemon gone", `${what}. Nothing is being watched; the plots are old.`);
    const since = hasStopped ? ["csid stopped"] : ["csid does not answer", Date.now() - GONE_AFTER_MS];
    for (const name of live) history.setOutage(name, ...since);
  } else if (latest.stopping) showLink("ended", "The replay has ended");
  else showOutage("The replay has broken off", "It does not answer; the plots are old.");
}

function loseLink(sinceMs, hasStalled) {
  const advice = hasStalled ? "It has stalled. What you see is old." : ifClosed;
  showOutage("No link to csid view", advice);
  history.loseLink(sinceMs);
}

function showLink(state, text) {
  document.body.dataset.link = state;
  setText(link, text);
  outage.hidden = state !== "down";
}

function showOutage(title, advice) {
  showLink("down", "Not connected");
  setText(outage.firstChild, title);
  setText(outage.lastChild, advice);
  journal.hidden = true;
  history.showOpenEpisodes(new Set());
  for (const source of sources.values()) source.loseDaemon();
}

// The header and the title speak for every source, also for those that are off the screen.
function sumUp() {
  const isUp = document.body.dataset.link === "up";
  const all = [...sources.values()];
  const frozen = all.filter((source) => source.freeze).map((source) => source.describeFreeze());
  const troubled = isUp ? all.filter((source) => source.trouble) : [];
  const troubles = troubled.map((source) => `${source.name}: ${source.trouble.toLowerCase()}`).join(" · ");
  freeze.hidden = !frozen.length;
  setText(freeze, frozen.length ? ["FREEZE OF GAIT", ...frozen].join("  ·  ") : "");
  trouble.hidden = !troubled.length || all.length < 2;
  setText(trouble, trouble.hidden ? "" : troubles);
  document.body.classList.toggle("troubled", troubled.length > 0);
  const share = `${all.length - troubled.length} of ${all.length} sources watched`;
  setText(summary, !isUp ? "" : all.length > 1 ? share : (troubled[0]?.trouble ?? ""));
  const title = [frozen.length && "FREEZE", isUp ? troubles : link.textContent, "csid"];
  setText(document.querySelector("title"), title.filter(Boolean).join(" · "));
}

function animate() {
  for (const source of sources.values()) source.animate(performance.now() / 1000);
  requestAnimationFrame(animate);
}

new Link(receive, loseLink);
animate();
setInterval(sumUp, 100); // unlike animation frames, this goes on in a hidden tab
