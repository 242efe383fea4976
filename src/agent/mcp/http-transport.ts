import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** The code of the error that stands for a result that will never come. */
export const CONNECTION_LOST = -32_000;

/** A server that dies only ends its response, and the client would go on waiting for the result until its time is up. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    const error = { code: CONNECTION_LOST, message: "the connection ended before the result" };
    // The client ignores a second answer, so this does nothing to a request that got its result.
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
