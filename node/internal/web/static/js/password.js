// Choosing a password.

import { h } from "./dom.js";
import { input } from "./fields.js";
import { refusal } from "./form.js";

/** The address is there for password managers, which save it with the password. */
export const passwordFields = (email) => [
  h("input", { name: "username", value: email, autocomplete: "username", hidden: "" }),
  input("password", "password.new", { type: "password", autocomplete: "new-password" }),
  input("repeated", "password.repeated", { type: "password", autocomplete: "new-password" }),
];

export function readPassword({ password, repeated }) {
  if (!password.value) throw refusal(password, "form.required");
  if (password.value !== repeated.value) throw refusal(repeated, "password.differs");
  return password.value;
}
