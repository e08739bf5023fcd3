import { dot } from '@tandem/lists';
import { memoryCollection } from '@tandem/testing';
import { expect, onTestFinished, test } from 'vitest';
import { softwareGpu } from '../../../tools/testing/browser';
import { documentEncoder, unloadDocumentEncoder } from '../src/document-encoder';

const driver = softwareGpu();
Object.assign(process.env, driver);

test.runIf(driver)(
  "jobs share the encoder on a GPU until it is unloaded, and get the processor's vectors",
  async () => {
    const { artifacts, spec, close } = await memoryCollection([{ id: 'a', fields: { title: 'brass valve' } }]);
    onTestFinished(() => unloadDocumentEncoder().then(close));
    const encoderOn = (device) =>
      documentEncoder({ store: { artifacts }, job: { data: {} }, services: { device } }, spec.encoder, 1);
    const vectorOn = async (device) => (await (await encoderOn(device)).embedDocuments(['brass valve']))[0][0].vector;
    const first = await encoderOn('webgpu');
    expect((await encoderOn('webgpu')) === first).toBe(true);
    await unloadDocumentEncoder();
    expect((await encoderOn('webgpu')) === first).toBe(false);
    expect(dot(await vectorOn('webgpu'), await vectorOn('cpu'), 0)).toBeCloseTo(1, 4);
  },
);
