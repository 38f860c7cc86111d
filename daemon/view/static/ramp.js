// A colour scale. Its colours are pixels, ready for an ImageData.

import { signed } from "./dom.js";

export class Ramp {
  #colours = [];

  constructor(low, high, stops) {
    Object.assign(this, { low, high, stops });
    const pen = new OffscreenCanvas(256, 1).getContext("2d");
    const gradient = pen.createLinearGradient(0, 0, 256, 0);
    stops.forEach((stop, at) => gradient.addColorStop(at / (stops.length - 1), stop));
    pen.fillStyle = gradient;
    pen.fillRect(0, 0, 256, 1);
    this.#colours = new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer);
  }

  colour(value) {
    const share = (value - this.low) / (this.high - this.low);
    return this.#colours[Math.round(255 * Math.min(Math.max(share, 0), 1))];
  }

  explain(key, unit) {
    const swatch = document.createElement("i");
    swatch.style.background = `linear-gradient(to right, ${this.stops})`;
    key.replaceChildren(signed(this.low), swatch, `${signed(this.high)} ${unit}`);
  }
}
