export * from './checkpoint-pool';
export * from './contrastive';
export * from './encoder/encoder-trainer';
export * from './fine-tune';
export * from './fit-qdap';
export * from './mining';
