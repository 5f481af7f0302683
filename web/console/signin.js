import { Refusal, get, token, useToken } from "./api.js";
import { find, messageOf } from "./dom.js";

/** @import { Me } from "./types.js" */

const form = find("#sign-in", HTMLFormElement);
const input = find("#sign-in input", HTMLInputElement);
const problem = find("#sign-in .problem", HTMLElement);
const main = find("main", HTMLElement);

/** @returns {Promise<void>} */
function askForToken() {
  [form.hidden, main.hidden] = [false, true];
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      useToken(input.value);
      form.reset();
      resolve();
    };
  });
}

/**
 * Finds out who this is, and asks for a token for as long as the bridge wants another.
 * @returns {Promise<Me>}
 */
export async function signIn() {
  for (;;) {
    try {
      const me = await get("console");
      [form.hidden, main.hidden] = [true, false];
      return me;
    } catch (error) {
      // Without a token to blame, a failure is the network's.
      if (!(error instanceof Refusal) && !token()) await new Promise((resolve) => setTimeout(resolve, 1000));
      else {
        const isFirstAsk = !token() && error instanceof Refusal && error.status === 401;
        problem.textContent = isFirstAsk ? "" : messageOf(error);
        await askForToken();
      }
    }
  }
}
