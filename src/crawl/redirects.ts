import type { Failure } from '../fetch/failure.js';
import type { Target } from '../store/requests.js';

/** The request that a redirect asks for, as a browser would make it; or a failure if there have been too many. */
export function followRedirect(target: Target, status: number, location: string, limit: number): Target | Failure {
  const hops = (target.hops ?? 0) + 1;
  if (hops > limit) {
    return {
      cause: 'too many redirects',
      message: `still redirecting after ${limit} (http.redirects)`,
      isPassing: false,
      status,
    };
  }
  const turnsToGet = status === 303 ? target.method !== 'HEAD' : status <= 302 && target.method === 'POST';
  if (!turnsToGet) return { ...target, url: location, hops };
  const { method: _method, body: _body, headers: { 'content-type': _type, ...headers } = {}, ...rest } = target;
  return { ...rest, ...(Object.keys(headers).length > 0 && { headers }), url: location, hops };
}
