import type { Context } from "../../base/context.ts";

/** Gives back the result of a signature or a revocation. If that is of a request's plan, the request is told first. */
export async function withStatusesRefreshed<Result extends object>(context: Context, result: Result): Promise<Result> {
  if ("request_number" in result && typeof result.request_number === "number")
    await (await import("../../ci/status.ts")).refreshStatuses(context, result.request_number);
  return result;
}
