import { useRef, useState } from 'react';
import { type ApiError, api } from '../api';
import type { Link, PageInfo } from '../types';

/** An address or a link; undefined for the rule's first start. */
export type Wanted = string | Link | undefined;

/** With neither `page` nor `error`, it is being fetched. */
export interface Shown {
  url: Wanted;
  page?: PageInfo;
  error?: ApiError;
}

/** The page that is open for each page type. The top level's key is undefined. */
export function usePages(name: string) {
  const [shown, setShown] = useState(new Map<string | undefined, Shown>());
  const [as, setAs] = useState<string>();
  const wanted = useRef(new Map<string | undefined, object>());

  const open = async (text: string, type: string | undefined, url: Wanted) => {
    const put = (key: string | undefined, value: Shown) => setShown((old) => new Map(old).set(key, value));
    const ticket = {};
    wanted.current.set(type, ticket);
    setAs(type);
    put(type, { url });
    const outcome = await api<PageInfo>('POST', '/pages', {
      name,
      text,
      [typeof url === 'object' ? 'link' : 'url']: url,
      as: type,
    }).then(
      (page): Shown => ({ url, page }),
      (error: ApiError): Shown => ({ url, error }),
    );
    if (wanted.current.get(type) !== ticket) return;
    // A start may name its type.
    const found = outcome.page ? outcome.page.as : type;
    put(found, outcome);
    if (found === type) return;
    setShown((old) => new Map([...old].filter(([key]) => key !== type)));
    setAs(found);
  };
  return { as, setAs, current: shown.get(as), has: (type: string | undefined) => shown.has(type), open };
}
