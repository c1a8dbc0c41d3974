import fc from "fast-check";
import { expect, test } from "vitest";
import { digestOfData } from "../../../src/base/digest.ts";
import { UNKNOWN as U } from "../../../src/hcl/stack-view.ts";
import { departuresFrom, effectOf } from "../../../src/plan/sameness.ts";

const SEEDED = { seed: 7, numRuns: 300 };

const mapped = (value, leaf) => {
  if (Array.isArray(value)) return value.map((item) => mapped(item, leaf));
  if (!value || typeof value !== "object") return leaf(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapped(item, leaf)]));
};

function entry(after, { address = "aws_x.y", actions = ["update"], before = {}, importing, ...more } = {}) {
  const change = {
    actions,
    before,
    importing,
    after: mapped(after, (leaf) => (leaf === U ? null : leaf)),
    after_unknown: mapped(after, (leaf) => leaf === U),
  };
  return { address, mode: "managed", type: "aws_x", name: "y", change, ...more };
}

const planOf = (...resource_changes) => ({ format_version: "1.2", resource_changes });
const between = (forecast, real, open_lists?) =>
  departuresFrom(planOf(entry(forecast, { open_lists })), planOf(entry(real)));
const digestOf = (plan) => digestOfData(effectOf(plan));

const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("a", "b", "secret", 1, 2, true),
    fc.array(tie("value"), { minLength: 1, maxLength: 4 }),
    fc.dictionary(fc.constantFrom("key", "other", "third"), tie("value"), { minKeys: 1 }),
  ),
}));

const pathsIn = (value, path) =>
  typeof value === "object"
    ? [
        path,
        ...Object.entries(value).flatMap(([key, item]) =>
          pathsIn(item, Array.isArray(value) ? path : `${path}.${key}`),
        ),
      ]
    : [];

/** A value, the same with some leaves unknown, and the same with one of the other leaves changed. */
const cases = fc.tuple(values, fc.infiniteStream(fc.boolean()), fc.nat()).map(([real, hides, pick]) => {
  const hidden = [];
  const forecast = mapped(real, (leaf) => (hidden[hidden.push(hides.next().value) - 1] ? U : leaf));
  const known = hidden.flatMap((isHidden, index) => (isHidden ? [] : index));
  let index = 0;
  const changed = mapped(real, (leaf) => (index++ === known[pick % known.length] ? "changed" : leaf));
  return { real, forecast, changed: known.length > 0 ? changed : undefined };
});

test("what was unknown may be anything", () => {
  fc.assert(
    fc.property(cases, ({ forecast, real }) => void expect(between({ input: forecast }, { input: real })).toEqual([])),
    SEEDED,
  );
});

test("a changed known value departs and changes the effect, and only its argument is named", () => {
  fc.assert(
    fc.property(cases, ({ forecast, real, changed }) => {
      fc.pre(changed !== undefined);
      expect(between({ input: forecast }, { input: changed }, pathsIn(real, ".input"))).toEqual([
        "aws_x.y: input differs",
      ]);
      expect(digestOf(planOf(entry({ input: real })))).not.toBe(digestOf(planOf(entry({ input: changed }))));
    }),
    SEEDED,
  );
});

test("the blocks of a set pair off in whatever order their unknown parts give them", () => {
  const rules = fc.uniqueArray(fc.tuple(fc.constantFrom("a", "b", "c"), fc.nat(4), fc.boolean(), fc.boolean()), {
    selector: ([id, port]) => id + port,
  });
  const inOrder = (items) => {
    const textOf = (item) => JSON.stringify(mapped(item, (leaf) => (leaf === U ? "~" : String(leaf))));
    return items.toSorted((one, other) => (textOf(one) < textOf(other) ? -1 : 1));
  };
  fc.assert(
    fc.property(rules, (given) => {
      const forecast = inOrder(
        given.map(([id, port, noId, noPort]) => ({ id: noId ? U : id, port: noPort ? U : port })),
      );
      expect(between({ rule: forecast }, { rule: inOrder(given.map(([id, port]) => ({ id, port }))) })).toEqual([]);
    }),
    SEEDED,
  );
});

/** As the AWS provider plans an inline rule of a security group. */
const rule = (from_port, security_groups, more = {}) => ({
  cidr_blocks: [],
  description: "",
  from_port,
  security_groups,
  self: false,
  ...more,
});

test.each([
  ["a set of texts", ["m", U], ["a", "m"], true],
  ["a list, by the order of its forecast", [U, "a"], ["a", "m"], false],
  ["a list, by the order that it comes back in", ["a", U], ["m", "a"], false],
  ["a list of blocks", [rule(1, U), rule(2, U)], [rule(2, ["a"]), rule(1, ["b"])], false],
  ["a known list", ["a", "b"], ["b", "a"], false],
  ["a longer list", [U], ["a", "b"], false],
  ["one partner for two", [rule(1, U), rule(1, U)], [rule(1, ["a"]), rule(2, ["b"])], false],
  ["a rule that the state has already", [rule(1, U)], [rule(1, ["a"], { description: null })], true],
  ["blanks filled in", [rule(1, U, { self: null, cidr_blocks: null })], [rule(1, ["a"])], true],
  ["a blank that is now set", [rule(1, U, { self: null })], [rule(1, ["a"], { self: true })], false],
  ["a blank in a known block", [rule(1, [], { self: null })], [rule(1, [])], false],
  ["a blank argument", null, false, false],
  ["tags with an unknown value", U, { Name: "a" }, true],
  ["another key", { Name: U }, { Name: "a", Team: "b" }, false],
  ["a value that is no longer known", "a", U, false],
])("%s", (_name, forecast, real, isSame) => {
  expect(between({ input: forecast }, { input: real })).toEqual(isSame ? [] : ["aws_x.y: input differs"]);
});

test("what its schema calls a list keeps its order, even where that is a set's", () => {
  expect(between({ input: ["m", U] }, { input: ["a", "m"] }, [".input"])).toEqual(["aws_x.y: input differs"]);
});

test("a large set pairs off", () => {
  const ports = Array.from({ length: 20_000 }, (_item, index) => 100_000 + index);
  const real = ports.map((port, index) => ({ id: `id-${port}`, port: ports.at(-1 - index) }));
  expect(between({ rule: ports.map((port) => ({ id: U, port })) }, { rule: real })).toEqual([]);
});

test.each([
  [{ actions: ["delete", "create"] }, "aws_x.y would be replaced, not updated"],
  [{ actions: ["no-op"] }, "aws_x.y would be left alone, not updated"],
  [{ before: { tags: { key: "secret" } } }, "aws_x.y: tags has changed since the forecast"],
  [{ previous_address: "aws_x.z" }, "aws_x.y: its move differs"],
  [{ importing: { id: "secret" } }, "aws_x.y: its import differs"],
])("%j departs, and is another effect", (more, text) => {
  const [forecast, real] = [planOf(entry({})), planOf(entry({}, more))];
  expect(departuresFrom(forecast, real)).toEqual([text]);
  expect(digestOf(forecast)).not.toBe(digestOf(real));
});

test("outputs, invocations and variables count, but for a variable that the forecast made unknown", () => {
  const planWith = (value, variables = {}) => ({
    ...planOf(),
    configuration: { root_module: { variables: { id: {}, size: {} } } },
    variables: { size: { value }, ...variables },
    output_changes: { size: { actions: ["create"], after: value } },
    action_invocations: [{ address: "action.a.b", config_values: { size: value } }],
  });
  expect(departuresFrom(planWith(1), planWith(1, { id: { value: "a" } }))).toEqual([]);
  expect(departuresFrom(planWith(1), planWith(2))).toEqual([
    "output.size differs",
    "action.a.b would be invoked otherwise",
    "var.size differs",
  ]);
  for (const part of ["variables", "output_changes", "action_invocations"])
    expect(digestOf({ ...planWith(1), [part]: planWith(2)[part] })).not.toBe(digestOf(planWith(1)));
});

test("a deferred read is an effect but no departure, and the time, the order and what stays are neither", () => {
  const [one, other] = [entry({ a: 1 }), entry({ a: 2 }, { address: "aws_x.z" })];
  const read = entry({ json: U }, { address: "data.aws_x.y", mode: "data", actions: ["read"] });
  const idle = entry({}, { address: "aws_x.idle", actions: ["no-op"] });
  expect(digestOf({ ...planOf(other, idle, one), timestamp: "later" })).toBe(digestOf(planOf(one, other)));
  expect(digestOf(planOf(one, read))).not.toBe(digestOf(planOf(one)));
  expect(departuresFrom(planOf(one, read), planOf(idle, one))).toEqual([]);
});
