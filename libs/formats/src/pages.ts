import { LIMITS } from '@tandem/contracts';
import { Parser } from 'htmlparser2';
import { type Row, rowOf } from './rows/row';
import { badInput, extensionOf, MAX_ROW_CHARACTERS, textOf } from './text';

const UNREAD_TAGS = new Set(['script', 'style', 'template', 'noscript', 'svg']);
const INLINE_TAGS = /^(a|abbr|b|bdi|cite|code|em|i|kbd|mark|q|s|small|span|strong|sub|sup|time|u|var|wbr)$/;

interface Page {
  title: string;
  text: string;
  unread?: string;
}

function fromHtml(html: string): Page {
  const page = { title: '', text: '' };
  let unread = 0;
  let part: 'title' | 'text' = 'text';
  const onTag = (name: string, step: 1 | -1): void => {
    if (UNREAD_TAGS.has(name)) unread += step;
    if (name === 'title' && !unread) part = step === 1 ? 'title' : 'text';
    if (!INLINE_TAGS.test(name)) page.text += '\n';
  };
  new Parser({
    onopentagname: (name) => onTag(name, 1),
    onclosetag: (name) => onTag(name, -1),
    ontext: (text) => (page[part] += unread ? '' : text.replace(/\s+/g, ' ')),
  }).end(html);
  const lines = page.text.split('\n').map((line) => line.trim());
  return { title: page.title.trim(), text: lines.filter(Boolean).join('\n') };
}

/** The title is the front matter's, or a heading that opens the page. */
function fromMarkdown(markdown: string): Page {
  const [frontMatter = ''] = /^---\n[^]*?\n---\n/.exec(markdown) ?? [];
  const body = markdown.slice(frontMatter.length).trim();
  const [heading = '', headingText = ''] = /^# +(.*)/.exec(body) ?? [];
  const stated = /^title: *["']?(.*?)["']? *$/m.exec(frontMatter)?.[1];
  const unread = /^(?!title:|---$)\S/m.test(frontMatter) ? 'front matter other than the title' : undefined;
  return stated
    ? { title: stated, text: body, unread }
    : { title: headingText.trim(), text: body.slice(heading.length).trim(), unread };
}

const READERS = new Map<string, (content: string) => Page>([
  ['txt', (text) => ({ title: '', text: text.trim() })],
  ['md', fromMarkdown],
  ['markdown', fromMarkdown],
  ['html', fromHtml],
  ['htm', fromHtml],
]);

export function isPage(path: string): boolean {
  return READERS.has(extensionOf(path));
}

export async function pageRow(path: string, id: string): Promise<Row> {
  let content = '';
  for await (const piece of textOf(path)) {
    if ((content += piece).length > MAX_ROW_CHARACTERS)
      throw badInput(path, `a document may hold ${LIMITS.documentCharacters} characters.`);
  }
  const { title, text, unread } = READERS.get(extensionOf(path))!(content);
  return { ...rowOf(Object.entries({ id, title, text }), path), unread };
}
