// Run with its temporary folder on a small disk of its own. It prints a result for each operation.
import { main } from '../../scripts/lib/main';
import type { Operation } from './scenarios';
import { sweep } from './sweep';

main(async () => {
  for (const operation of process.argv.slice(2) as Operation[]) {
    console.log(JSON.stringify({ operation, ...(await sweep({ operation, fault: 'full', changes: ['edit', 'add', 'folderToLink'] })) }));
  }
});
