// A dialog holds a small form. It stays open, and says why, if what it was to do fails.

import { make } from "./dom.js";

export const field = (label, input) => make("label", {}, label, input);

// `act` is called when the form is sent by the button called `verb`. With no verb there is only Close.
export function openDialog(title, contents, verb, act) {
  const trouble = make("p", { className: "trouble", role: "alert" });
  const send = verb && make("button", { className: "loud" }, verb);
  const cancel = make("button", { type: "button", onclick: () => dialog.close() }, verb ? "Cancel" : "Close");
  const form = make("form", {}, make("h2", {}, title), ...contents, trouble, make("footer", {}, send, cancel));
  const dialog = make("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, form);
  form.onsubmit = async event => {
    event.preventDefault();
    if (!send || form.ariaBusy) return;
    form.ariaBusy = true;
    try {
      await act();
      dialog.close();
    } catch (error) {
      trouble.textContent = error.message;
    }
    form.ariaBusy = null;
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
