import type { Device, DeviceTensor, HostTensor, Named } from './device';

export async function upload(device: Device, tensors: Named<HostTensor>): Promise<Named<DeviceTensor>> {
  if (Object.keys(tensors).length === 0) return {};
  return (await device.compile((kept) => ({ kept }))(tensors)).kept;
}
