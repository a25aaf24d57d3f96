import type { Services } from '../services/services';
import { registerChecks } from './checks';
import { ReviewComments } from './comments';
import { registerCommit } from './commit';
import { Expectations } from './expectation';
import { registerHistory } from './history';
import { registerLanding } from './land';
import { registerMerging } from './merge';
import { Reviews } from './review';
import { registerSourceControl } from './source-control';
import { registerTreeFiles } from './tree-files';
import { registerUpdate } from './update';

export function registerChanges(services: Services): void {
  const reviews = new Reviews(services);
  const expectations = new Expectations(services, reviews);
  new ReviewComments(services);
  registerTreeFiles(services);
  registerLanding(services, reviews, expectations);
  registerCommit(services, expectations);
  registerUpdate(services, reviews);
  registerMerging(services, reviews);
  registerChecks(services);
  registerHistory(services);
  registerSourceControl(services);
}
