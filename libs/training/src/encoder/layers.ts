import * as tf from '@tensorflow/tfjs';

// The layers whose gradients are written out. Derived ones would read and keep about twice as many activations.

interface Differentiated {
  value: tf.Tensor;
  /** What `gradients` needs from the forward pass. */
  saved: tf.Tensor[];
  /** One for each input, given the value's. */
  gradients: (dValue: tf.Tensor, saved: tf.Tensor[]) => tf.Tensor[];
}

function withGradients(inputs: tf.Tensor[], layer: () => Differentiated): tf.Tensor {
  return tf.customGrad((...args) => {
    const { value, saved, gradients } = layer();
    (args.at(-1) as tf.GradSaveFunc)(saved);
    return { value, gradFunc: gradients };
  })(...inputs);
}

const rowMeans = (x: tf.Tensor): tf.Tensor => tf.mean(x, -1, true);

/** Layer normalisation (Ba et al., 2016) of each row of a matrix. */
export function layerNorm(x: tf.Tensor, gain: tf.Tensor, bias: tf.Tensor, epsilon: number): tf.Tensor {
  return withGradients([x, gain, bias], () => {
    const centred = tf.sub(x, rowMeans(x));
    const deviation = tf.sqrt(tf.add(rowMeans(tf.square(centred)), epsilon));
    const normal = tf.div(centred, deviation);
    return {
      value: tf.add(tf.mul(normal, gain), bias),
      saved: [normal, deviation, gain],
      gradients: (dy, [normal, deviation, gain]) => {
        const dNormal = tf.mul(dy, gain);
        const removed = tf.add(tf.mul(normal, rowMeans(tf.mul(dNormal, normal))), rowMeans(dNormal));
        return [tf.div(tf.sub(dNormal, removed), deviation), tf.sum(tf.mul(dy, normal), 0), tf.sum(dy, 0)];
      },
    };
  });
}

/** `x Φ(x)`, where Φ is the normal distribution function (Hendrycks and Gimpel, 2016). Its slope is `Φ(x) + x φ(x)`. */
export function gelu(x: tf.Tensor): tf.Tensor {
  return withGradients([x], () => {
    const cumulative = tf.mul(tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1), 0.5);
    return {
      value: tf.mul(x, cumulative),
      saved: [x, cumulative],
      gradients: (dy, [x, cumulative]) => {
        const density = tf.mul(tf.exp(tf.mul(tf.square(x), -0.5)), 1 / Math.sqrt(2 * Math.PI));
        return [tf.mul(dy, tf.add(cumulative, tf.mul(x, density)))];
      },
    };
  });
}

interface AttentionInputs {
  /** Already scaled. */
  query: tf.Tensor;
  key: tf.Tensor;
  value: tf.Tensor;
  /** Added to the scores. */
  bias: tf.Tensor;
  drop: (shares: tf.Tensor) => tf.Tensor;
}

/**
 * `drop(softmax(Q Kᵀ + bias)) V`. Softmax's gradient needs each row's sum of shares times their gradients. That is
 * also the row's sum of the output times its gradient, which is far shorter (Dao et al., 2022).
 */
export function attention({ query, key, value, bias, drop }: AttentionInputs): tf.Tensor {
  return withGradients([query, key, value], () => {
    const shares = tf.softmax(tf.add(tf.matMul(query, key, false, true), bias));
    const kept = drop(shares);
    const output = tf.matMul(kept, value);
    const dropsNothing = kept === shares;
    return {
      value: output,
      saved: [query, key, value, shares, kept, output],
      gradients: (dOutput, [query, key, value, shares, kept, output]) => {
        const dKept = tf.matMul(dOutput, value, false, true);
        const rowSums = tf.sum(tf.mul(dOutput, output), -1, true);
        const dScores = dropsNothing
          ? tf.mul(shares, tf.sub(dKept, rowSums))
          : tf.sub(tf.mul(kept, dKept), tf.mul(shares, rowSums));
        return [tf.matMul(dScores, key), tf.matMul(dScores, query, true, false), tf.matMul(kept, dOutput, true, false)];
      },
    };
  });
}
