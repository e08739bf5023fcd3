import type { Report } from '@tandem/contracts';
import { escapeUTF8 as escaped } from 'entities';
import { alphaChart, type ChartOption, intervalChart, openChart } from './charts';
import { shownSplit, summaryLines } from './summary';
import { changeTable, methodTable, missTable, type ReportTable, segmentTable, selectionTable } from './tables';
import { verdictLine } from './verdict';

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
  body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
  h2 { font-size: 1.1rem; margin-top: 2rem }
  .charts { display: flex; flex-wrap: wrap; gap: 1rem }
  svg { flex: 1 1 24rem; height: auto; max-width: 100% }
  section { overflow-x: auto }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
  th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: right; unicode-bidi: plaintext }
  tr > :first-child { text-align: start }`;

function svgOf(option: ChartOption): string {
  const chart = openChart(null, { width: 480, height: 340 });
  chart.setOption(option);
  const svg = chart.renderToSVGString();
  chart.dispose();
  return svg;
}

function tableHtml({ title, head, rows }: ReportTable): string {
  const row = (tag: string, cells: string[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join('')}</tr>\n`;
  const body = rows.map((cells) => row('td', cells)).join('');
  return body && `<section><h2>${escaped(title)}</h2><table>${row('th', head)}${body}</table></section>\n`;
}

function isModelFolder(setting: unknown): setting is { name: string } {
  return typeof setting === 'object' && !Array.isArray(setting);
}

/** The report as one HTML file. It has no script, and loads nothing. */
export function reportPage(collection: string, release: number, report: Report): string {
  const title = escaped(`${collection}, release ${release}`);
  const split = shownSplit(report);
  const charts = split
    ? [intervalChart(report, split), ...(split.alphaCurve ? [alphaChart(report.alpha, split.alphaCurve)] : [])]
    : [];
  const settings = Object.entries(report.settings).map(([name, value]) => [
    name,
    String(isModelFolder(value) ? value.name : value),
  ]);
  const tables = [
    ...(split
      ? [
          methodTable(report, split),
          segmentTable(split),
          changeTable('Largest wins', split.wins),
          changeTable('Largest losses', split.losses),
        ]
      : []),
    selectionTable(report),
    { title: 'Settings', head: ['setting', 'value'], rows: settings },
    ...(split ? [missTable(split)] : []),
  ];
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style>
<main><h1>${title}</h1>
<p><strong>${escaped(verdictLine(report.gate))}</strong></p>
<ul>${summaryLines(report)
    .map((line) => `<li>${escaped(line)}</li>`)
    .join('')}</ul>
<div class="charts">${charts.map(svgOf).join('')}</div>
${tables.map(tableHtml).join('')}</main></html>
`;
}
