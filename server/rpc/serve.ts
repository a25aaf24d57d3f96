import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { openCore } from '../core/core';
import type { Handlers } from '../protocol/connection';
import { toErrorBody, type ErrorBody } from '../protocol/errors';
import { readBuild, readLine, writeLine } from '../protocol/socket';
import { isNewer, PROTOCOL_VERSION, type Build, type Greeting, type Hello } from '../protocol/wire';
import type { Home } from '../system/home';
import { log } from '../system/log';
import { pruneBuilds } from './builds';
import { claimHome, type Claim } from './claim';
import { handlersOf } from './handlers';
import { Lifetime } from './lifetime';
import { openSession, type Service } from './session';
import { watchHome } from './upkeep';

async function openService(home: Home, build: Build, claim: Claim): Promise<Service> {
  const core = await openCore(home, build.version);
  const lifetime = new Lifetime(core, claim);
  const handlers: Handlers = {
    ...handlersOf(core),
    'client/update': (facts, { client }) => {
      Object.assign(client.facts, facts);
      return null;
    },
    'backend/stop': ({ onlyIfIdle }) => {
      if (!onlyIfIdle || lifetime.isIdle(1)) lifetime.stop('a client asked');
      return { stopping: lifetime.stopping };
    },
    'backend/settle': async () => {
      await core.settle();
      return { pid: process.pid };
    },
  };
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => lifetime.stop(signal));
  watchHome(home, claim, () => lifetime.stop('its home or its socket was removed'));
  return { core, lifetime, handlers };
}

function otherProtocol(own: Build, client: Build): ErrorBody {
  const remedy = isNewer(own, client)
    ? 'Update this client, or reload its window.'
    : 'Close its other clients and let its runs end, or run `offshoot stop`.';
  return { code: 'BACKEND_UNAVAILABLE', message: `Offshoot ${own.version} is running, and ${client.version} cannot talk to it. ${remedy}` };
}

function greetingFor(hello: Hello, build: Build, lifetime: Lifetime): Greeting {
  if (hello.stop) lifetime.stop('a client asked');
  else if (isNewer(hello.build, build) && lifetime.isIdle()) lifetime.stop('a newer build takes over');
  if (lifetime.stopping) return { state: 'leaving' };
  return hello.protocol === PROTOCOL_VERSION ? { state: 'ready' } : { state: 'refused', error: otherProtocol(build, hello.build) };
}

/** Serves the home from the build in `folder` until the process ends. False when another backend has the home. */
export async function serve(home: Home, folder: string): Promise<boolean> {
  const build = readBuild(folder);

  async function admit(socket: Socket): Promise<void> {
    socket.on('error', () => socket.destroy());
    const hello = await readLine<Hello>(socket);
    if (!hello || hello.token !== (await claiming)?.token) return void socket.destroy();
    try {
      const service = await opening; // clients wait here during recovery
      if (!service || socket.destroyed) return void socket.destroy();
      const greeting = greetingFor(hello, build, service.lifetime);
      if (greeting.state === 'ready') openSession(socket, service);
      writeLine(socket, greeting);
    } catch (error) {
      writeLine(socket, { state: 'refused', error: toErrorBody(error) } satisfies Greeting);
    }
  }

  const claiming = claimHome(home, (socket) => void admit(socket));
  const opening = claiming.then(async (claim) => {
    if (!claim) return undefined;
    try {
      if (existsSync(folder)) return await openService(home, build, claim);
      claim.release(); // the last owner pruned this build meanwhile, so the client must start it afresh
      return undefined;
    } catch (error) {
      process.once('exit', claim.release);
      throw error;
    }
  });
  if (!(await opening)) return false;

  log(`Offshoot ${build.version} started as process ${process.pid}, on Node ${process.versions.node}`);
  pruneBuilds(folder, build).catch((error: unknown) => log('Could not remove old builds', error));
  return true;
}
