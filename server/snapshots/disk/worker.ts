import { setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { Queue } from '../../system/queue';
import { runJob, type JobReply, type JobRequest } from './jobs';

// Only on Linux does a priority belong to the thread rather than the whole process.
if ((workerData as { background: boolean }).background && process.platform === 'linux') setPriority(15);

const reply = (message: JobReply): void => parentPort?.postMessage(message);

// Replies must keep the order of the requests.
const queue = new Queue();

parentPort?.on('message', (request: JobRequest) => {
  queue
    .run(() => runJob(request))
    .then(
      (results) => reply({ results }),
      ({ message, code, syscall }: NodeJS.ErrnoException) => reply({ error: { message, code, syscall } }),
    );
});
