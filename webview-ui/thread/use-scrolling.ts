import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 40;

interface Scrolling {
  scroller: RefObject<HTMLDivElement | null>;
  following: boolean;
  onScroll(): void;
  follow(): void;
  /** Keeps what is on screen in place through the next drawing, which adds content above it. */
  holdPlace(): void;
}

/** Keeps the end of a growing transcript in view, until the user scrolls up or unfolds something. */
export function useScrolling(): Scrolling {
  const scroller = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const place = useRef<{ following: boolean; top: number; fromEnd?: number }>({ following, top: 0 }).current;

  function follow(): void {
    setFollowing((place.following = true));
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }

  function onScroll(): void {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) place.following = true;
    else if (scrollTop < place.top) place.following = false;
    place.top = scrollTop;
    setFollowing(place.following);
  }

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box) return;
    const sizes = new ResizeObserver(() => (place.following ? follow() : onScroll()));
    [box, ...box.children].forEach((element) => sizes.observe(element));
    box.addEventListener(
      'click',
      ({ target }) => {
        if ((target as Element).closest('[aria-expanded="false"], .more')) place.following = false;
      },
      { capture: true },
    );
    return () => sizes.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (place.fromEnd !== undefined) scroller.current?.scrollTo({ top: scroller.current.scrollHeight - place.fromEnd });
    place.fromEnd = undefined;
  });

  function holdPlace(): void {
    if (scroller.current) place.fromEnd = scroller.current.scrollHeight - scroller.current.scrollTop;
  }

  return { scroller, following, onScroll, follow, holdPlace };
}
