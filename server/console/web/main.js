// Shows the view that the address names, or asks for a password.

import { currentUser, session, signOut } from "./client.js";
import { fill } from "./dom.js";
import { currentRoute } from "./routes.js";
import { sampler } from "./samples.js";
import { accountView } from "./views/account.js";
import { overview } from "./views/overview.js";
import { postView } from "./views/post.js";
import { rankingView } from "./views/ranking.js";
import { signInView } from "./views/signin.js";
import { empty } from "./widgets.js";

/** @typedef {(parts: import("./bytes.js").Bytes[], left: AbortSignal) => import("./dom.js").Child} View */

/** @type {Map<string, View>} */
const views = new Map([["overview", overview], ["account", accountView], ["post", postView], ["ranking", rankingView]]);
const userButton = document.getElementById("user");
let shown = new AbortController();
let signingIn = false;

function render() {
  const [first, ...parts] = currentRoute(), name = first || "overview";
  shown.abort();
  shown = new AbortController();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  fill(userButton, currentUser() ? `Sign out ${currentUser()}` : "Sign in");
  userButton.hidden = signingIn;
  const view = signingIn ? () => signInView(start) : views.get(name) ?? (() => empty("There is no such page"));
  fill(document.querySelector("main"), view(parts, shown.signal));
  scrollTo(0, 0);
}

function start() {
  signingIn = false;
  sampler.start(); // on every page, so that the charts have a past when they are opened
  render();
}

session.addEventListener("signedout", () => {
  if (signingIn) return;
  signingIn = true;
  sampler.stop();
  render();
});
userButton.addEventListener("click", signOut);
document.querySelector("nav").addEventListener("click", ({ target }) => signingIn && target.ariaCurrent && start());
addEventListener("hashchange", () => (signingIn ? start() : render())); // a server that needs no password lets one leave the form
start();
