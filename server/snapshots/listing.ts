import { byteString, pathFromBytes } from '../system/paths';

export const FILE = 0o100644;
export const EXECUTABLE = 0o100755;
export const LINK = 0o120000;
export const FOLDER = 0o40000;
export const SUBMODULE = 0o160000;

export interface Entry {
  mode: number;
  id: string;
}

/** One folder of a snapshot: the content of a git tree object. */
export type Listing = ReadonlyMap<string, Entry>;

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export function parseListing(bytes: Buffer, idBytes: number): Listing {
  const listing = new Map<string, Entry>();
  for (let at = 0; at < bytes.length; ) {
    let mode = 0;
    for (let digit = bytes.readUInt8(at++); digit !== 0x20; digit = bytes.readUInt8(at++)) mode = mode * 8 + digit - 0x30;
    const end = bytes.indexOf(0, at);
    if (end < 0 || end + idBytes >= bytes.length) throw new RangeError('A git tree object is cut short.');
    listing.set(pathFromBytes(bytes, at, end), { mode, id: bytes.toString('hex', end + 1, end + 1 + idBytes) });
    at = end + 1 + idBytes;
  }
  return listing;
}

export function serialiseListing(listing: Listing, idBytes: number): Buffer {
  const rows: { order: string; head: string; id: string }[] = [];
  let size = 0;
  for (const [name, { mode, id }] of listing) {
    const raw = byteString(name);
    const head = `${mode.toString(8)} ${raw}\0`;
    rows.push({ order: mode === FOLDER ? `${raw}/` : raw, head, id });
    size += head.length + idBytes;
  }
  const bytes = Buffer.allocUnsafe(size);
  let at = 0;
  for (const { head, id } of rows.sort((a, b) => (a.order < b.order ? -1 : 1))) {
    at += bytes.write(head, at, 'latin1');
    at += bytes.write(id, at, 'hex');
  }
  return bytes;
}
