// What each model makes of the present moment.

import { fromTemplate, setMeter, setText, wording } from "./dom.js";

const MAX_ROWS = 10; // of a model with more classes, the likeliest are shown

export class Models {
  #panels = new Map();

  constructor(root) {
    this.root = root;
  }

  showStatus(models) {
    for (const [name, panel] of this.#panels) {
      if (!Object.hasOwn(models, name)) {
        panel.remove();
        this.#panels.delete(name);
      }
    }
    for (const [name, { on, reason }] of Object.entries(models)) {
      if (!this.#panels.has(name)) {
        this.#panels.set(name, this.root.appendChild(fromTemplate("model")));
        setText(this.#panels.get(name).querySelector(".name"), name);
      }
      this.#switch(this.#panels.get(name), on ? null : reason);
    }
  }

  switchOff(reason) {
    for (const panel of this.#panels.values()) this.#switch(panel, reason);
  }

  showProbabilities(byModel) {
    for (const [name, probabilities] of Object.entries(byModel)) {
      const panel = this.#panels.get(name);
      if (panel?.querySelector("p").hidden) showClasses(panel, Object.entries(probabilities));
    }
  }

  #switch(panel, whyOff) {
    const note = panel.querySelector("p");
    note.hidden = whyOff === null;
    setText(note, whyOff === null ? "" : `Off: ${whyOff}`);
    if (whyOff !== null) showClasses(panel, []);
  }
}

// A model that gives nothing keeps its rows, emptied, so that the page does not jump.
function showClasses(panel, classes) {
  const list = panel.querySelector("ul");
  const isResting = !classes.length && panel.querySelector("p").hidden;
  setText(panel.querySelector(".key"), isResting ? "resting" : "");
  panel.classList.toggle("idle", !classes.length);
  const likeliest = [...classes].sort((a, b) => b[1] - a[1]).slice(0, MAX_ROWS);
  const shown = classes.filter((entry) => likeliest.includes(entry));
  while (list.children.length < shown.length) list.append(fromTemplate("class"));
  while (shown.length && list.children.length > shown.length) list.lastChild.remove();
  [...list.children].forEach((row, at) => {
    const [name, meter, figure] = row.children;
    const [label, probability] = shown[at] ?? [];
    if (label !== undefined) {
      setText(name, wording(label));
      row.classList.toggle("fog", label === "fog");
    }
    row.classList.toggle("leads", probability >= 0.5);
    setMeter(meter, probability ?? 0);
    setText(figure, label === undefined ? "" : `${Math.round(100 * probability)}%`);
  });
}
