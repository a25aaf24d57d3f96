import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads the bundle. The policy lets the page run that one script and reach nothing: no image, frame, form or request. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri): void {
  const dist = vscode.Uri.joinPath(extensionUri, 'dist');
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src data:; base-uri 'none'; form-action 'none'`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Offshoot</title>
    <link rel="stylesheet" href="${asset('webview.css')}">
    <script defer nonce="${nonce}" src="${asset('webview.js')}"></script>
  </head>
  <body></body>
</html>`;
}
