/** @typedef {{width: number, height: number, step: number, encoding: string, is_bigendian: number, data: Uint8Array}} RawImage */

/** @type {Record<string, number[] | undefined>} The bytes of a pixel, and where its red, green and blue are. */
const packed = {
  rgb8: [3, 0, 1, 2], bgr8: [3, 2, 1, 0], "8UC3": [3, 2, 1, 0], rgba8: [4, 0, 1, 2], bgra8: [4, 2, 1, 0], mono8: [1, 0, 0, 0], "8UC1": [1, 0, 0, 0],
};
/** @type {Record<string, number[] | undefined>} Where the first Y, the U and the V are, in each four bytes. */
const yuv = { yuv422: [1, 0, 2], uyvy: [1, 0, 2], yuv422_yuy2: [0, 1, 3], yuyv: [0, 1, 3] };

/**
 * Converts a sensor_msgs/Image.
 * @param {RawImage} image
 */
export function pixelsOf({ width, height, step, encoding, is_bigendian: isBigEndian, data }) {
  const high = isBigEndian ? 0 : 1;
  const layout = encoding === "mono16" ? [2, high, high, high] : packed[encoding];
  if (!layout && !yuv[encoding]) throw new Error(`Cannot show the encoding ${encoding}`);
  const [size, red, green, blue] = layout ?? [2];
  const [luma, u, v] = yuv[encoding] ?? [];
  if (width * height === 0 || step < width * size || data.length < step * height) throw new Error("The picture's size does not fit its data");
  const picture = new ImageData(width, height);
  const out = picture.data.fill(255);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, from = y * step; x < width; x++, from += size, to += 4) {
      if (layout) {
        out[to] = data[from + red];
        out[to + 1] = data[from + green];
        out[to + 2] = data[from + blue];
      } else {
        const pair = from - (x % 2) * 2;
        const cb = data[pair + u] - 128;
        const cr = data[pair + v] - 128;
        out[to] = data[from + luma] + 1.402 * cr;
        out[to + 1] = data[from + luma] - 0.344 * cb - 0.714 * cr;
        out[to + 2] = data[from + luma] + 1.772 * cb;
      }
    }
  }
  return picture;
}
