// Builds elements. A string always becomes a text node, so nothing from the server can become markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/**
 * @param {string} selector a tag and its classes, such as "p.note"
 * @param {(Child | Record<string, unknown>)[]} children of which the first may be an object of properties
 * @returns {HTMLElement}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/**
 * Sets a custom property, for the style sheet to use.
 * @param {HTMLElement} element @param {string} name @param {string | number} value
 */
export function styled(element, name, value) {
  element.style.setProperty(name, String(value));
  return element;
}
