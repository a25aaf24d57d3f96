// npm runs this before it packs the package, and when it installs it from a git URL.
import { main } from './lib/main';
import { buildRelease } from './lib/vsix';

main(buildRelease);
