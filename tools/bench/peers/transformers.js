import { homedir } from 'node:os';
import { AutoModel, AutoTokenizer, env, mean_pooling } from '@huggingface/transformers';

env.cacheDir = `${homedir()}/.cache/tandem/peers`;

/** transformers.js with 8-bit weights. Its pipeline cannot be told where to cut a text, so this is the same by hand. */
export async function openEmbedder(name, maxTokens) {
  const tokenizer = await AutoTokenizer.from_pretrained(name);
  const model = await AutoModel.from_pretrained(name, { dtype: 'q8' });
  return async (texts) => {
    const inputs = tokenizer(texts, { padding: true, truncation: true, max_length: maxTokens });
    return mean_pooling((await model(inputs)).last_hidden_state, inputs.attention_mask)
      .normalize(2, -1)
      .tolist();
  };
}
