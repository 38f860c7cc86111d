// The stream time at the right edge of the plots. Pictures come a few times a second; this runs
// evenly, just far enough behind them, at whatever speed the stream is played.

const MARGIN_S = 0.1; // on the page's clock
const CATCH_UP_S = 0.7;
const SPEED_OVER_S = 4;
const PAUSE_S = 1.5;
const LEAP_S = 5; // of stream time; so far off, the plots jump

export class Clock {
  shownS = null;
  #speed = 1;
  #behindS = 0.35;
  #arrivals = []; // [page time, stream time]
  #tickedS = 0;

  hear(streamS, nowS) {
    const last = this.#arrivals.at(-1);
    if (last && (streamS - last[1] > PAUSE_S || streamS < last[1])) this.#arrivals = [];
    this.#arrivals.push([nowS, streamS]);
    while (this.#arrivals[1]?.[0] < nowS - SPEED_OVER_S) this.#arrivals.shift();
    const [firstNowS, firstStreamS] = this.#arrivals[0];
    if (nowS - firstNowS < 0.5) return;
    this.#speed = (streamS - firstStreamS) / (nowS - firstNowS);
    const waitsS = this.#arrivals.slice(1).map(([atS], before) => atS - this.#arrivals[before][0]);
    this.#behindS = Math.max(...waitsS) + MARGIN_S;
  }

  isHearing(nowS) {
    return nowS - this.#arrivals.at(-1)?.[0] < PAUSE_S;
  }

  // Without a signal it runs on, so the gap grows; once the stream is over it comes to rest.
  tick(nowS, isOver) {
    if (!this.#arrivals.length) return;
    const [heardS, streamS] = this.#arrivals.at(-1);
    const stepS = nowS - this.#tickedS;
    const goalS = streamS + (isOver ? 0 : (nowS - heardS - this.#behindS) * this.#speed);
    const coastS = (this.shownS ?? -Infinity) + (isOver ? 0 : stepS * this.#speed);
    this.#tickedS = nowS;
    if (isOver && this.shownS > goalS) return;
    if (Math.abs(goalS - coastS) > LEAP_S) this.shownS = goalS;
    else {
      const easedS = coastS + (goalS - coastS) * Math.min(1, stepS / CATCH_UP_S);
      this.shownS = Math.max(this.shownS, easedS);
    }
  }
}
