/** Only the apply job has the plan key, so only it can hold all of a plan against one that was signed earlier. */

import { canonicalJson } from "../base/digest.ts";
import { isTfgateError } from "../base/errors.ts";
import { abridged } from "../base/wording.ts";
import type { PlanParcel } from "../formats/ledger.ts";
import { requirePlan } from "../plan/json.ts";
import { departuresFrom } from "../plan/sameness.ts";
import { keyRedactor } from "../plan/secrets/keys.ts";
import { viewOfPlan } from "../plan/view.ts";
import { type HiddenJudge, resolves } from "../workflow/offers/alike.ts";
import type { JobOffer } from "../workflow/offers/offer.ts";
import { digestOfEffect } from "../workflow/plans/offer.ts";
import { followsCheckout, type Survey } from "./due.ts";

export function byPlans(survey: Survey, open: (offer: JobOffer) => Promise<PlanParcel>): HiddenJudge {
  return async (earlier, offer) => {
    const now = await open(offer);
    const signed = await open(earlier).catch((error) => (isTfgateError(error) ? undefined : Promise.reject(error)));
    if (!signed) return "the signed plan cannot be opened";
    if (canonicalJson(signed.files) !== canonicalJson(now.files)) return "a file that the plan job made differs";
    const [was, is] = [requirePlan(JSON.parse(signed.json)), requirePlan(JSON.parse(now.json))];
    if (!resolves(offer, earlier))
      return digestOfEffect(was) === digestOfEffect(is) ? undefined : "a hidden value or a variable differs";
    if (!(await followsCheckout(survey, earlier))) return "a stack that it comes after changed";
    return keyRedactor(viewOfPlan(is), is)(abridged(departuresFrom(was, is), 3)) || undefined;
  };
}
