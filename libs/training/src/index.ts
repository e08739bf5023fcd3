export * from './checkpoint-pool';
export * from './contrastive';
export * from './encoder/encoder-trainer';
export * from './fine-tune';
export * from './fit-qdap';
export * from './mining';
export * from './fit-field-mixer';
export * from './fit-field-weights';
