import snowball from 'snowball-stemmers';
import stopword from 'stopword';

/** Scripts written without spaces. No dictionary cuts them alike in query and document, so they become bigrams. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD_CHARACTER = String.raw`[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]`;
const TOKEN = new RegExp(
  String.raw`([[${UNSPACED}]&&[\p{L}\p{M}\p{N}]]+)|${WORD_CHARACTER}+(?:(?:'|(?<=\d)[.,](?=\d))${WORD_CHARACTER}+)*`,
  'gv',
);
const MAX_CACHED_STEMS = 200_000;

const STOP_WORDS = new Map(
  Object.entries(stopword)
    .filter(([code]) => /^[a-z]{3}$/.test(code))
    .map(([code, words]) => [new Intl.Locale(code).language, words as string[]]),
);

/** Turns text into index terms. */
export type Analyser = (text: string) => string[];

function stemmerFor(language: string): (word: string) => string {
  const name = new Intl.DisplayNames('en', { type: 'language' }).of(language)!.toLowerCase().split(' ')[0];
  if (!snowball.algorithms().includes(name)) return (word) => word;
  const stemmer = snowball.newStemmer(name);
  return (word) => stemmer.stem(word);
}

function fold(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('’', "'")
    .replace(/\p{Cf}/gu, '');
}

/** Any script is cut into terms. A language that the libraries know also gets stop words and stemming. */
export function analyserFor(language: string): Analyser {
  const stem = stemmerFor(language);
  const stopWords = new Set(STOP_WORDS.get(language));
  const stems = new Map<string, string>();
  return (text) => {
    const terms: string[] = [];
    for (const [word, unspaced] of fold(text).matchAll(TOKEN)) {
      if (unspaced) {
        const characters = [...unspaced];
        if (characters.length === 1) terms.push(unspaced);
        for (let i = 1; i < characters.length; i++) terms.push(characters[i - 1] + characters[i]);
      } else if (!stopWords.has(word)) {
        if (stems.size > MAX_CACHED_STEMS) stems.clear();
        if (!stems.has(word)) stems.set(word, stem(word));
        terms.push(stems.get(word)!);
      }
    }
    return terms;
  };
}
