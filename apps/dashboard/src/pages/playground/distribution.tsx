import { plot } from '@tandem/report';
import type { ReactNode } from 'react';
import { Chart } from '../../components/chart';

export default function Distribution({ shares, alpha }: { shares: number[]; alpha: number }): ReactNode {
  const points = shares.map((share, bin) => [bin / 100, share]);
  const option = plot({ x: 'alpha', y: 'probability' }, [{ name: 'probability', type: 'line', points }], {
    x: alpha,
    label: `${alpha}`,
  });
  return <Chart label={`QDAP's predicted distribution, which peaks at alpha ${alpha}`} option={option} height={170} />;
}
