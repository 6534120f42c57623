// Building elements. Strings only ever become text nodes or attribute values.

export const $ = (selector, root = document) => root.querySelector(selector);

/**
 * Makes an element. Properties are attributes, but for listeners (onclick) and
 * CSS variables (--part). Children may be nested arrays; false and null are left out.
 */
export function h(tag, properties = {}, ...children) {
  return build(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

const isAbsent = (value) => value === false || value == null;

function build(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => !isAbsent(child)));
  return element;
}

export const icon = (name) => svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `#icon-${name}` }));

let toastTimer;

/** Says briefly what has happened, to screen readers too, in the half of the screen that the control in use is not in. */
export function toast(text, control = document.activeElement) {
  $("#toast").classList.toggle("above", control.getBoundingClientRect().top > innerHeight / 2);
  $("#toast").replaceChildren(h("p", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clearToast, 4000);
}

export const clearToast = () => $("#toast").replaceChildren();
