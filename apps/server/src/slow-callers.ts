import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { LIMITS } from '@tandem/contracts';

type Pace = { periodMs: number; bytes: number };

function watchBody(request: IncomingMessage, response: ServerResponse, { periodMs, bytes }: Pace): void {
  const { socket } = request;
  let bytesBefore = socket.bytesRead;
  const timer = setInterval(() => {
    const isSlow = socket.bytesRead - bytesBefore < bytes;
    bytesBefore = socket.bytesRead;
    if (request.complete || socket.destroyed) return clearInterval(timer);
    if (!isSlow) return;
    // This is what Node answers when its own time for a request is up.
    if (!response.headersSent) socket.write('HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n');
    socket.destroy();
  }, periodMs).unref();
  request.once('end', () => clearInterval(timer));
}

/**
 * Ends the connection of a caller who stops sending a body, or reading a response. One time limit for a whole request
 * would not do, since it would have to allow for the largest upload.
 */
export function cutOffSlowCallers(server: Server, pace: Pace = LIMITS.transfer): void {
  server.prependListener('request', (request: IncomingMessage, response: ServerResponse) => {
    const { socket } = request;
    watchBody(request, response, pace);
    // A connection is also idle while the server works, and then nothing is waiting to be sent.
    response.setTimeout(2 * pace.periodMs, () => void (socket.writableLength && socket.destroy()));
  });
}
