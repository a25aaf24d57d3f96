export interface FileEdit {
  path: string;
  oldText: string | null;
  newText: string;
}

export interface TextItem {
  kind: 'text' | 'thinking';
  id: string;
  /** Markdown. */
  text: string;
}

export interface ToolItem {
  kind: 'tool';
  id: string;
  title: string;
  action: 'read' | 'edit' | 'execute' | 'search' | 'other';
  status: 'running' | 'done' | 'failed';
  paths: string[];
  edits: FileEdit[];
  /** Its output, as plain text. */
  text: string;
}

export interface Question {
  title: string;
  command?: string;
  edits: FileEdit[];
  options: { id: string; name: string; allows: boolean }[];
}

export interface QuestionItem extends Question {
  kind: 'question';
  id: string;
  /** Where an approved edit lands. */
  lands: 'tree' | 'checkout';
  /** `option` is null when the run stopped first, or when nobody was there to ask. */
  answer?: { option: string | null; by: 'user' | 'nobody' };
}

export interface PlanItem {
  kind: 'plan';
  id: string;
  steps: { text: string; status: 'pending' | 'in_progress' | 'completed' }[];
}

export interface RemarkItem {
  kind: 'remark';
  id: string;
  level: 'info' | 'warning';
  text: string;
}

export type Item = TextItem | ToolItem | QuestionItem | PlanItem | RemarkItem;

/** One step of a run's stream: an item added or replaced by id, or text added to an item's `text`. */
export type Output = { item: Item } | { append: string; text: string };

export function applyOutput(items: readonly Item[], output: Output): Item[] {
  const id = 'item' in output ? output.item.id : output.append;
  const at = items.findLastIndex((item) => item.id === id);
  if ('item' in output) return at < 0 ? [...items, output.item] : items.with(at, output.item);
  const item = items[at];
  return item && 'text' in item ? items.with(at, { ...item, text: item.text + output.text }) : [...items];
}
