import { type LookupAddress, type LookupOptions, lookup as systemLookup } from 'node:dns';
import { createRequire } from 'node:module';
import { isIP, type LookupFunction } from 'node:net';
import type { IPv4, IPv6 } from 'ipaddr.js';
import { isKeptPublic } from '../rule/confinement.js';
import { FailureError } from './failure.js';

const require = createRequire(import.meta.url);
const ipaddr = () => require('ipaddr.js') as typeof import('ipaddr.js');

/** Which addresses a request may connect to: public ones, also private and loopback ones, or also link-local ones. */
export type Reach = 'public' | 'private' | 'any';

const NARROWEST_FIRST: Reach[] = ['public', 'private', 'any'];

/** Where the name that ipaddr.js gives a range does not tell its reach. */
const EXCEPTIONS: [cidr: string, reach: Reach][] = [
  // Cloud metadata services outside the link-local ranges.
  ['100.100.100.200/32', 'any'], // Alibaba
  ['168.63.129.16/32', 'any'], // Azure
  ['fd00:ec2::/32', 'any'], // AWS
  ['fd20:ce::254/128', 'any'], // Google
  ['fd00:c1::a9fe:a9fe/128', 'any'], // Oracle
  ['fd00:a9fe:a9fe::1/128', 'any'], // Akamai
  ['fd00:42::42/128', 'any'], // Scaleway
  // "Fake-IP" proxy clients hand these out for public names.
  ['198.18.0.0/15', 'public'],
  // A connection to the unspecified address goes to loopback.
  ['0.0.0.0/32', 'private'],
  ['::/128', 'private'],
];

const PRIVATE_RANGES = ['loopback', 'private', 'carrierGradeNat', 'uniqueLocal'];

/** The narrowest reach that takes in an IP address. */
export function reachOfAddress(address: string): Reach {
  return ipaddr().isValid(address) ? reachOf(ipaddr().process(address)) : 'any';
}

function reachOf(address: IPv4 | IPv6): Reach {
  const isIn = (cidr: string) => {
    const [network, bits] = ipaddr().parseCIDR(cidr);
    return network.kind() === address.kind() && address.match(network, bits);
  };
  const embeddedAt = (start: number) => reachOf(ipaddr().fromByteArray(address.toByteArray().slice(start, start + 4)));

  const exception = EXCEPTIONS.find(([cidr]) => isIn(cidr));
  if (exception) return exception[1];
  // NAT64 and 6to4 lead to the IPv4 address that they hold.
  if (isIn('64:ff9b::/96')) return embeddedAt(12);
  if (isIn('2002::/16')) return embeddedAt(2);
  if (PRIVATE_RANGES.includes(address.range())) return 'private';
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || isIn('2000::/3')) ? 'public' : 'any';
}

export function isWithin(reach: Reach, address: string): boolean {
  return reach === 'any' || NARROWEST_FIRST.indexOf(reachOfAddress(address)) <= NARROWEST_FIRST.indexOf(reach);
}

/** The narrowest reach that lets one connect to the host; `public` if it does not resolve. */
export async function reachOfHost(hostname: string, lookup?: LookupFunction): Promise<Reach> {
  const answers = await addressesOf(withoutBrackets(hostname), lookup).catch(() => []);
  return NARROWEST_FIRST.find((reach) => answers.some(({ address }) => isWithin(reach, address))) ?? 'public';
}

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, '$1');
}

/** All that the resolver says. An IP address stands for itself. */
export function addressesOf(
  hostname: string,
  lookup = systemLookup as LookupFunction,
  options?: LookupOptions,
): Promise<LookupAddress[]> {
  const only = (address: string) => [{ address, family: isIP(address) }];
  return new Promise((resolve, reject) => {
    if (isIP(hostname)) return resolve(only(hostname));
    lookup(hostname, { ...options, all: true }, (error, answer) =>
      error ? reject(error) : resolve(typeof answer === 'string' ? only(answer) : answer),
    );
  });
}

/**
 * A resolver for sockets that leaves out the addresses beyond `reach`. The socket connects to the very answers that
 * were checked, so a name cannot change its address in between. Sockets do not ask it about IP addresses.
 */
export function guardLookup(reach: Reach, lookup: LookupFunction | undefined): LookupFunction {
  return (hostname, options, done) => {
    addressesOf(hostname, lookup, options).then(
      (answers) => {
        const allowed = answers.filter(({ address }) => isWithin(reach, address));
        const [first] = allowed;
        if (!first) done(refusal(hostname, answers[0]?.address), '');
        else if (options.all) done(null, allowed);
        else done(null, first.address, first.family);
      },
      (error) => done(error, ''),
    );
  };
}

export function refusal(hostname: string, address = hostname): FailureError {
  const subject = address === hostname ? hostname : `${hostname} is at ${address}, which`;
  const remedy = isKeptPublic() ? 'starting the server with --allow-private' : 'naming the host in scope.hosts';
  const message = `${subject} is not a public address; ${remedy} allows it`;
  return new FailureError({ cause: 'private address', message, isPassing: false });
}
