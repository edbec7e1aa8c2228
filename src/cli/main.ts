#!/usr/bin/env node
import { Command, Option } from 'commander';
import { DEFAULTS, VERSION } from '../rule/defaults.js';
import { exitCodeFor } from './errors.js';
import {
  addVar,
  CHANGES,
  commaList,
  JSON_OUT,
  outputOption,
  REDIS,
  RULE,
  repeated,
  THREADS,
  varOption,
  wholeNumber,
  withoutValues,
} from './options.js';
import { counted, EXIT, paint, tell } from './terminal.js';

const program = new Command('windrow')
  .description('Turns a web site into clean records, from one short rule file.')
  .version(VERSION)
  .showHelpAfterError('(--help lists the options)')
  .configureOutput({ outputError: (text, write) => write(withoutValues(text)) })
  .exitOverride();

// A log that cannot be written is no reason to end a crawl.
process.stderr.on('error', () => {});

/** A command that works on a rule's stored passes. */
const withState = (name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .argument(...RULE)
    .addOption(varOption())
    .option('--state <dir>', 'where the state is kept (default: .windrow/<name>)');

// Each command loads its own code, so that none pays for the others' start-up.
const crawling = (name: string, description: string) =>
  withState(name, description)
    .addOption(outputOption())
    .option(...CHANGES)
    .option('--keep-responses', 'store the pages, for --offline')
    .option(...REDIS)
    .option(...THREADS, wholeNumber)
    .action(async (rule, { var: vars, state = true, ...options }) => {
      process.exitCode = await (await import('./run.js')).runCommand(rule, {
        ...options,
        vars,
        state,
        retry: name === 'retry',
      });
    });

crawling('run', 'crawl a site and output its records')
  .option('--limit <records>', 'stop after this many records', wholeNumber)
  .option('--fresh', 'start a new pass even if an unfinished one could go on, and fetch every page whole')
  .option('--watch', 'let an edit to the rule take effect in the running crawl')
  .option('--offline', 'read the stored pages, and fetch nothing');

program
  .command('try')
  .description('apply a rule to one page and show what it gives')
  .argument(...RULE)
  .argument('[page]', "a URL or a saved file (default: the rule's first start)")
  .option('--as <type>', 'read the page as this page type')
  .option('--url <url>', 'the address that a saved file came from')
  .option('--trace', 'show the value after every step')
  .option('--save-steps <dir>', 'write the whole value after every step to a file of its own')
  .option('--json', 'print one object: { records, links, failures }')
  .addOption(varOption())
  .action(async (rule, page, { var: vars, ...options }) => {
    process.stdout.on('error', () => process.exit(EXIT.stopped));
    process.exitCode = await (await import('./try.js')).tryCommand(rule, page, { ...options, vars });
  });

program
  .command('suggest')
  .description('print a draft rule for a list, an article, a feed or a JSON response')
  .argument('<page>', 'a URL, a saved file, or a cURL command in quotes')
  .addOption(
    new Option('--example <field=text>', 'a value that the page shows, to learn a field from (repeatable)').argParser(
      addVar,
    ),
  )
  .option('--url <url>', 'the address that a saved file came from')
  .action(async (page, { example: examples, ...options }) =>
    (await import('./suggest.js')).suggestCommand(page, { ...options, examples }),
  );

program
  .command('check')
  .description('validate a rule without fetching anything')
  .argument(...RULE)
  .addOption(varOption())
  .action(async (rule, { var: vars }) => {
    const { startUrls, tables, notes } = await (await import('../library/check.js')).check(rule, { vars });
    const gives = tables.map(({ name, fields }) => `; ${name} (${fields.join(', ')})`).join('');
    tell(
      ...notes.map((note) => paint(null, note)),
      paint('green', `${rule} is valid`) + paint(null, `: ${counted(startUrls, 'start URL')}${gives}`),
    );
  });

program
  .command('import')
  .description('print a file of Windbell, HtmlExtractor, snoics-reptile, JaniSearch or Web Scraper as a rule')
  .argument('<file>')
  .option('--start <url>', "in place of the file's own start; for a search profile, with ${query} in it")
  .action(async (file, options) => {
    const { yaml } = await (await import('../library/import.js')).importRule(file, options);
    process.stdout.on('error', () => process.exit(EXIT.stopped)).write(yaml);
  });

program
  .command('test')
  .description('hold a rule against saved pages and their expected records')
  .argument(...RULE)
  .addOption(
    new Option('--add [page]', "save a URL or a file as a test (repeatable; default: the rule's first start)")
      .preset(true)
      .argParser((page: string | true, pages: (string | true)[] = []) => [...pages, page]),
  )
  .option('--as <type>', 'read the added pages as this page type')
  .option('--url <url>', 'the address that an added file came from')
  .option('--update', 'expect what the rule gives now')
  .option('--dir <dir>', 'where the saved pages are (default: <rule>.tests, beside the rule)')
  .addOption(varOption())
  .action(async (rule, { var: vars, ...options }) => {
    process.exitCode = await (await import('./test.js')).testCommand(rule, { ...options, vars });
  });

withState('status', 'show the stored passes, and how far the latest has come')
  .option(...JSON_OUT)
  .action(async (rule, { var: vars, ...options }) =>
    (await import('./status.js')).statusCommand(rule, { ...options, vars }),
  );

withState('why', 'tell where a URL was found, what admitted or refused it, and what became of it')
  .argument('<url>')
  .option(...JSON_OUT)
  .action(async (rule, url, { var: vars, ...options }) =>
    (await import('./why.js')).whyCommand(rule, url, { ...options, vars }),
  );

crawling('retry', 'fetch only what failed in the last pass, and output all its records');

withState('export', 'write the last good pass to outputs, with no fetching')
  .addOption(outputOption())
  .option(...CHANGES)
  .option('--force', 'take the latest pass, even if it is unfinished or failed its expectations')
  .action(async (rule, { var: vars, ...options }) => {
    process.exitCode = await (await import('./run.js')).exportCommand(rule, { ...options, vars });
  });

program
  .command('mirror')
  .description('copy all that lies below a URL, with what its pages need, for reading offline')
  .argument('<url...>')
  .requiredOption('-o, --output <dir>', 'the folder of the copy; the same command again updates it')
  .option('--delay <duration>', 'the mean gap between requests to one host (default: 250ms)')
  .option('--concurrency <count>', 'requests at a time to one host (default: 2)', wholeNumber)
  .option('--depth <links>', 'how many links away from the start to go', wholeNumber)
  .option('--include <regex>', 'follow the links that match, in place of those below the start (repeatable)', repeated)
  .option('--exclude <regex>', 'never fetch a URL that matches (repeatable)', repeated)
  .option('--types <list>', 'the only file types, other than pages, to fetch: css,js,png', commaList)
  .option('--leave-remote <list>', 'file types whose links stay on the site: zip,mp4', commaList)
  .option('--index <name>', 'save pages of this name as index.html (repeatable)', repeated)
  .option('--name-length <bytes>', 'the longest name of a file or folder (default: 200)', wholeNumber)
  .option('--pattern <regex>', 'also fetch and rewrite the URLs that it finds (repeatable)', repeated)
  .option('--render', 'run each page in Chromium, and also copy what it asks for')
  .option('--warc', 'keep the responses in site.warc.gz too')
  .option('--header <line>', 'a header for the site, as "Name: value" (repeatable)', repeated)
  .option('--cookies <cookies>', 'cookies to begin with: as a header has them, or a cookies.txt file')
  .option('--no-robots', 'do not obey robots.txt')
  .option('--force', 'update the copy even if many files have failed or gone')
  .option('--fresh', 'start again even if an unfinished run could go on, and fetch every file whole')
  .option('--state <dir>', 'where the queue is kept (default: in .windrow)')
  .option(...REDIS)
  .option(...THREADS, wholeNumber)
  .action(async (urls, options) => {
    process.exitCode = await (await import('./mirror.js')).mirrorCommand(urls, options);
  });

program
  .command('view')
  .description('serve a copy on loopback')
  .argument('<dir>')
  .option('--port <port>', 'the port (default: any free one)', wholeNumber)
  .action(async (dir, options) => (await import('./mirror.js')).viewCommand(dir, options));

const withEngines = (name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .option('--engines <path>', 'a folder of profiles, one profile, or "builtin", the default (repeatable)', repeated)
    .option('--category <name>', 'the engines of this category (repeatable)', repeated)
    .option('--engine <name>', 'the engine of this name (repeatable)', repeated)
    .option('--timeout <duration>', "the time for the whole search, in place of each profile's")
    .addOption(varOption())
    .option('--fresh', 'ask even the engines that are cooling off after a block')
    .option('--state <dir>', 'where blocks are remembered (default: in .windrow)');
const FORMATS = ['json', 'csv', 'urls', 'stream'];
const formatOption = (name: string, description: string) =>
  new Option(`--${name}`, description).conflicts(FORMATS.filter((other) => other !== name));

withEngines('search', 'ask several search engines at once, and merge their results')
  .argument('[query...]')
  .option('--queries <file>', 'ask each query of a file in turn')
  .option('--pages <count>', 'pages of results from each engine (default: 1)', wholeNumber)
  .option('-o, --output <file>', 'a .jsonl, .json, .csv or .xlsx file of the results (repeatable)', repeated)
  .addOption(formatOption('json', 'print one object for each query: { query, results, engines }'))
  .addOption(formatOption('csv', 'print the results as CSV'))
  .addOption(formatOption('urls', 'print only the addresses'))
  .addOption(formatOption('stream', 'print such an object whenever an engine answers'))
  .option('--no-robots', 'do not obey robots.txt for a file of queries')
  .action(async (words, options) => {
    process.exitCode = await (await import('./search.js')).searchCommand(words, options);
  });

withEngines('engines', 'list the search engines, or check them')
  .option('--categories', 'list the categories')
  .option('--check', 'ask each engine its sample query')
  .option(...JSON_OUT)
  .action(async (options) => {
    process.exitCode = await (await import('./search.js')).enginesCommand(options);
  });

program
  .command('serve')
  .description('start the workbench and the HTTP API, and run schedules')
  .option('--data <dir>', `the folder of the rules, their history and their runs (default: ${DEFAULTS.serve.data})`)
  .option('--port <port>', `0 for any free one (default: ${DEFAULTS.serve.port})`, wholeNumber)
  .option('--host <address>', `the address to listen on (default: ${DEFAULTS.serve.host})`)
  .option(
    '--allow-host <name>',
    'another name that the server goes by, as behind a reverse proxy (repeatable)',
    repeated,
  )
  .option('--allow-private', 'let rules reach private addresses though others can reach the server')
  .option('--rate <requests>', `API requests a second from one address (default: ${DEFAULTS.serve.rate})`, wholeNumber)
  .option('--parallel <runs>', `runs at once (default: ${DEFAULTS.serve.parallel})`, wholeNumber)
  .option(
    '--keep-runs <runs>',
    `of each rule, beside its last finished one (default: ${DEFAULTS.serve.keepRuns})`,
    wholeNumber,
  )
  .option(...REDIS)
  .option('--no-builtin-engines', 'search only with your own profiles')
  .action(async (options) => (await import('./serve.js')).serveCommand(options));

program
  .command('worker')
  .description('fetch and read pages for the masters on a Redis server')
  .requiredOption('--redis <url>', 'redis://user:password@host:port/database, or rediss:// for TLS')
  .option(
    '--concurrency <count>',
    `requests at a time, over all jobs (default: ${DEFAULTS.workerRequests})`,
    wholeNumber,
  )
  .option('--threads <count>', 'threads for each job (default: as the job needs)', wholeNumber)
  .option('--plugins <dir>', "this machine's copy of the rule's folder, for its plugins (default: the working folder)")
  .option('--shared <dir>', "where the rule's folder is mounted, if not at the master's path")
  .option('--name <name>', 'what masters call it (default: the host and the process)')
  .action(async (options) => (await import('./worker.js')).workerCommand(options));

program
  .command('demo')
  .description('serve a small bundled site on loopback and harvest it')
  .addOption(outputOption())
  .action(async (options) => {
    process.exitCode = await (await import('./demo.js')).demoCommand(options);
  });

await program.parseAsync().catch((error) => {
  process.exitCode = exitCodeFor(error);
});
// A plugin may have left a timer or a connection open.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
