import { duration, rate } from '../format';
import { Empty } from '../parts/states';

/** At a polite pace a short span holds no page or one, so each rate is taken over several. */
const SPAN = 3;

export function RateChart({ timeline }: { timeline: [ms: number, pages: number][] }) {
  const rates = timeline.slice(1).map(([ms, pages], index) => {
    const [msBefore, pagesBefore] = timeline[Math.max(0, index + 1 - SPAN)] as [number, number];
    return [ms, Math.max(0, ((pages - pagesBefore) * 1000) / Math.max(1, ms - msBefore))] as const;
  });
  const [end, peak] = [rates.at(-1)?.[0] ?? 0, Math.max(0, ...rates.map(([, value]) => value))];
  if (peak === 0) return <Empty title="No pages" />;
  const line = `M0,100 ${rates.map(([ms, value]) => `L${(ms / end) * 100},${100 - (value / peak) * 96}`).join(' ')}`;
  return (
    <div className="chart">
      <div className="axis">
        <span>{rate(peak)}</span>
        <span>{rate(peak / 2)}</span>
        <span>0</span>
      </div>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`Pages a second, at most ${rate(peak)}`}
      >
        <path className="grid" d="M0,4H100M0,52H100M0,100H100" />
        <path className="area" d={`${line} V100Z`} />
        <path className="line" d={line} />
      </svg>
      <div className="axis across">
        <span>0s</span>
        <span>{duration(end / 2)}</span>
        <span>{duration(end)}</span>
      </div>
    </div>
  );
}
