// One frame's draw list: painting it, and finding what is where. Its layout is that of `DrawnShape`.

/** @import {Area, Asset, Label} from "./api.js" */

/** @typedef {{table: number, slot: number, generation: number}} Owner The entity that a shape shows. */
/** @typedef {{left: number, top: number, scale: number}} Lens The world at a canvas's corner, and pixels a unit. */

const HEAD_BYTES = 32;
// The 32-bit words of a shape.
const [X, Y, WIDTH, HEIGHT, ROTATION, COLOUR, SPRITE, TRAITS, , TABLE, SLOT, GENERATION, WORDS] =
  Array(13).keys();
const [RECTANGLE, ELLIPSE, LINE] = [0, 1, 2];
/** A sleeper is mixed with the ground and not made clear, or its layers would show through each other. */
const GROUND = [0x1a, 0x20, 0x29];
const SLEEPER_SHARE = 0.6;
const [IS_ASLEEP, IS_IMAGE] = [1 << 24, 1 << 25];
/** In CSS pixels. Smaller text cannot be read, and larger text is slow to paint. */
const [LABEL_MIN, LABEL_MAX] = [7, 400];

export class Frame {
  /** @param {ArrayBuffer} bytes @param {Area} area */
  constructor(bytes, area) {
    const head = new Float64Array(bytes, 0, 4);
    this.version = head[0];
    this.step = head[1];
    this.leftOut = head[2];
    this.area = area;
    this.count = head[3];
    this.floats = new Float32Array(bytes, HEAD_BYTES, this.count * WORDS);
    this.words = new Uint32Array(bytes, HEAD_BYTES, this.count * WORDS);
    /** @type {{labels: Label[], assets: Asset[]}} */
    const rest = JSON.parse(new TextDecoder().decode(bytes.slice(HEAD_BYTES + this.words.byteLength)));
    this.labels = rest.labels;
    this.assets = rest.assets;
  }

  /**
   * @param {CanvasRenderingContext2D} context @param {Lens} lens @param {boolean} dimsSleepers
   * @param {(CanvasImageSource | null)[]} sprites One for each of the assets.
   */
  paint(context, lens, dimsSleepers, sprites) {
    const { left, top, scale } = lens;
    const { floats, words, area, labels } = this;
    let painted = 0;
    const { width: right, height: bottom } = context.canvas;
    /** @type {Map<number, string>} */
    const styles = new Map();
    let current = NaN;
    context.lineWidth = Math.max(devicePixelRatio, scale / 16);
    for (let at = 0; at < words.length; at += WORDS) {
      // A label covers the shapes of its own layer.
      const layer = (words[at + TRAITS] << 16) >> 16;
      for (; painted < labels.length && labels[painted].layer < layer; current = NaN)
        this.paintLabel(context, lens, labels[painted++]);

      const x = (area[0] - left + floats[at + X]) * scale;
      const y = (area[1] - top + floats[at + Y]) * scale;
      const width = floats[at + WIDTH] * scale;
      const height = floats[at + HEIGHT] * scale;
      const reach = Math.abs(width) + Math.abs(height);
      if (reach < 1 || x + reach < 0 || y + reach < 0 || x - reach > right || y - reach > bottom) continue;

      const isDimmed = dimsSleepers && (words[at + TRAITS] & IS_ASLEEP) !== 0;
      if (words[at + TRAITS] & IS_IMAGE) {
        const image = sprites[words[at + SPRITE]];
        const [cos, sin] = [Math.cos(floats[at + ROTATION]), Math.sin(floats[at + ROTATION])];
        context.globalAlpha = ((words[at + COLOUR] >>> 24) / 255) * (isDimmed ? SLEEPER_SHARE : 1);
        context.setTransform(cos, sin, -sin, cos, x, y);
        if (image) context.drawImage(image, -width / 2, -height / 2, width, height);
        context.resetTransform();
        context.globalAlpha = 1;
        continue;
      }
      const key = isDimmed ? -1 - words[at + COLOUR] : words[at + COLOUR];
      if (key !== current) {
        const style = styles.get(key) ?? css(words[at + COLOUR], isDimmed);
        styles.set(key, style);
        context.fillStyle = style;
        current = key;
      }
      const [kind, rotation] = [this.kind(at), floats[at + ROTATION]];
      if (kind === LINE) {
        context.strokeStyle = context.fillStyle;
        context.beginPath();
        context.moveTo(x, y);
        context.lineTo(x + width, y + height);
        context.stroke();
      } else if (reach < 5 && (kind !== RECTANGLE || rotation !== 0)) {
        // At this size nobody can tell, and an upright rectangle is several times quicker.
        context.fillRect(x - width / 2, y - height / 2, width, height);
      } else if (kind === ELLIPSE) {
        context.beginPath();
        context.ellipse(x, y, Math.abs(width) / 2, Math.abs(height) / 2, rotation, 0, 2 * Math.PI);
        context.fill();
      } else if (rotation === 0) {
        // Whole pixels leave no seams between tiles.
        const [x0, y0] = [Math.round(x - width / 2), Math.round(y - height / 2)];
        context.fillRect(x0, y0, Math.round(x + width / 2) - x0, Math.round(y + height / 2) - y0);
      } else {
        const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
        context.setTransform(cos, sin, -sin, cos, x, y);
        context.fillRect(-width / 2, -height / 2, width, height);
        context.resetTransform();
      }
    }
    labels.slice(painted).forEach((label) => this.paintLabel(context, lens, label));
  }

  /** @param {CanvasRenderingContext2D} context @param {Lens} lens @param {Label} label */
  paintLabel(context, { left, top, scale }, { position, size, colour: [red, green, blue, opacity], text }) {
    const [x, y] = [(this.area[0] - left + position[0]) * scale, (this.area[1] - top + position[1]) * scale];
    const height = Math.min(size * scale, LABEL_MAX * devicePixelRatio);
    const reach = (height * text.length) / 2;
    const isOutside =
      x < -reach || y < -height || x - reach > context.canvas.width || y - height > context.canvas.height;
    if (height < LABEL_MIN * devicePixelRatio || isOutside) return;
    context.save();
    Object.assign(context, {
      font: `600 ${Math.round(height)}px Inter, system-ui, sans-serif`,
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "round",
      lineWidth: height / 5,
      globalAlpha: opacity / 255,
      fillStyle: `rgb(${red},${green},${blue})`,
      // An outline keeps it readable on any ground.
      strokeStyle: red + 2 * green + blue > 400 ? "#0d1117b0" : "#ffffffb0",
    });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
    context.restore();
  }

  /**
   * The entity of the frontmost shape within `slack` of a point. Lines often lie far from their entities, so one
   * counts only where nothing else is.
   * @param {number} x @param {number} y @param {number} slack
   * @param {number} [table] Only the shapes of this table count.
   * @returns {Owner | undefined}
   */
  pick(x, y, slack, table) {
    const { floats, words, area } = this;
    let line;
    for (let at = words.length - WORDS; at >= 0; at -= WORDS) {
      if (words[at + GENERATION] === 0 || (table !== undefined && words[at + TABLE] !== table)) continue;
      const [dx, dy] = [x - area[0] - floats[at + X], y - area[1] - floats[at + Y]];
      const [width, height] = [floats[at + WIDTH], floats[at + HEIGHT]];
      if (this.kind(at) === LINE) {
        const along = Math.min(Math.max((dx * width + dy * height) / (width ** 2 + height ** 2), 0), 1);
        if (Math.hypot(dx - along * width, dy - along * height) <= slack) line ??= this.owner(at);
        continue;
      }
      const [cos, sin] = [Math.cos(floats[at + ROTATION]), Math.sin(floats[at + ROTATION])];
      const u = Math.abs(dx * cos + dy * sin) / Math.max(Math.abs(width) / 2, slack);
      const v = Math.abs(dy * cos - dx * sin) / Math.max(Math.abs(height) / 2, slack);
      if ((this.kind(at) === ELLIPSE ? Math.hypot(u, v) : Math.max(u, v)) <= 1) return this.owner(at);
    }
    return line;
  }

  /**
   * The area around an entity's shapes other than lines, if it has any.
   * @param {Owner} owner
   * @returns {Area | undefined}
   */
  outline({ table, slot, generation }) {
    const { floats, words, area } = this;
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (let at = 0; at < words.length; at += WORDS) {
      if (words[at + SLOT] !== slot || words[at + TABLE] !== table || words[at + GENERATION] !== generation)
        continue;
      if (this.kind(at) === LINE) continue;
      const [cos, sin] = [Math.cos, Math.sin].map((of) => Math.abs(of(floats[at + ROTATION])) / 2);
      const [width, height] = [Math.abs(floats[at + WIDTH]), Math.abs(floats[at + HEIGHT])];
      const [x, y] = [area[0] + floats[at + X], area[1] + floats[at + Y]];
      const [dx, dy] = [width * cos + height * sin, width * sin + height * cos];
      [left, top] = [Math.min(left, x - dx), Math.min(top, y - dy)];
      [right, bottom] = [Math.max(right, x + dx), Math.max(bottom, y + dy)];
    }
    return left <= right ? [left, top, right, bottom] : undefined;
  }

  /** @param {number} at */
  kind(at) {
    return (this.words[at + TRAITS] >>> 16) & 0xff;
  }

  /** @param {number} at */
  owner(at) {
    return {
      table: this.words[at + TABLE],
      slot: this.words[at + SLOT],
      generation: this.words[at + GENERATION],
    };
  }
}

/** @param {number} colour Red is its lowest byte. @param {boolean} isDimmed */
function css(colour, isDimmed) {
  const share = isDimmed ? SLEEPER_SHARE : 1;
  const channels = GROUND.map((ground, at) =>
    Math.round(((colour >>> (8 * at)) & 0xff) * share + ground * (1 - share)),
  );
  return `rgba(${channels},${(colour >>> 24) / 255})`;
}
