/** An argument's value as code that can stand elsewhere in a file of native syntax. */

import { parseTemplateText } from "./parse.ts";
import { parseJsonDocument } from "./parser/json.ts";
import { Scanner } from "./parser/scanner.ts";
import { printValue, raw, template } from "./print.ts";
import { type Attribute, type Expression, stringOf } from "./syntax.ts";

export function codeOf({ file, value }: Attribute): string {
  const text = file.text.slice(value.start, value.end);
  // A heredoc ends with its line.
  if (!file.name.endsWith(".json")) return `(${text}\n)`;
  return codeOfJson(parseJsonDocument(new Scanner({ name: file.name, text })));
}

function codeOfJson(node: Expression): string {
  if (node.kind === "tuple") return `[${node.items.map(codeOfJson).join(", ")}]`;
  if (node.kind === "object")
    return `{ ${node.items.map(({ key, value }) => `(${codeOfJson(key)}) = ${codeOfJson(value)}`).join(", ")} }`;
  const text = stringOf(node);
  if (text === undefined) return printValue(node.kind === "literal" ? node.value : null);
  // A directive has no form as an expression. Its text stands in quotes as it is, unless it holds some itself.
  if (text.includes("%{")) return `"${text}"`;
  const parsed = parseTemplateText(text) ?? node;
  const parts = parsed.kind === "template" ? parsed.parts : [parsed.kind === "wrapped" ? parsed.inner : parsed];
  return printValue(template(...parts.map((part) => stringOf(part) ?? raw(`(${text.slice(part.start, part.end)})`))));
}
