import DOMPurify from 'dompurify';

const POLICY = {
  ALLOWED_TAGS: 'a blockquote br button code div em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul'.split(
    ' ',
  ),
  ALLOWED_ATTR: ['aria-label', 'class', 'href', 'start', 'tabindex', 'title'],
};

/** The only way that markup gets into a page. */
export function sanitised(html: string): { __html: string } {
  return { __html: DOMPurify.sanitize(html, POLICY) };
}
