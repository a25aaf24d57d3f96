import { stripVTControlCharacters } from 'node:util';

// eslint-disable-next-line no-control-regex
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** An escape sequence or a CRLF that the next piece may complete. */
// eslint-disable-next-line no-control-regex
const UNFINISHED = /(?:\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,512})?|\r)$/;

/** Text without terminal escapes or control characters, and with plain line ends. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}

/** Plain text, cut in the middle to about `limit` characters. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return plain(text);
  return plain(`${text.slice(0, limit / 2)}\n[… ${text.length - limit} characters left out …]\n${text.slice(-limit / 2)}`).toWellFormed();
}

/** Makes a stream plain piece by piece, wherever it was split. */
export class PlainStream {
  private held = '';

  next(piece: string): string {
    const text = this.held + piece;
    this.held = UNFINISHED.exec(text.slice(-600))?.[0] ?? '';
    return plain(text.slice(0, text.length - this.held.length));
  }
}

/** Keeps the last `limit` bytes of a stream of text. */
export class Tail {
  private kept = '';
  private dropped = false;

  constructor(private readonly limit: number) {}

  add(piece: string): void {
    this.kept += piece;
    if (this.kept.length <= 2 * this.limit) return;
    this.kept = this.kept.slice(-this.limit);
    this.dropped = true;
  }

  read(): { text: string; cut: boolean } {
    const bytes = Buffer.from(this.kept);
    return { text: plain(bytes.subarray(-this.limit).toString()), cut: this.dropped || bytes.length > this.limit };
  }
}
