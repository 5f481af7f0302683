// The bridge's HTTP routes, with this tab's study and token.

const tokenKey = "hri_bridge.token";
const patienceMs = 8000;

const address = new URL(location.href);
const given = new URLSearchParams(address.hash.slice(1)).get("token") ?? address.searchParams.get("token");
if (given !== null) {
  // Left there, it would be in screenshots, bookmarks and shared links.
  useToken(given);
  address.searchParams.delete("token");
  address.hash = "";
  history.replaceState(null, "", address);
}

export const study = address.searchParams.get("study") ?? "";

/** @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(tokenKey, token.trim());
}

export const token = () => sessionStorage.getItem(tokenKey) ?? "";

export class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {string} path */
function urlOf(path) {
  const url = new URL(path.replace(/^\//, ""), new URL(".", address));
  if (study) url.searchParams.set("study", study);
  return url;
}

/** @param {string} path */
export function socketURL(path) {
  const url = urlOf(path);
  url.protocol = url.protocol.replace("http", "ws");
  // A browser's websocket cannot carry a header.
  if (token()) url.searchParams.set("token", token());
  return url;
}

/** @param {string} path @param {RequestInit} options */
async function request(path, options) {
  const headers = new Headers(options.body ? { "Content-Type": "application/json" } : {});
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  const response = await fetch(urlOf(path), { ...options, headers });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? response.statusText);
}

/** @param {string} path */
export const get = async (path) => (await request(`api/v1/${path}`, { signal: AbortSignal.timeout(patienceMs) })).json();

/** @param {string} path @param {object} body @param {AbortSignal} [signal] */
export const post = async (path, body, signal) => (await request(`api/v1/${path}`, { method: "POST", body: JSON.stringify(body), signal })).json();

/** @type {Map<string, Promise<string>>} */
const pictures = new Map();

/**
 * Fetches a picture that needs the token, and gives an address for an img.
 * @param {string} path
 */
export function picture(path) {
  const fetched = pictures.get(path) ?? request(path, {}).then(async (response) => URL.createObjectURL(await response.blob()));
  pictures.set(path, fetched);
  return fetched;
}

/**
 * Runs a task now and then for ever, one run at a time. The bridge announces few of its changes.
 * @param {number} periodMs
 * @param {() => Promise<unknown>} task
 * @returns {() => void} runs it again without waiting
 */
export function every(periodMs, task) {
  let wake = () => {};
  (async () => {
    for (;;) {
      const due = new Promise((resolve) => {
        wake = () => resolve(null);
        setTimeout(wake, periodMs);
      });
      await task().catch((error) => console.debug(error)); // The header already says when the bridge is away.
      await due;
    }
  })();
  return () => wake();
}
