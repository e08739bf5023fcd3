import { type ChartOption, openChart } from '@tandem/report';
import { type ReactNode, useEffect, useRef } from 'react';

/** `label` says in words what the chart shows. */
export function Chart({
  label,
  option,
  height = 260,
}: {
  label: string;
  option: ChartOption;
  height?: number;
}): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<ReturnType<typeof openChart>>(null);
  useEffect(() => {
    const opened = (chart.current = openChart(element.current));
    const observer = new ResizeObserver(() => opened.resize());
    observer.observe(element.current!);
    return () => {
      observer.disconnect();
      opened.dispose();
    };
  }, []);
  useEffect(() => chart.current!.setOption(option, { replaceMerge: 'series' }), [option]);
  return <div ref={element} role="img" aria-label={label} style={{ height, overflow: 'hidden' }} />;
}
