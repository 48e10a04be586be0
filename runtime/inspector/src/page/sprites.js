// Mods' images for the map. A browser runs no script in a file that it loads as an image.

/** @import {Asset} from "./api.js" */
import { assetUrl } from "./api.js";

/** A vector image is drawn into a bitmap of this size once, since drawing it for each shape would be slow. */
const VECTOR_PIXELS = 192;

/** By URL; `null` until it has arrived, and for a file that is no image. @type {Map<string, CanvasImageSource | null>} */
const sprites = new Map();

/** @param {Asset} asset @param {() => void} onArrival */
export function sprite(asset, onArrival) {
  const src = assetUrl(asset);
  if (!sprites.has(src)) {
    sprites.set(src, null);
    const image = new Image();
    image.onload = () => {
      sprites.set(src, /\.svg$/i.test(asset.path) ? rasterise(image) : image);
      onArrival();
    };
    image.src = src;
  }
  return sprites.get(src) ?? null;
}

/** @param {HTMLImageElement} image */
function rasterise(image) {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: VECTOR_PIXELS,
    height: VECTOR_PIXELS,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, VECTOR_PIXELS, VECTOR_PIXELS);
  return canvas;
}
