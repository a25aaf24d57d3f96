/** Binary search: the first of `count` rows that is past the point, or `count`. */
export function firstWhere(count: number, isPast: (row: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
