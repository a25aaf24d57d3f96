const OPEN_BRACE = 0x7b;
const NEWLINE = 0x0a;

/** Passes on the lines that may be JSON-RPC. The rest, such as a banner, goes to `onStray`. */
export async function* messageLines(output: AsyncIterable<Buffer>, onStray: (text: Buffer) => void): AsyncGenerator<Uint8Array> {
  let inMessage: boolean | undefined;
  for await (const chunk of output) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, newline < 0 ? chunk.length : newline + 1);
      inMessage ??= piece[0] === OPEN_BRACE;
      if (inMessage) yield piece;
      else onStray(piece);
      if (newline >= 0) inMessage = undefined;
      start += piece.length;
    }
  }
}
