import * as v from 'valibot';
import { innerHtml } from '../../page/markup.js';
import { Node } from '../../page/node.js';
import { Page } from '../../page/page.js';
import { Kind } from '../../page/tree.js';
import { isWebUrl, resolveUrl, withoutFragment } from '../../page/url.js';
import { DEFAULTS } from '../../rule/defaults.js';
import { InvalidValue } from '../../rule/errors.js';
import { block, text } from '../../rule/shapes.js';
import { Template } from '../../rule/template.js';
import { addressOf } from '../address.js';
import type { Context } from '../context.js';
import { safeName } from '../file-name.js';
import { FILE_EXTENSION, FILE_STEM, type FileOrder } from '../file-tokens.js';
import { imageAddress, withImagesRewritten } from '../images.js';
import { lookupIn } from '../placeholders.js';
import type { Site } from '../site.js';
import { Markup, toNode, toText, type Value } from '../values.js';
import { mappingStep, orBare } from './step.js';

const OWN_NAME: Record<string, string> = { stem: FILE_STEM, ext: FILE_EXTENSION };

/** The steps that may follow, since they hand on a path without reading it. */
const KEEPS_PATHS = /^(?:markdown|html|outerHtml|remove|css|xpath|attr|parent|article|template|join|nth|unique|trim)$/;

function compilePath(pattern: string, site: Site, more: string[]): (context: Context) => string {
  const parts = pattern.split(/[/\\]/);
  if (/^(?:[/\\~]|[a-z]:)/i.test(pattern) || parts.some((part) => part.startsWith('.') && part !== '.'))
    throw new InvalidValue(`"${pattern}" must lie inside the rule's folder, and not in a hidden one`);
  const template = new Template(parts.join('/'), [...site.placeholders.filter((name) => name !== 'value'), ...more]);
  return (context) => {
    const lookup = lookupIn(context, site.vars, null);
    const insert = (name: string) => {
      const isOwn = !site.placeholders.includes(name);
      return isOwn ? (OWN_NAME[name] as string) : safeName(context.secrets.hide(toText(lookup(name))));
    };
    return template.render(insert) as string;
  };
}

/** Markup whose images are wanted, as opposed to the address of one file. */
function isHtml(value: Value, attribute: string | undefined): boolean {
  if (value instanceof Page) return true;
  if (!(value instanceof Node)) return /<[a-z][^<>]*>/i.test(toText(value));
  if (value.tree.isXml) return /<[a-z][^<>]*>/i.test(toText(value));
  if (value.kind !== Kind.Element) return value.kind === Kind.Document;
  return (
    !/^(?:a|img)$/.test(value.name) && !['href', 'src', attribute ?? 'href'].some((name) => value.hasAttribute(name))
  );
}

function fileAddress(value: Value, attribute: string | undefined): string | null | undefined {
  if (!(value instanceof Node)) return addressOf(value);
  if (value.name === 'img') return imageAddress(value, attribute);
  return (attribute && value.attribute(attribute)) || addressOf(value);
}

const optionalText = v.optional(text);

export const download = orBare(
  {},
  mappingStep(
    'Saves the file and gives its path. On HTML, saves the images and points the HTML at them.',
    block({ dir: optionalText, name: optionalText, attr: optionalText }),
    ({ dir = DEFAULTS.downloadDir, name, attr }, { site, earlier, later }) => {
      if (!site.path.includes('fields') || site.path.includes('login'))
        throw new InvalidValue('only a field of a record can download');
      if (earlier.includes('markdown')) throw new InvalidValue('put download before markdown: it finds images in HTML');
      const reader = later.find((step) => !KEEPS_PATHS.test(step));
      if (reader !== undefined) {
        throw new InvalidValue(
          `a file's path is settled only when it has come, so "${reader}" cannot work on it: put that step before download, or use dir, name or a template`,
        );
      }
      const dirFor = compilePath(dir, site, []);
      const nameFor = name === undefined ? undefined : compilePath(name, site, Object.keys(OWN_NAME));

      return (value, context) => {
        const { page, field } = context;
        const absolute = (href: string) => resolveUrl(href, page.baseUrl, page.charset);
        const tokenFor = (href: string, more: Pick<FileOrder, 'isInMarkup' | 'isImage'>) => {
          const url = absolute(href);
          if (url === null || !isWebUrl(url)) return undefined;
          const order = {
            url: context.secrets.mask(withoutFragment(url)),
            dir: dirFor(context),
            name: nameFor?.(context),
          };
          return context.files.of({ ...order, field, charset: page.charset, ...more });
        };
        if (!isHtml(value, attr)) {
          const href = fileAddress(value, attr)?.trim();
          return href
            ? (tokenFor(href, value instanceof Node && value.name === 'img' ? { isImage: true } : {}) ??
                context.unreadable(href, 'is not a web address'))
            : null;
        }
        const isTree = value instanceof Page || (value instanceof Node && !value.tree.isXml);
        const copy = withImagesRewritten(toNode(isTree ? value : toText(value)), {
          attribute: attr,
          image: (address) => tokenFor(address, { isInMarkup: true, isImage: true }) ?? address,
          link: (href) => (href.startsWith('#') ? href : (absolute(href) ?? href)),
        });
        // A node would end as its visible text, with no images in it.
        return isTree && later.length > 0 ? copy : new Markup(innerHtml(copy), false);
      };
    },
  ),
);
