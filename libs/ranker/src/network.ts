import { dot } from '@tandem/lists';

/** `linear . x + output . relu(hidden x + bias)`: the learned ranker's score for one candidate's features. */
export interface Network {
  linear: Float32Array;
  /** A row for each hidden unit. */
  hidden: Float32Array;
  bias: Float32Array;
  output: Float32Array;
}

/** Hot for every candidate: four hidden units share each reading of a feature. Their number is a multiple of four. */
export function scoreRow({ linear, hidden, bias, output }: Network, row: Float32Array): number {
  const width = row.length;
  let score = dot(row, linear, 0);
  for (let unit = 0; unit < bias.length; unit += 4) {
    let a = bias[unit];
    let b = bias[unit + 1];
    let c = bias[unit + 2];
    let d = bias[unit + 3];
    for (let f = 0, at = unit * width; f < width; f++, at++) {
      const value = row[f];
      a += value * hidden[at];
      b += value * hidden[at + width];
      c += value * hidden[at + 2 * width];
      d += value * hidden[at + 3 * width];
    }
    score += output[unit] * Math.max(0, a) + output[unit + 1] * Math.max(0, b);
    score += output[unit + 2] * Math.max(0, c) + output[unit + 3] * Math.max(0, d);
  }
  return score;
}

/** The network that scores `share * first + second`. `first` reads only the leading features. */
export function addNetworks(first: Network, share: number, second: Network): Network {
  const [narrow, width] = [first.linear.length, second.linear.length];
  const hidden = new Float32Array((first.bias.length + second.bias.length) * width);
  first.bias.forEach((_, unit) => hidden.set(first.hidden.subarray(unit * narrow, (unit + 1) * narrow), unit * width));
  hidden.set(second.hidden, first.bias.length * width);
  return {
    linear: second.linear.map((weight, i) => weight + share * (first.linear[i] ?? 0)),
    hidden,
    bias: Float32Array.of(...first.bias, ...second.bias),
    output: Float32Array.of(...first.output.map((weight) => share * weight), ...second.output),
  };
}

/** The network that scores `scale * network + weight * feature`. */
export function withFeatureAdded(network: Network, scale: number, feature: number, weight: number): Network {
  return {
    ...network,
    linear: network.linear.map((own, f) => scale * own + (f === feature ? weight : 0)),
    output: network.output.map((own) => scale * own),
  };
}

/** The same network over rows of `width` features, in which each of its own has the given place. */
export function withFeaturesMoved(network: Network, places: readonly number[], width: number): Network {
  const moved = (rows: Float32Array): Float32Array => {
    const wider = new Float32Array((rows.length / places.length) * width);
    rows.forEach((weight, i) => (wider[Math.floor(i / places.length) * width + places[i % places.length]] = weight));
    return wider;
  };
  return { ...network, linear: moved(network.linear), hidden: moved(network.hidden) };
}

/** For each feature, how much of one candidate's score would go if it had the candidates' mean value. */
export function featureEffects(network: Network, rows: readonly Float32Array[], candidate: number): number[] {
  const row = rows[candidate];
  const score = scoreRow(network, row);
  return Array.from(row, (_, f) => {
    const usual = rows.reduce((total, other) => total + other[f], 0) / rows.length;
    return score - scoreRow(network, row.with(f, usual));
  });
}
