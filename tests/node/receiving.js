// What the tests of receivers and adapters share.
import { Signer } from "truehook";
import { SECRET } from "./support.js";

export function signedEvent(id, provider = "stripe") {
  return new Signer(provider, SECRET).sign(JSON.stringify({ id, type: "invoice.paid" }));
}

/** Collects `[level, message, cause]`. */
export function recordingLogger() {
  const lines = [];
  const level =
    (name) =>
    (...line) =>
      lines.push([name, ...line]);
  return { lines, warn: level("warn"), error: level("error"), text: () => lines.join("\n") };
}

/** A promise, with the function that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

/** A user's own asynchronous store. */
export class MapStore {
  records = new Map();

  async claim(id, token, lease) {
    const record = this.#live(id);
    if (record?.done) return "done";
    if (record && record.token !== token) return "in_progress";
    this.records.set(id, { token, expires: Date.now() + lease * 1000 });
    return "acquired";
  }

  async complete(id, token, retention) {
    if ((this.#live(id)?.token ?? token) !== token) return false;
    this.records.set(id, { token, done: true, expires: Date.now() + retention * 1000 });
    return true;
  }

  async release(id, token) {
    const record = this.#live(id);
    return record?.token === token && !record.done && this.records.delete(id);
  }

  async forget(id) {
    return !!this.#live(id) && this.records.delete(id);
  }

  #live(id) {
    const record = this.records.get(id);
    return record?.expires > Date.now() ? record : undefined;
  }
}

/** As the queries of Drizzle, Knex and Mongoose, it runs each time that it is awaited. */
export function lazyQuery(run) {
  // biome-ignore lint/suspicious/noThenProperty: that is what they are
  return { then: (resolve, reject) => Promise.resolve().then(run).then(resolve, reject) };
}
