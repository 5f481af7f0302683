// Runs before a plugin's JavaScript. Its value is the function that spells results.

// Templates say math for Math, and transforms.js may export as CommonJS does.
var math = Math;
var module = { exports: {} };
var exports = module.exports;
var console = { log() {}, info() {}, warn() {}, error() {} };

// A built-in function cannot be interrupted, so those that make something of any size in one call are bounded or removed.
(() => {
  const longest = 1 << 20;
  const bound = (owner, name, sizeOf) => {
    const original = owner[name];
    owner[name] = function (...given) {
      if (sizeOf(this, given[0]) > longest) throw new RangeError(`a list or text is longer than the limit of ${longest}`);
      return original.apply(this, given);
    };
  };
  const own = (self) => self.length;
  for (const name of ["fill", "join", "concat", "keys", "values", "entries", Symbol.iterator]) bound(Array.prototype, name, own);
  bound(Array, "from", (_, source) => source?.length);
  bound(String.prototype, "repeat", (self, times) => self.length * times);
  bound(String.prototype, "padStart", (_, length) => length);
  bound(String.prototype, "padEnd", (_, length) => length);
  for (const kind of ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "BigInt64", "BigUint64", "Float16", "Float32", "Float64"]) {
    delete globalThis[kind + "Array"];
  }
  delete globalThis.ArrayBuffer;

  // JSON would turn these into null and {}, and the robot would get zeros.
  const stringify = JSON.stringify;
  return (result) =>
    stringify(result, (key, value) => {
      if (typeof value === "number" && !isFinite(value)) throw new RangeError(`${key || "the result"} is ${value}`);
      if (typeof value?.then === "function") throw new TypeError(`${key || "the result"} is a promise; do without async`);
      return value;
    });
})();
