// Reads and compiles the module, once.

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** @param {URL | string} url */
async function bytesAt(url) {
  if (String(url).startsWith("file:") && "process" in globalThis) {
    // Named by a variable, so that a bundler for browsers does not look for it.
    const files = "node:fs/promises";
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return readFile(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be loaded: ${response.status}`);
  // Not as a stream, which would need the server to know its media type.
  return response.arrayBuffer();
}

/** @param {URL | string | BufferSource | WebAssembly.Module} [source] */
export async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (source !== undefined) {
    const isAnAddress = typeof source === "string" || source instanceof URL;
    return WebAssembly.compile(isAnAddress ? await bytesAt(source) : source);
  }
  compiled ??= bytesAt(new URL("./mtcnn.wasm", import.meta.url)).then(WebAssembly.compile);
  // A download that failed is tried again by the next call.
  return compiled.catch((failure) => {
    compiled = undefined;
    throw failure;
  });
}
