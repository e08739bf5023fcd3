const TEXTS = [
  ['Office parking', 'Staff may park in the north lot with a permit. Visitors use the bays by the main entrance.'],
  ['Booking a holiday', 'Ask your manager four weeks ahead. Unused days lapse at the end of March.'],
  ['Expense claims', 'Photograph each receipt and send the form to accounts by the fifth of the month.'],
  ['The canteen', 'Lunch is served from noon until two. There is always one vegetarian dish.'],
  ['Payslips', 'Salaries are paid on the last working day. Old payslips are kept for six years.'],
  ['Dress code', 'Wear what you like, unless you are meeting a client. Sandals are not allowed in the warehouse.'],
  ['Tomato soup', 'Fry an onion in butter, add two tins of tomatoes and simmer for twenty minutes. Blend, and season.'],
  ['The offside rule', 'An attacker may not be nearer the goal line than both the ball and the second last defender.'],
  ['Tuning a guitar', 'From the thickest string the notes are E, A, D, G, B and E. New strings take a day to settle.'],
  ['The Roman senate', 'It advised the consuls, controlled the treasury and outlasted the republic by centuries.'],
  ['Renewing a passport', 'Send two photographs and the old passport. Allow three weeks, and longer in summer.'],
  ['Castling in chess', 'The king moves two squares towards a rook, which then jumps over it. Neither may have moved.'],
  ['Library fines', 'A late book costs ten pence a day. Children and pensioners pay nothing.'],
  ['Knitting a scarf', 'Cast on forty stitches and knit every row until the wool runs out.'],
  ['Prime numbers', 'A prime has no divisors but one and itself. Euclid showed that there is no largest.'],
  ['Wedding speeches', 'Thank the hosts, tell one kind story and sit down within five minutes.'],
  ['Train tickets', 'An advance fare is valid only on the service shown. A railcard takes a third off.'],
  ['Jury service', 'A summons names the court and the date. You may defer it once.'],
  ['Sonnets', 'Fourteen lines, most often in iambic pentameter, with a turn after the eighth.'],
  ['Pension contributions', 'The company matches what you pay, up to six per cent of your salary.'],
];

/** Model-written documents that answer no query of any collection that Tandem is tested on. */
export const UNRELATED_DOCUMENTS = TEXTS.map(([title, text], i) => ({ id: `unrelated-${i}`, fields: { title, text } }));
