/** What the harness was told is stored, kept outside Tandem. A write that got no answer may or may not have landed. */
export class Ledger {
  /** By id, the texts that the document may have. Undefined stands for no document. */
  private readonly possible = new Map<string, Set<string | undefined>>();
  /** Unanswered writes of new documents, each of which must be there whole or not at all. */
  private readonly doubtful: string[][] = [];
  acknowledged = 0;

  async write(changes: Map<string, string | undefined>, send: () => Promise<unknown>): Promise<void> {
    const isNew = [...changes].every(([id, text]) => text && !this.possible.has(id));
    const isAcknowledged = await send().then(
      () => true,
      () => false,
    );
    for (const [id, text] of changes) {
      const others = isAcknowledged ? [] : (this.possible.get(id) ?? [undefined]);
      this.possible.set(id, new Set([...others, text]));
    }
    if (isAcknowledged) this.acknowledged++;
    else if (isNew) this.doubtful.push([...changes.keys()]);
  }

  differences(stored: Map<string, string>): string[] {
    const wrong = [...this.possible].filter(([id, texts]) => !texts.has(stored.get(id)));
    const torn = this.doubtful.filter((ids) => new Set(ids.map((id) => stored.has(id))).size > 1);
    return [
      ...wrong.map(([id, texts]) => `${id} is ${stored.get(id)}, and should be ${[...texts].join(' or ')}`),
      ...torn.map(([id]) => `the import of ${id} is there in part`),
    ];
  }
}
