import { bundle } from './lib/bundle';
import { main } from './lib/main';

main(async () => void (await bundle(process.argv.slice(2))));
