import { createHistogram, type RecordableHistogram } from 'node:perf_hooks';
import { collectDefaultMetrics, Histogram, Registry } from 'prom-client';

const PERIOD_MS = 10_000;
const KEPT_PERIODS = 60;
const RECENT_PERIODS = 6;
const BUCKETS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30];

export interface Traffic {
  perSecond: number;
  medianMs?: number;
  p99Ms?: number;
}

function newLatencies(): RecordableHistogram {
  return createHistogram({ figures: 2 });
}

function trafficOf(microseconds: RecordableHistogram | undefined, spanMs: number): Traffic {
  if (!microseconds?.count) return { perSecond: 0 };
  const [medianMs, p99Ms] = [50, 99].map((percentile) => microseconds.percentile(percentile) / 1000);
  return { perSecond: (1000 * microseconds.count) / spanMs, medianMs, p99Ms };
}

/** How long calls take: all of them for Prometheus, and the last ten minutes of searches for the dashboard. */
export class Telemetry {
  readonly registry = new Registry();
  private readonly searches = new Map<number, RecordableHistogram>();
  private readonly calls = new Histogram({
    name: 'tandem_call_duration_seconds',
    help: 'The time that calls took, by procedure and outcome.',
    labelNames: ['procedure', 'code'],
    buckets: BUCKETS_S,
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  record(procedure: string, code: string, ms: number): void {
    this.calls.observe({ procedure, code }, ms / 1000);
    if (procedure !== 'search' || code !== 'OK') return;
    const period = Math.floor(Date.now() / PERIOD_MS);
    if (!this.searches.has(period)) {
      for (const old of this.searches.keys()) if (old <= period - KEPT_PERIODS) this.searches.delete(old);
      this.searches.set(period, newLatencies());
    }
    this.searches.get(period)!.record(Math.ceil(1000 * ms) || 1);
  }

  /** Oldest first. The period in hand counts towards `recent` only. */
  traffic(): { periods: (Traffic & { agoMs: number })[]; recent: Traffic } {
    const now = Math.floor(Date.now() / PERIOD_MS);
    const recent = newLatencies();
    for (const [period, latencies] of this.searches) if (period >= now - RECENT_PERIODS) recent.add(latencies);
    const periods = Array.from({ length: KEPT_PERIODS + 1 }, (_, i) => ({
      agoMs: (KEPT_PERIODS - i) * PERIOD_MS,
      ...trafficOf(this.searches.get(now - 1 - KEPT_PERIODS + i), PERIOD_MS),
    }));
    return { periods, recent: trafficOf(recent, RECENT_PERIODS * PERIOD_MS + (Date.now() % PERIOD_MS)) };
  }
}
