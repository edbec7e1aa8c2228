import { parseHtml } from './html.js';
import { Source } from './source.js';
import { KNOWN_NAMES } from './tag-names.js';
import { visibleText } from './text.js';

const LONG = 'long '.repeat(20);
const HEAD = `<!DOCTYPE html>\n<!-- c --><html lang=en>\n<head> <meta a='1' b = "2" c><link a="${LONG}"/><title>&amp;</title>
  <style>a<b</style><script><!--<script></script>--> ${LONG}</script><noscript>a</noscript><!-- c --></head>\n<body a=1>a`;
const ODDITIES = [
  `a < b &amp; é\u00a0\r\n${LONG}<!-- c --><?x?></x><x-long-name>a</x-long-name><pre>\na</pre><pre>a</pre></p></br>`,
  '<table> <caption>a</caption><colgroup> <col> </colgroup><thead> <tr> <th>a</th> </tr> </thead><tr><td> <p>a</p><!-- c --><td>a</table>',
  '<table><tbody><tr><td><table></table></td></tr></tbody> a<b></b></table><ul><li>a<li><p>a</ul><dl><dt>a<dd>a</dl>',
  '<select> <optgroup><option>a</option><option>a</optgroup></select><template><p>a</template><input type=hidden>',
  '<svg viewbox=1 xlink:href=a> <g><path d=a /><!-- c --></g><title>a</title></svg><math><mi>a</mi></math>',
  '<p><b><i a=1><u><s><em>a</em><a b=1>a</a><p>a</b></i></u></s><b><div>a</b></div><a>a<a>a</a><h1>a</h2>',
].join('');
const ROUNDS = 4;

/**
 * V8 optimises only the branches that it has seen taken, and compiles a function anew whenever a page takes another.
 * Taking all the common ones first spares it much of that.
 */
export function warmUpParser(): void {
  const everyTag = KNOWN_NAMES.filter((name) => /^(?!$|plaintext|frameset|body|html)/.test(name)).map(
    (name) => `<${name}>a</${name}>`,
  );
  const page = Buffer.from(`${HEAD}${ODDITIES}${everyTag.join('')}</body> </html> <!-- c -->`);
  for (let round = 0; round < ROUNDS; round++) {
    const document = parseHtml(new Source(page));
    visibleText(document);
    document.tree.release();
  }
}
