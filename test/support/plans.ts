/** Small plans in the form of `show -json`. The real tests check that form against both engines. */

export function change(address, actions, { before = null, after = null, unknown = {}, ...rest } = {}) {
  const [, module, data, type, name] = /^(?:(module\..+?)\.)?(data\.)?([a-z0-9]+_\w+)\.([\w-]+)(?:\[.*\])?$/.exec(
    address,
  );
  const { replace_paths, importing, after_sensitive, before_sensitive, ...entry } = rest;
  return {
    address,
    module_address: module,
    mode: data ? "data" : "managed",
    type,
    name,
    ...entry,
    change: {
      actions,
      before,
      after,
      after_unknown: unknown,
      replace_paths,
      importing,
      after_sensitive,
      before_sensitive,
    },
  };
}

export const created = (address, after = {}, unknown = {}) => change(address, ["create"], { after, unknown });
export const deleted = (address, before = {}) => change(address, ["delete"], { before });
export const updated = (address, before, after, rest = {}) => change(address, ["update"], { before, after, ...rest });

export function planOf(changes, rest = {}) {
  return JSON.parse(JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes: changes, ...rest }));
}

/** What an offer has besides its plan, while nobody has signed it. */
export const UNSIGNED = {
  ...{ code: "0123456789abcdef", approvals_required: 1, approvals_missing: 1 },
  ...{ approved_by: [], in_advance: [], lapses: [], criteria: [] },
};
