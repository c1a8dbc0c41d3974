import { spawn } from "node:child_process";
import { onTestFinished, vi } from "vitest";
import { requireTool } from "../../src/toolchain/locate.ts";

const AUTHORIZATION = "AWS4-HMAC-SHA256 Credential=test/20000101/us-east-1/s3/aws4_request, Signature=0";

/** moto as it comes, with a bucket for states. `env` leads the engines there, and nowhere else. */
export async function startMoto(given) {
  const moto = spawn(requireTool(given, "moto_server"), ["-H", "127.0.0.1", "-p", "0"], { env: given });
  onTestFinished(() => void moto.kill());
  let said = "";
  moto.stderr.on("data", (text) => {
    said += text;
  });
  const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(said), { timeout: 60_000 });
  await fetch(`${url}/states`, { method: "PUT" });
  const keys = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test" };
  return {
    env: {
      ...keys,
      AWS_ENDPOINT_URL: url,
      AWS_ENDPOINT_URL_STS: url,
      AWS_REGION: "us-east-1",
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
    },
    keys: async () => (await (await fetch(`${url}/states`)).text()).match(/(?<=<Key>)[^<]+/g),
    state: async (key) => (await fetch(`${url}/states/${key}`, { headers: { authorization: AUTHORIZATION } })).json(),
  };
}
