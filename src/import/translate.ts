import { readdirSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { isWebUrl } from '../page/url.js';
import { InvalidValue, UsageError } from '../rule/errors.js';
import { pathInFolder } from '../rule/files.js';
import { type Origin, RuleSource, readRuleText } from '../rule/load.js';
import { Draft, type Surroundings } from './draft.js';
import { fromHtmlExtractor } from './html-extractor.js';
import { fromJaniSearch } from './janisearch.js';
import { type Tool, toolOf } from './recognise.js';
import { fromSnoics } from './snoics.js';
import { fromWebScraper } from './web-scraper/sitemap.js';
import { fromWindbell } from './windbell/windbell.js';

const IMPORTERS: Record<Tool, (text: string, draft: Draft, surroundings: Surroundings) => void> = {
  Windbell: fromWindbell,
  HtmlExtractor: fromHtmlExtractor,
  'Web Scraper': fromWebScraper,
  'snoics-reptile': fromSnoics,
  JaniSearch: fromJaniSearch,
};

export interface ImportOptions {
  /** In place of the file's own start. */
  start?: string | number | boolean | undefined;
}

export interface Translation extends Origin {
  /** The rule, with the notes as comments. */
  yaml: string;
}

/** `place` is the path or URL of the text. */
export function translate(place: string, text: string, { start }: ImportOptions): Translation {
  const tool = toolOf(text);
  if (tool === undefined)
    throw new UsageError(
      `${place} is no file of ${Object.keys(IMPORTERS)
        .join(', ')
        .replace(/,(?=[^,]*$)/, ' or')}`,
    );
  const draft = new Draft();
  const sibling = (wanted: RegExp) => {
    const name = isWebUrl(place)
      ? undefined
      : readdirSync(dirname(place))
          .sort()
          .find((one) => wanted.test(one));
    return name && readRuleText(join(dirname(place), parse(pathInFolder(dirname(place), name)).base));
  };
  try {
    IMPORTERS[tool](text, draft, { start: start?.toString(), sibling, name: parse(place).name });
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(`${place}, a ${tool} file: ${error.message}`) : error;
  }
  return { tool, notes: draft.remarks, yaml: draft.toYaml(`Imported from ${tool}.`) };
}

/** A file that is run as it is goes through the very text that its import prints, so the two cannot differ. */
export function sourceOf(place: string, text: string, options: ImportOptions): RuleSource {
  const { yaml, ...origin } = translate(place, text, options);
  return RuleSource.fromText(place, yaml, origin);
}
