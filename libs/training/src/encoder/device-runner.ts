import { type Device, disposeAll, mapNamed, prefixed, unitRows, unprefixed, upload } from '@tandem/compute';
import { type Checkpoint, type Runner, weightShapes } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { encodePass } from './packed-encoder';
import { pack } from './packing';
import { PassLayout } from './pass-layout';

/** Every batch has this many slots, so that its passes have few shapes. */
const SLOTS = 256;

/** Embeds with training's forward pass, in fp32. The weights stay on the device. */
export async function deviceRunner(device: Device, { config, weights }: Checkpoint): Promise<Runner> {
  const { width } = config;
  const held = await upload(
    device,
    mapNamed(weightShapes(config), (_, name) => weights[name]),
  );
  const layout = new PassLayout(device, config.maxTokens);
  const forward = device.compile((inputs) => ({
    fetched: { vectors: unitRows(encodePass(config, unprefixed('weight/', inputs), inputs)) },
  }));
  return {
    async run(sequences) {
      const vectors: Float32Array[] = [];
      for (const batch of inGroupsOf(SLOTS, sequences)) {
        const slots = Array.from({ length: SLOTS }, (_, slot) => batch.at(slot)?.tokens);
        const all = await layout.fitting(async () => {
          // A pass gives zeros for the slots of the others.
          const total = new Float32Array(SLOTS * width);
          for (const pass of pack(slots, layout, config)) {
            const { fetched } = await forward({ ...prefixed('weight/', held), ...pass });
            for (let i = 0; i < total.length; i++) total[i] += fetched.vectors[i];
          }
          return total;
        });
        vectors.push(...batch.map((_, slot) => all.subarray(slot * width, (slot + 1) * width)));
      }
      return vectors;
    },
    close: async () => disposeAll(held),
  };
}
