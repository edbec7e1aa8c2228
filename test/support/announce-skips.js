import {
  chromiumPath,
  corporaDir,
  curlPath,
  hasCorpora,
  hasManuals,
  hasMariadb,
  nginxPath,
  postgresBinDir,
  redisPath,
  wgetPath,
} from './environment.js';

export default function announceSkips() {
  if (!hasCorpora) console.log(`Skipping the corpus tests: there is no ${corporaDir}.`);
  const programs = {
    Chromium: chromiumPath,
    PostgreSQL: postgresBinDir,
    MariaDB: hasMariadb,
    Redis: redisPath,
    nginx: nginxPath,
    wget: wgetPath,
    curl: curlPath,
    "Debian's Python and PostgreSQL documentation": hasManuals,
  };
  for (const [name, isInstalled] of Object.entries(programs)) {
    if (isInstalled) continue;
    if (process.env.CI) throw new Error(`${name} is not installed, and CI skips nothing.`);
    console.log(`Skipping the tests that need ${name}: it is not installed.`);
  }
}
