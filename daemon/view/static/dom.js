// Names from the bus reach the page through setText alone, so they stay text.

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setMeter(meter, share) {
  meter.firstChild.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
}

export function fromTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

export function wording(label) {
  return { fog: "freeze", sit_stand: "sit or stand" }[label] ?? label.replaceAll("_", " ");
}

export function signed(number) {
  return number.toFixed(0).replace("-", "−");
}
