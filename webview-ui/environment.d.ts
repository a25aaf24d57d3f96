import type { HTMLAttributes } from 'preact';

declare module 'preact' {
  namespace JSX {
    interface IntrinsicElements {
      'vscode-button': HTMLAttributes<HTMLElement> & { secondary?: boolean; disabled?: boolean };
      'vscode-progress-ring': HTMLAttributes<HTMLElement>;
      'vscode-tab-header': HTMLAttributes<HTMLElement> & { panel?: boolean; active?: boolean };
    }
  }
}
