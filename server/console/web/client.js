// Runs commands on the server. The password stays in this module, so it is gone when the page is closed or reloaded.

import { fromArray, fromText, toArray } from "./bytes.js";
import { decode, encode, Refusal } from "./resp.js";

const timeoutMs = 30_000;

/** @type {{user: string, authorization: string} | null} */
let credentials = null;

/** Fires "signedout" when the server asks for a password, or no longer takes the one given. */
export const session = new EventTarget();

export const currentUser = () => credentials?.user;

/** @param {(import("./bytes.js").Bytes | number)[]} args */
export async function run(...args) {
  const used = credentials;
  try {
    return await send(args, used?.authorization);
  } catch (error) {
    if (hasCode(error, "NOAUTH", "WRONGPASS") && used === credentials) signOut();
    throw error;
  }
}

/** @param {string} user @param {string} password */
export async function signIn(user, password) {
  const authorization = `Basic ${btoa(`${encodeURIComponent(user)}:${fromText(password)}`)}`;
  await send(["PING"], authorization).catch(unlessForbidden);
  credentials = { user, authorization };
}

export function signOut() {
  credentials = null;
  session.dispatchEvent(new Event("signedout"));
}

/** @param {unknown} error @param {string[]} codes */
export const hasCode = (error, ...codes) => error instanceof Refusal && codes.includes(error.code);

/**
 * For `catch`, where a page can do without what the user's ACL rules forbid.
 * @param {unknown} error
 */
export function unlessForbidden(error) {
  if (!hasCode(error, "NOPERM")) throw error;
}

/** @param {(string | number)[]} args @param {string} [authorization] */
async function send(args, authorization) {
  let response, body;
  try {
    response = await fetch("run", {
      method: "POST",
      headers: { "Content-Type": "application/x-resp", ...(authorization && { Authorization: authorization }) },
      body: toArray(encode(args)),
      signal: AbortSignal.timeout(timeoutMs),
    });
    body = fromArray(new Uint8Array(await response.arrayBuffer()));
  } catch (cause) {
    throw new Error("The server does not answer.", { cause });
  }
  if (!response.ok) throw new Error(body);
  return decode(body);
}
