// Asks the scheduler.
import { queryOf } from "./address.js";

/**
 * Throws an Error whose message is a sentence for the reader.
 * @param {string} route
 * @param {import("./address.js").Params} [params]
 * @param {number} [patience] In seconds.
 * @returns {Promise<any>}
 */
export async function ask(route, params = {}, patience = 30) {
  let response;
  let text;
  try {
    response = await window.fetch(`api/v1/${route}${queryOf(params)}`, { signal: AbortSignal.timeout(1000 * patience) });
    text = await response.text();
  } catch {
    throw new Error("Muster does not answer. It may be down, or the connection to it may have ended.");
  }
  if (response.ok && response.headers.get("Content-Type") === "application/json") return JSON.parse(text);
  // Something between the page and Muster may answer with a page of its own.
  const said = response.headers.get("Content-Type")?.startsWith("text/plain") && text.trim().slice(0, 300);
  throw new Error(said ? `Muster says: ${said}.` : `The answer is not Muster's, and has status ${response.status}.`);
}
