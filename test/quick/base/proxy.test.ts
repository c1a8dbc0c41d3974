import { once } from "node:events";
import { createServer } from "node:http";
import { generateText } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { requireModel } from "../../../src/agents/model/providers.ts";
import { proxiedFetch } from "../../../src/base/system/fetch.ts";
import { forgeOf } from "../../../src/ci/forge.ts";
import { createProject } from "../../support/project.ts";

/** A proxy that notes each tunnel asked of it and refuses it, and a server that answers plain requests. */
async function proxy() {
  const tunnels = [];
  const server = createServer((_request, response) => response.end("direct")).listen(0, "127.0.0.1");
  server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { tunnels, port, url: `http://127.0.0.1:${port}` };
}

const AT = "https://model.test";

test.each([
  ["anthropic", { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: AT }],
  ["openai", { OPENAI_BASE_URL: AT }],
  ["azure", { AZURE_API_KEY: "key", AZURE_OPENAI_ENDPOINT: AT }],
  ["google", { GEMINI_API_KEY: "key", GOOGLE_GEMINI_BASE_URL: AT }],
  ["bedrock", { AWS_REGION: "us-east-1", AWS_BEARER_TOKEN_BEDROCK: "key", AWS_ENDPOINT_URL_BEDROCK_RUNTIME: AT }],
  ["ollama", { OLLAMA_HOST: AT }],
])("a model of %s is called through HTTPS_PROXY", async (provider, env) => {
  const { tunnels, url } = await proxy();
  const model = await requireModel({ ...env, HTTPS_PROXY: url }, `${provider}:any`).open();
  await expect(generateText({ model, prompt: "Hello", maxRetries: 0, maxOutputTokens: 9 })).rejects.toThrow();
  expect(tunnels).toEqual(["model.test:443"]);
});

test("a forge is called through a proxy that is named without a scheme", async () => {
  const { tunnels, port } = await proxy();
  const env = { GITHUB_API_URL: "https://forge.test", GITHUB_TOKEN: "token", https_proxy: `127.0.0.1:${port}` };
  await expect(forgeOf(createProject().context({ env })).requestsOf("abc")).rejects.toThrow("forge.test");
  expect(tunnels).toEqual(["forge.test:443"]);
});

test("loopback, and a host in NO_PROXY, are called directly", async () => {
  const { tunnels, port, url } = await proxy();
  const textOf = async (target, env) => (await (await proxiedFetch({ HTTP_PROXY: url, ...env }))(target)).text();
  expect(await textOf(url)).toBe("direct");
  // The same server, by an address that tfgate does not take for loopback.
  const mapped = `http://[::ffff:7f00:1]:${port}`;
  expect(await textOf(mapped, { NO_PROXY: "*" })).toBe("direct");
  expect(tunnels).toEqual([]);
  await expect(textOf(mapped)).rejects.toThrow();
  expect(tunnels).toHaveLength(1);
});

test("a proxy that is no URL is refused, and not repeated", async () => {
  await expect(proxiedFetch({ HTTPS_PROXY: "http://me:hunter2@" })).rejects.toThrow(/^HTTPS_PROXY is not a URL\.$/);
});
