// Reading an OpenAPI document.

const methods = ["get", "post", "put", "patch", "delete"];

/** Returns the document with each $ref replaced by what it names. */
export function resolved(root, value = root, seen = []) {
  if (Array.isArray(value)) return value.map((item) => resolved(root, item, seen));
  if (value === null || typeof value !== "object") return value;
  if (!value.$ref) return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, resolved(root, item, seen)]));
  if (seen.includes(value.$ref)) return { type: "object" };
  const target = value.$ref.split("/").slice(1).reduce((parent, name) => parent[name], root);
  return resolved(root, target, [...seen, value.$ref]);
}

/** Returns every operation, with its method, its path and that path's parameters. */
export const operations = ({ paths }) =>
  Object.entries(paths).flatMap(([path, item]) =>
    methods.filter((method) => item[method]).map((method) => ({
      ...item[method], path, method: method.toUpperCase(),
      parameters: [...(item.parameters ?? []), ...(item[method].parameters ?? [])],
    })));

/** Returns one schema for a combination of several. */
export function flattened(schema = {}) {
  const { allOf, oneOf, anyOf, ...own } = schema;
  return [...(allOf ?? oneOf ?? anyOf ?? []).map(flattened), own].reduce((sum, part) => ({
    ...sum, ...part,
    properties: { ...sum.properties, ...part.properties },
    required: [...sum.required, ...(part.required ?? [])],
  }), { properties: {}, required: [] });
}

export function typeName(given) {
  const schema = flattened(given);
  const ways = (given?.anyOf ?? given?.oneOf ?? []).map(({ type }) => type).filter(Boolean);
  if (ways.length > 1) return ways.join(" | ") + (schema.nullable ? " | null" : "");
  const name = schema.type === "array" ? `${typeName(schema.items)}[]` : (schema.enum?.filter((value) => value !== null).join(" | ") ?? schema.format ?? schema.type ?? "object");
  const range = schema.minimum !== undefined && schema.maximum !== undefined ? ` ${schema.minimum}–${schema.maximum}` : "";
  return name + range + (schema.nullable ? " | null" : "");
}

const samples = { destination: "https://example.com/a/long/address", url: "https://example.com/a/long/address", hosts: "spam.example" };

/** Returns a small valid value: an object has its required members, or else its first. */
export function sample(given, name = "") {
  const schema = flattened(given);
  if (schema.example !== undefined) return schema.example;
  if (schema.type === "array") return [sample(schema.items, name)];
  const members = Object.keys(schema.properties);
  if (members.length === 0) return samples[name] ?? name.toUpperCase();
  const usual = members.filter((member) => member === "destination");
  const chosen = [schema.required, usual, members.slice(0, 1)].find((names) => names.length);
  return Object.fromEntries(chosen.map((member) => [member, sample(schema.properties[member], member)]));
}
