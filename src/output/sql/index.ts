import { resolve } from 'node:path';
import { isKeptPublic } from '../../rule/confinement.js';
import { InvalidValue } from '../../rule/errors.js';
import type { Sink, SinkOptions } from '../sink.js';
import { parseAddress, serverKindOf } from './address.js';
import { DatabaseSink } from './database-sink.js';
import { connectMysql, MYSQL } from './mysql.js';
import { connectPostgres, POSTGRES } from './postgres.js';
import { openSqlite, SQLITE } from './sqlite.js';

export function isDatabase(target: string): boolean {
  return serverKindOf(target) !== undefined || sqlitePathOf(target) !== undefined;
}

/** The file that a target names, as written, if it is a SQLite database. */
export function sqlitePathOf(target: string): string | undefined {
  const prefix = /^sqlite:(?:\/\/)?/i.exec(target);
  if (prefix) return target.slice(prefix[0].length);
  const isUrl = /^[a-z][a-z\d+.-]+:\/\//i.test(target) || serverKindOf(target) !== undefined;
  return !isUrl && /\.(?:sqlite3?|db)$/i.test(target) ? target : undefined;
}

/** A relative path counts from the working folder. Nothing is opened yet. */
export function databaseSink(target: string, options: SinkOptions): Sink {
  const path = sqlitePathOf(target);
  if (path === '') throw new InvalidValue('sqlite: needs a path, as in sqlite:records.data');
  if (path !== undefined) {
    const file = resolve(path);
    return new DatabaseSink(path, SQLITE, (attempt) => openSqlite(file, attempt), options);
  }
  // The drivers make their own connections, which the address guard does not see.
  if (isKeptPublic())
    throw new InvalidValue('a database server can be an output only if this server is started with --allow-private');
  const address = parseAddress(target, options.isFromRule);
  return address.kind === 'postgres'
    ? new DatabaseSink(address.name, POSTGRES, (attempt) => connectPostgres(address, attempt), options)
    : new DatabaseSink(address.name, MYSQL, (attempt) => connectMysql(address, attempt), options);
}
