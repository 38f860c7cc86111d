// The connection to `csid view`. One that stalls, or falls behind, never closes by itself: so the
// server sends its clock, and a link whose latest beat was sent too long ago is given up.

const STALE_MS = 3000;
const RETRY_MS = 1000;
const DRIFT_MS = 1; // that the two machines' clocks may part by, for each beat

export class Link {
  #socket = null;
  #freshMs = 0; // when the latest beat was sent, by this machine's clock
  #offsetMs = Infinity; // from the server's clock to this one, by the quickest beat

  // onLoss gets the time up to which all had arrived, and whether the link stalled or closed.
  constructor(onMessage, onLoss) {
    Object.assign(this, { onMessage, onLoss });
    this.#connect();
    setInterval(() => this.#check(), 100);
  }

  #connect() {
    this.#socket = new WebSocket(`ws://${location.host}/bus`);
    [this.#freshMs, this.#offsetMs] = [Date.now(), Infinity];
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#lose(false);
  }

  #receive(message) {
    if (message.topic === "view.beat") {
      const sentMs = 1000 * message.clock_s;
      this.#offsetMs = Math.min(this.#offsetMs + DRIFT_MS, Date.now() - sentMs);
      this.#freshMs = sentMs + this.#offsetMs;
    } else if (this.#check()) this.onMessage(message);
  }

  #check() {
    if (this.#socket && Date.now() - this.#freshMs > STALE_MS) this.#lose(true);
    return this.#socket !== null;
  }

  #lose(hasStalled) {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    setTimeout(() => this.#connect(), RETRY_MS);
    this.onLoss(this.#freshMs, hasStalled);
  }
}
