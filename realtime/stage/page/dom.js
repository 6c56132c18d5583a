// These helpers find and make elements. Text is always set as text, and never as markup.

export const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=range])";

export const all = selector => [...document.querySelectorAll(selector)];
export const byId = id => document.getElementById(id);
export const capital = text => text[0].toUpperCase() + text.slice(1);
export const signs = text => text.replace(/(?<=[A-G\d])b|^b/g, "♭").replaceAll("#", "♯");

// Properties may include `dataset`, and `role` and the like. A child that is false or missing is left out.
export function make(tag, { dataset, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  element.append(...children.filter(child => child || child === 0));
  return element;
}
