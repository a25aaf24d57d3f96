import { main } from './lib/main';
import { packageExtension } from './lib/vsix';

main(packageExtension);
