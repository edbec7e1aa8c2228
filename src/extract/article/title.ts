/** What a page offers for its title. */
export interface TitleClues {
  /** From structured data, meta tags and `<title>`, best first. They often have the site's name on them. */
  declared: string[];
  sites: string[];
  /** The `<h1>` elements. */
  mainHeadings: string[];
  /** All that may be a headline, and may as well be the name of the site or a section. */
  headings: string[];
}

/** A bare hyphen or underscore separates only in front of Chinese. */
const SEPARATOR = / (?:[-–—·»/@]|::) |\s*[|｜]\s*|\s*(?:_|(?<!\d)-+)(?=\s*[A-Za-z]*\p{Script=Han})/u;
const CHINESE_SITE = /^[^\s，：]{1,20}(?:[网網]站?|政府|大学|学院|公司|[局厅]|频道|中心)$/;

/** The headline is the heading that a declared title agrees with. */
export function chooseTitle({ declared, sites, mainHeadings, headings }: TitleClues): string | null {
  const isSite = (text: string) => sites.includes(text);
  const main = mainHeadings.filter((heading) => !isSite(heading));
  const candidates = declared
    .filter((title) => !isSite(title))
    .map((title) => ({ title, likeliest: likeliestPart(title, isSite) }));
  for (const { title, likeliest } of candidates) {
    const isMainPart = (heading: string) => heading.length >= likeliest.length * 0.8 && !isSite(heading);
    const agreeing = headings.filter((heading) => title.includes(heading) && isMainPart(heading));
    const shown = agreeing.find((heading) => heading.includes(likeliest)) ?? agreeing[0];
    if (shown !== undefined) return shown;
    // A headline may be shorter than the site's name, and have a separator of its own.
    const leading = main.find(
      (heading) => title.startsWith(heading) && title.slice(heading.length).search(SEPARATOR) === 0,
    );
    if (leading !== undefined) return leading;
  }
  const [best, other] = candidates;
  const [heading, rival] = main;
  if (best === undefined) return heading ?? declared[0] ?? headings[0] ?? null;
  // Small sites give every page the same title.
  const isForAllPages = !other && heading && !rival && heading.length > best.likeliest.length;
  return isForAllPages ? heading : best.likeliest;
}

/** Of a title such as `Headline_Section_Site`, the part most like a headline. */
function likeliestPart(title: string, isSite: (text: string) => boolean): string {
  const parts = title.split(SEPARATOR);
  const unnamed = parts.filter((part, index) => !isSite(part) && !(index > 0 && CHINESE_SITE.test(part)));
  const longest = unnamed.reduce((best, part) => (part.length > best.length ? part : best), '');
  return longest.trim() || title;
}
