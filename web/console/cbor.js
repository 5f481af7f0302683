// Decodes the CBOR that the bridge sends: definite lengths, doubles, and RFC 8746's little-endian arrays.

/** @type {Record<number, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const typedArrays = {
  69: Uint16Array, 70: Uint32Array, 71: BigUint64Array, 72: Int8Array, 77: Int16Array, 78: Int32Array, 79: BigInt64Array,
  85: Float32Array, 86: Float64Array,
};
const utf8 = new TextDecoder();

/** @param {ArrayBuffer} buffer */
export function decode(buffer) {
  const view = new DataView(buffer);
  let offset = 0;
  /** @param {number} size */
  const skip = (size) => (offset += size) - size;

  /** @param {number} info */
  function argument(info) {
    if (info < 24) return info;
    let value = 0;
    for (let left = 2 ** (info - 24); left > 0; left--) value = value * 256 + view.getUint8(skip(1));
    return value;
  }

  /** @returns {any} */
  function item() {
    const head = view.getUint8(skip(1));
    if (head === 0xfb) return view.getFloat64(skip(8));
    const count = argument(head & 31);
    switch (head >> 5) {
      case 0: return count;
      case 1: return -1 - count;
      case 2: return new Uint8Array(buffer, skip(count), count);
      case 3: return utf8.decode(new Uint8Array(buffer, skip(count), count));
      case 4: return Array.from({ length: count }, item);
      case 5: return Object.fromEntries(Array.from({ length: count }, () => [item(), item()]));
      // The copy aligns the elements.
      case 6: return new typedArrays[count](item().slice().buffer);
      default: return head === 0xf5;
    }
  }
  return item();
}
