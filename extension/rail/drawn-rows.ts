import type { RailNode } from './node';

type Parent = RailNode | undefined;

/**
 * The rows that VS Code has been given. While it redraws a row, a click on any row below that one is lost, so it is told only of
 * those that have changed.
 */
export class DrawnRows {
  private readonly top = {};
  private readonly below = new WeakMap<object, Promise<RailNode[]>>();

  constructor(private readonly childrenOf: (parent: Parent) => Promise<RailNode[]>) {}

  draw(parent: Parent): Promise<RailNode[]> {
    const rows = this.childrenOf(parent);
    this.below.set(parent ?? this.top, rows);
    return rows;
  }

  forget(parent: RailNode): void {
    this.below.delete(parent);
  }

  /** Brings the drawn rows up to date, and gives those to redraw. Undefined stands for the whole rail. */
  async outdated(parent?: RailNode): Promise<Parent[]> {
    const drawn = await this.below.get(parent ?? this.top);
    if (!drawn) return parent ? [] : [undefined];
    const fresh = await this.childrenOf(parent);
    const idsOf = (rows: RailNode[]): string => JSON.stringify(rows.map(({ item }) => item.id));
    // An empty rail shows a welcome view, which VS Code chooses anew at a redraw.
    if (idsOf(fresh) !== idsOf(drawn) || (!parent && fresh.length === 0)) return [parent];
    const found = drawn.map(async (node, at) => {
      const { look } = node;
      Object.assign(node, fresh[at]);
      return node.look === look ? this.outdated(node) : [node];
    });
    return (await Promise.all(found)).flat();
  }
}
