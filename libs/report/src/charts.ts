import type { Report, SplitReport } from '@tandem/contracts';
import { BarChart, LineChart, ScatterChart } from 'echarts/charts';
import { GridComponent, LegendComponent, MarkLineComponent, TooltipComponent } from 'echarts/components';
import { type ECharts, type EChartsCoreOption, init, use } from 'echarts/core';
import { SVGRenderer } from 'echarts/renderers';
import { reportedMethods } from './tables';

export type ChartOption = EChartsCoreOption;

/** Each reads on a light page and on a dark one. */
export const COLOURS = { main: '#12a594', second: '#e08a1e', muted: '#868e96', grid: '#868e9633' };

const GRID = { left: 8, right: 20, top: 8, bottom: 8, outerBoundsMode: 'same', outerBoundsContain: 'all' };

function axis(name: string, more: object = {}): object {
  const label = { color: COLOURS.muted };
  return {
    name,
    scale: true,
    nameTextStyle: label,
    axisLabel: label,
    axisLine: { onZero: false, lineStyle: { color: COLOURS.muted } },
    splitLine: { lineStyle: { color: COLOURS.grid } },
    ...more,
  };
}

/** Without an element, the chart is drawn to a string. Tooltips are drawn, and never parsed as HTML. */
export function openChart(element: Parameters<typeof init>[0], size?: { width: number; height: number }): ECharts {
  use([
    BarChart,
    LineChart,
    ScatterChart,
    GridComponent,
    LegendComponent,
    MarkLineComponent,
    TooltipComponent,
    SVGRenderer,
  ]);
  const chart = init(element, null, { renderer: 'svg', ssr: !element, ...size });
  chart.setOption({
    animation: false,
    color: [COLOURS.main, COLOURS.second],
    tooltip: {
      trigger: 'axis',
      renderMode: 'richText',
      confine: true,
      valueFormatter: (value: number) => value.toFixed(3),
    },
  });
  return chart;
}

/** Lines or bars of `[x, y]` points, with a rule at `mark` if there is one. */
export function plot(
  names: { x: string; y: string },
  series: { name: string; type: 'line' | 'bar'; points: number[][] }[],
  mark?: { x: number; label: string },
): ChartOption {
  const markLine = mark && {
    symbol: 'none',
    silent: true,
    lineStyle: { color: COLOURS.second },
    label: { formatter: mark.label, color: COLOURS.muted },
    data: [{ xAxis: mark.x }],
  };
  return {
    grid: GRID,
    legend: { show: series.length > 1, top: 0, right: 0, textStyle: { color: COLOURS.muted } },
    xAxis: axis(names.x, { nameLocation: 'middle', nameGap: 28, min: 'dataMin', max: 'dataMax' }),
    yAxis: axis(names.y),
    series: series.map(({ points, ...each }) => ({
      ...each,
      data: points,
      showSymbol: points.filter(([, y]) => Number.isFinite(y)).length < 20,
      markLine,
    })),
  };
}

export function alphaChart(alpha: number, curve: readonly number[]): ChartOption {
  return plot(
    { x: 'alpha: 0 is BM25, 1 is the encoder', y: 'nDCG@10' },
    [{ name: 'nDCG@10', type: 'line', points: curve.map((score, i) => [i / 100, score]) }],
    { x: alpha, label: `fitted ${alpha}` },
  );
}

/** Each method's nDCG@10 with its 95% interval, against a rule for the release that was live. */
export function intervalChart({ method, baseRelease }: Report, split: SplitReport): ChartOption {
  const methods = reportedMethods(split);
  const colourOf = (name: string): string => (name === method ? COLOURS.main : COLOURS.muted);
  return {
    grid: { ...GRID, top: 24 },
    tooltip: { show: false },
    xAxis: axis('nDCG@10, with its 95% interval', { nameLocation: 'middle', nameGap: 28 }),
    yAxis: axis('', {
      type: 'category',
      data: methods,
      inverse: true,
      axisLabel: { color: COLOURS.muted, interval: 0 },
    }),
    series: [
      ...methods.map((name) => ({
        type: 'line',
        showSymbol: false,
        color: colourOf(name),
        data: [split.tests[name].low, split.tests[name].high].map((score) => [score, name]),
      })),
      {
        type: 'scatter',
        symbolSize: 9,
        data: methods.map((name) => ({
          value: [split.after[name]['ndcg@10'], name],
          itemStyle: { color: colourOf(name), opacity: 1 },
        })),
        markLine: {
          symbol: 'none',
          silent: true,
          lineStyle: { color: COLOURS.second },
          label: { formatter: `release ${baseRelease}`, position: 'start', color: COLOURS.muted },
          data: [{ xAxis: split.live['ndcg@10'] }],
        },
      },
    ],
  };
}
