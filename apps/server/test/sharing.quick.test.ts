import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '@tandem/contracts';
import { forEachYielding } from '@tandem/runtime';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { FairPool } from '../src/fair-pool';
import { JsonCensus } from '../src/json-census';
import { cutOffSlowCallers } from '../src/slow-callers';
import { newLines, Ticket } from '../src/ticket';

test('each key in turn gets half of what is free, and all of it comes back', () => {
  const pool = new FairPool(512);
  const takeAll = (key) => Array.from({ length: 512 }, () => pool.take(key, 1)).filter(Boolean).length;
  expect(['a', 'b', 'c'].map(takeAll)).toEqual([256, 128, 64]);
  for (const [key, amount] of Object.entries({ a: 256, b: 128, c: 64 })) pool.giveBack(key, amount);
  expect(takeAll('c')).toBe(256);
});

test('a caller who hangs up keeps their share until the work has stopped, which it does at its next output', async () => {
  const response = Object.assign(new EventEmitter(), { closed: false });
  const events = [];
  const onEnd = () => events.push('given back');
  const ticket = new Ticket({ keyHash: 'a', calls: 1, response, memory: new FairPool(0), lines: newLines(), onEnd });
  const work = ticket.run(async () => {
    await once(response, 'close');
    events.push('still working');
    ticket.countResponse(1);
  });
  Object.assign(response, { closed: true }).emit('close');
  await expect(work).rejects.toThrow('hung up');
  expect(events).toEqual(['still working', 'given back']);
});

test('however much long work waits, the event loop runs between any two turns', async () => {
  const events = [];
  const busy = (name) => {
    for (const endMs = performance.now() + 4; performance.now() < endMs;);
    events.push(name);
  };
  const work = Promise.all(['a', 'b', 'c'].map((name) => forEachYielding([name, name, name], busy)));
  let immediate;
  const tick = () => (immediate = setImmediate(() => events.push('.') && tick()));
  tick();
  await work;
  clearImmediate(immediate);
  expect(events.join('')).toMatch(/^abc(\.*a\.+b\.+c)\.+a\.+b\.+c\.*$/);
});

describe('the census of a body', () => {
  const censusOf = (text, step = Infinity) => {
    const [census, bytes] = [new JsonCensus(), Buffer.from(text)];
    for (let at = 0; at < bytes.length; at += step) census.add(bytes.subarray(at, at + step));
    return census;
  };

  test('counts the values of any JSON, however it is cut into chunks', async () => {
    // An empty list or object is counted as if it had an item.
    const count = (value) =>
      value && typeof value === 'object' ? 1 + (Object.values(value).reduce((n, each) => n + count(each), 0) || 1) : 1;
    const stringUnit = fc.constantFrom(...'"\\,:[]{}é😀a');
    await fc.assert(
      fc.property(fc.jsonValue({ stringUnit }), fc.integer({ min: 1, max: 9 }), (value, step) => {
        expect(censusOf(JSON.stringify(value), step).values).toBe(count(value));
      }),
      { seed: 1 },
    );
  });

  test('objects to a list, a depth or a name past the limits, and not to a long string', () => {
    const list = (length) => JSON.stringify(Array(length).fill(0));
    expect(censusOf(list(LIMITS.listItems)).excess).toBeUndefined();
    expect(censusOf(list(LIMITS.listItems + 1)).excess).toContain('items');
    expect(censusOf('['.repeat(300)).excess).toContain('nested');
    expect(censusOf(JSON.stringify({ ['a'.repeat(20_000)]: 1 })).excess).toContain('name');
    expect(censusOf(JSON.stringify({ a: 'a'.repeat(20_000), b: 1 })).excess).toBeUndefined();
  });
});

describe('a connection', async () => {
  const periodMs = 100;
  const ended = new EventEmitter();
  const server = createServer((request, response) => {
    response.on('close', () => ended.emit(request.url, response.writableFinished));
    request.resume().on('end', async () => {
      if (request.url === '/slow-work') await sleep(5 * periodMs);
      response.end(request.url === '/large' ? Buffer.alloc(64 * 2 ** 20) : 'done');
    });
  });
  cutOffSlowCallers(server, { periodMs, bytes: 1000 });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => void server.close().closeAllConnections());
  const open = (path, length) => {
    const socket = connect(server.address().port, '127.0.0.1').on('error', () => {});
    socket.write(`POST ${path} HTTP/1.1\r\nHost: a\r\nContent-Length: ${length}\r\n\r\n`);
    return socket;
  };
  const answerOn = async (socket) => String((await once(socket, 'data'))[0]);

  test('whose body stops gets 408', async () => {
    expect(await answerOn(open('/', 100))).toMatch(/^HTTP\/1.1 408/);
  });

  test('whose body only trickles is ended', async () => {
    const socket = open('/trickle', 1e6);
    const timer = setInterval(() => socket.write('x'), periodMs / 4);
    await once(ended, '/trickle').finally(() => clearInterval(timer));
    expect(socket.bytesWritten).toBeLessThan(1e6);
  });

  test('whose response is not read is ended', async () => {
    const socket = open('/large', 0);
    await once(ended, '/large');
    expect(socket.bytesRead).toBeLessThan(64 * 2 ** 20);
  });

  test('stays open while the server works', async () => {
    expect(await answerOn(open('/slow-work', 0))).toMatch(/^HTTP\/1.1 200/);
  });
});
