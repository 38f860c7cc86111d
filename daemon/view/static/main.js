// Connects to the bus, keeps a panel for each source, and shows what concerns the whole page.

import { setText } from "./dom.js";
import { Source } from "./source.js";

const RETRY_MS = 1000;
const sources = new Map();
const [main, link, bus, freeze, outage, journal] = [
  "main", "#link", "#bus", "#freeze", "#outage", "#journal",
].map((selector) => document.querySelector(selector));
let hasSeenDaemon = false;

function connect() {
  const socket = new WebSocket(`ws://${location.host}/bus`);
  let why = "Start it again, and this page will carry on.";
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.topic === "view.error") why = message.message;
    else receive(message);
  };
  socket.onclose = () => {
    showOutage("No link to csid view", why);
    setTimeout(connect, RETRY_MS);
  };
}

function receive(message) {
  if (message.topic === "view.hello") {
    setText(bus, message.bus.join(" or "));
  } else if (message.topic === "daemon.gone") {
    if (!hasSeenDaemon) showOutage("No daemon", "Start csid run, and this page will find it.");
    else {
      const what = message.reason === "stopped" ? "It has stopped" : "It does not answer";
      showOutage("Daemon gone", `${what}. Nothing is being watched; the plots are old.`);
    }
  } else if (message.topic === "status") {
    showStatus(message);
  } else if (message.topic === "picture") {
    sourceOf(message.source, message.run).addPicture(message);
  } else {
    sourceOf(message.source, message.run).addEvent(message);
  }
}

function sourceOf(name, run) {
  if (!sources.has(name)) sources.set(name, new Source(name, main));
  const source = sources.get(name);
  source.enterRun(run);
  return source;
}

function showStatus(status) {
  hasSeenDaemon = true;
  document.body.dataset.link = "up";
  setText(link, "Connected");
  outage.hidden = true;
  journal.hidden = !status.journal?.error;
  setText(journal, `The journal cannot be written: ${status.journal?.error}`);
  for (const [name, source] of sources) {
    if (!Object.hasOwn(status.sources, name)) {
      source.remove();
      sources.delete(name);
    }
  }
  for (const [name, health] of Object.entries(status.sources)) {
    sourceOf(name, status.run).showStatus(health);
  }
}

function showOutage(title, advice) {
  document.body.dataset.link = "down";
  setText(link, "Not connected");
  setText(outage.firstChild, title);
  setText(outage.lastChild, advice);
  outage.hidden = false;
  journal.hidden = true;
  for (const source of sources.values()) source.loseDaemon();
}

function showFreezes() {
  const frozen = [...sources.values()].filter((source) => source.freeze);
  freeze.hidden = !frozen.length;
  const where = frozen.map((source) => source.describeFreeze()).join("  ·  ");
  setText(freeze, frozen.length ? `FREEZE OF GAIT  ·  ${where}` : "");
  const title = frozen.length ? "FREEZE · csid" : outage.hidden ? "csid" : "Not connected · csid";
  if (document.title !== title) document.title = title;
}

function animate() {
  for (const source of sources.values()) source.animate(performance.now() / 1000);
  requestAnimationFrame(animate);
}

connect();
animate();
setInterval(showFreezes, 100); // unlike animation frames, this goes on in a hidden tab
