// Who is signed in, and what their role allows. The server decides; this only keeps useless controls out of sight.

import { call, send } from "./api.js";

const PATH = "/v1/session";

/** @type {Caller | undefined} */
export let caller;

/**
 * Trades a token for a cookie or, with none, asks whose the cookie is.
 * @param {string} [token]
 * @returns {Promise<void>}
 */
export async function signIn(token) {
  // A real token passes unchanged; a stray character, which no header may hold, gets the server's own message.
  const request = token === undefined ? {} : { method: "POST", headers: { Authorization: `Bearer ${encodeURIComponent(token.trim())}` } };
  caller = await (await call(PATH, request)).json();
}

/** @type {() => Promise<void>} */
export const signOut = () => send("DELETE", PATH).then(() => location.reload());

/** @type {() => void} */
export const forgetCaller = () => (caller = undefined);

/** @type {() => boolean} */
export const isAdmin = () => caller?.role === "admin";

/** @type {() => boolean} */
export const maySubmit = () => isAdmin() || caller?.role === "submit";

/** @type {(owner: string) => boolean} */
export const mayChange = (owner) => isAdmin() || (maySubmit() && caller?.name === owner);
