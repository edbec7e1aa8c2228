import * as v from 'valibot';
import { looseText } from '../../rule/shapes.js';
import { Template } from '../../rule/template.js';
import type { Context } from '../context.js';
import { Marker, stretches } from '../marker.js';
import { lookupIn } from '../placeholders.js';
import { inside, insideThenWhole, placesFor } from '../places.js';
import type { Site } from '../site.js';
import { pieceOf, textOf, toText } from '../values.js';
import { expandingStep, limitFor, mappingStep } from './step.js';

const PAIR = 'expected two markers, as in ["<b>", "</b>"]';
const markerPair = v.pipe(v.array(looseText, PAIR), v.length(2, PAIR));

function compileMarker(text: string, site: Site): (context: Context) => Marker {
  const fixed = new Marker(text);
  const known = site.placeholders.filter((name) => name !== 'value');
  if (new Template(text, known).names.length === 0 && !text.includes('$${')) return () => fixed;
  return (context) => {
    const lookup = lookupIn(context, site.vars, null);
    return new Marker(text, (piece) => new Template(piece).render((name) => toText(lookup(name))) as string);
  };
}

function compilePair(pair: string[], site: Site) {
  const [opening, closing] = [compileMarker(pair[0] as string, site), compileMarker(pair[1] as string, site)];
  return (text: string, context: Context) => stretches(text, opening(context), closing(context));
}

const sideStep = (description: string, side: (text: string, start: number, end: number) => string) =>
  expandingStep(description, looseText, (text, { site }) => {
    const marker = compileMarker(text, site);
    return (value, found, context) => {
      for (const source of insideThenWhole(value)) {
        const span = marker(context).findPreferred(textOf(source));
        if (span === null) continue;
        found.push(pieceOf(source, side(textOf(source), span.start, span.end)));
        return;
      }
    };
  });

export const markerSteps = {
  between: expandingStep('Every stretch of source between two markers.', markerPair, (pair, surroundings) => {
    const find = compilePair(pair, surroundings.site);
    const placesIn = placesFor(pair.join(' '));
    return (value, found, context) => {
      const foundBefore = found.length;
      for (const source of placesIn(value)) {
        for (const { open, close } of find(textOf(source), context)) {
          found.push(pieceOf(source, textOf(source).slice(open.end, close.start)));
          if (found.length >= limitFor(surroundings, context)) return;
        }
        if (found.length > foundBefore) return;
      }
    };
  }),

  from: sideStep('The source after a marker.', (text, _start, end) => text.slice(end)),
  until: sideStep('The source before a marker.', (text, start) => text.slice(0, start)),

  cut: mappingStep('The source without every stretch from one marker to the other.', markerPair, (pair, { site }) => {
    const find = compilePair(pair, site);
    return (value, context) => {
      const source = inside(value);
      const text = textOf(source);
      let kept = '';
      let from = 0;
      for (const { open, close } of find(text, context)) {
        kept += text.slice(from, open.start);
        from = close.end;
      }
      return pieceOf(source, kept + text.slice(from));
    };
  }),
};
