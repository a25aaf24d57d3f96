/** Runs a script's body, and turns its failure into a message and an exit status. */
export function main(body: () => Promise<unknown>): void {
  body().catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  });
}
