import type { ErrorObject, ValidateFunction } from 'ajv';
import schema from '../protocol/config.schema.json';

export interface Violation {
  path: string[];
  problem: string;
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list in [ ]',
  object: 'an object in { }',
  string: 'text in double quotes',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
};

let compiled: ValidateFunction | undefined;

function compile(): ValidateFunction {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded on first use, to keep it out of the backend's start
  const { Ajv } = require('ajv') as typeof import('ajv');
  const keywords = ['allowComments', 'allowTrailingCommas', 'patternErrorMessage']; // for the editor
  return new Ajv({ keywords, verbose: true, allowUnionTypes: true, meta: false, validateSchema: false }).compile(schema);
}

function explain({ keyword, params, parentSchema, message }: ErrorObject): string {
  switch (keyword) {
    case 'additionalProperties':
      return `is not a setting. Known here: ${Object.keys(parentSchema?.properties).join(', ')}`;
    case 'enum':
      return `must be ${(params.allowedValues as string[]).map((value) => `"${value}"`).join(' or ')}`;
    case 'type':
      return `must be ${[params.type as string | string[]]
        .flat()
        .map((type) => TYPE_NAMES[type])
        .join(' or ')}`;
    case 'required':
      return `needs the key "${params.missingProperty}"`;
    case 'minLength':
      return 'must not be empty';
    case 'pattern':
      return parentSchema?.patternErrorMessage;
    default:
      return message ?? 'is not valid';
  }
}

/** The first place where the content of a config file departs from the schema. */
export function findViolation(content: unknown): Violation | undefined {
  compiled ??= compile();
  const error = compiled(content) ? undefined : compiled.errors?.[0];
  if (!error) return undefined;
  const path = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const name: string | undefined = error.params.additionalProperty ?? error.propertyName;
  return { path: name === undefined ? path : [...path, name], problem: explain(error) };
}
