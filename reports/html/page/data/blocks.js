// The tables that block.c wrote into the page. Each is unpacked when it is first asked for.

/** @typedef {{rows: number, columns: [string, boolean][], strings: string[]}} Header */

export class Block {
  /** @type {Map<string, Float64Array>} */
  #columns = new Map();
  #header;

  /** @param {Uint8Array} bytes @param {number} dropped */
  constructor(bytes, dropped) {
    let at = bytes.indexOf(10) + 1;
    this.#header = /** @type {Header} */ (JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))));
    const rows = this.length = this.#header.rows;
    /** Rows that did not fit its budget. */
    this.dropped = dropped;
    for (const [name] of this.#header.columns) {
      const column = new Uint8Array(8 * rows);
      for (let plane = 0; plane < 8; plane++) {
        for (let row = 0; row < rows; row++) column[8 * row + plane] = bytes[at++];
      }
      this.#columns.set(name, new Float64Array(column.buffer));
    }
  }

  /** NaN where it was not measured. @param {string} name */
  numbers(name) {
    const column = this.#columns.get(name);
    if (!column) throw new Error(`no column ${name}`);
    return column;
  }

  /** @param {string} name @returns {(string | null)[]} */
  texts(name) {
    return Array.from(this.numbers(name), (place) => this.#header.strings[place] ?? null);
  }

  /** An object for each row, with null for NULL. For small blocks. @returns {any[]} */
  records() {
    const columns = this.#header.columns.map(([name, isText]) => (
      { name, values: isText ? this.texts(name) : this.numbers(name) }));
    return Array.from({ length: this.length }, (_, row) => {
      /** @type {Record<string, unknown>} */
      const record = {};
      for (const { name, values } of columns) {
        record[name] = Number.isNaN(values[row]) ? null : values[row];
      }
      return record;
    });
  }
}

/** @type {Map<string, Promise<Block>>} */
const unpacked = new Map();

/** @param {string} name */
const elementOf = (name) => document.getElementById(`block-${name}`);

/** @param {string} name */
async function unpack(name) {
  const element = elementOf(name);
  if (!element) throw new Error(`the file lacks its table "${name}"; it may have been cut short`);
  const text = atob(element.textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(packed);
      controller.close();
    },
  }).pipeThrough(new DecompressionStream("deflate"));
  return new Block(new Uint8Array(await new Response(stream).arrayBuffer()), droppedRows(name));
}

/** @param {string} name */
export const hasBlock = (name) => elementOf(name) !== null;

/** @param {string} name */
export const droppedRows = (name) => Number(elementOf(name)?.dataset.dropped ?? 0);

/** @param {string} name */
export function block(name) {
  const promise = unpacked.get(name) ?? unpack(name);
  unpacked.set(name, promise);
  return promise;
}

/** @param {string} name */
export const records = async (name) => (await block(name)).records();
