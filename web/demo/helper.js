// The page's end of the worker.

/** @import {Tasks} from "./worker.js" */

/** One photo's, or one camera's. Ending it abandons its work, and what waits for that waits for ever. */
export class Helper {
  #worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  /** @type {Promise<never>} */
  #broken = new Promise((_, reject) => {
    this.#worker.onerror = () => reject(new Error("the detector could not be started"));
  });
  #hasEnded = false;

  /**
   * @template {keyof Tasks} Name
   * @param {Name} name
   * @param {Parameters<Tasks[Name]>} args
   * @returns {Promise<Awaited<ReturnType<Tasks[Name]>>>}
   */
  ask(name, ...args) {
    const { port1, port2 } = new MessageChannel();
    const pictures = [...args].filter((own) => own instanceof ImageBitmap);
    this.#worker.postMessage([name, ...args], [port2, ...pictures]);
    const answer = new Promise((resolve, reject) => {
      port1.onmessage = ({ data }) => {
        port1.close();
        if (this.#hasEnded) return;
        if ("failure" in data) reject(new Error(data.failure));
        else resolve(data.result);
      };
    });
    return Promise.race([answer, this.#broken]);
  }

  end() {
    this.#hasEnded = true;
    this.#worker.terminate();
  }
}
