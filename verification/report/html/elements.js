// Making elements. Text only ever becomes a text node; the content security policy forbids parsing it as HTML.

const byId = (id) => document.getElementById(id);
const formatted = (count) => count.toLocaleString("en");

function filled(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const item of content) element.append(item);
  return element;
}

const html = (name, attributes = {}, ...content) => filled(document.createElement(name), attributes, content);
const svg = (name, attributes = {}, ...content) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, content);
const bracketed = (text) => (text ? ` (${text})` : "");
const code = (text) => html("code", {}, text);

function button(label, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

const link = (label, action) => button(label, action, { class: "link" });

// Unlike a disabled button, one that is marked so keeps the keyboard's focus.
const allow = (element, isAllowed) => element.setAttribute("aria-disabled", !isAllowed);
