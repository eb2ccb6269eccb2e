import { hasCode, signIn } from "../client.js";
import { fill, h } from "../dom.js";
import { form } from "../widgets.js";

/** @param {() => void} done */
export function signInView(done) {
  const user = h("input", { name: "user", value: "default", autocomplete: "username", autocapitalize: "off", required: true });
  const password = h("input", { name: "password", type: "password", autocomplete: "current-password" });
  const problem = h("p.problem", { role: "alert" });
  const refused = (/** @type {Error} */ error) =>
    fill(problem, hasCode(error, "WRONGPASS") ? "That is the wrong user or password, or the user is disabled." : error.message);
  queueMicrotask(() => password.focus());
  return form("form.card.signin", () => signIn(user.value, password.value).then(done, refused),
    h("h1", "Sign in"),
    h("p.note", "Use the same user and password as for redis-cli. They are kept until you close or reload this page."),
    h("label", "User", user), h("label", "Password", password), problem, h("button.primary", "Sign in"));
}
