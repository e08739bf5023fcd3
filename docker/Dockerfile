# Build from the repository's root: docker build -f docker/Dockerfile --target server .
FROM node:26-bookworm AS build
WORKDIR /app
ENV ONNXRUNTIME_NODE_INSTALL=skip
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM build AS build-without-tensorflow
RUN rm -rf node_modules/@tensorflow/tfjs-node-gpu

# Serves, or with the command `train-worker` trains on the processor.
FROM node:26-bookworm-slim AS server
WORKDIR /app
COPY --from=build-without-tensorflow /app/node_modules node_modules
COPY --from=build /app/package.json ./
COPY --from=build /app/dist dist
COPY --from=build /app/prisma/migrations prisma/migrations
RUN install -d -o 1000 -g 1000 /data /artifacts
USER 1000:1000
ENV TANDEM_HOME=/data XDG_CACHE_HOME=/data/cache TANDEM_ARTIFACTS=/artifacts
EXPOSE 4180
ENTRYPOINT ["node", "/app/dist/tandem.js"]
CMD ["serve", "--host", "0.0.0.0"]

# The libtensorflow 2.9 of @tensorflow/tfjs-node-gpu needs CUDA 11 and cuDNN 8.
# The webgpu device needs the Vulkan loader, and Node needs libatomic.
FROM nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04 AS trainer-gpu
RUN apt-get update && apt-get install -y --no-install-recommends libatomic1 libvulkan1 libegl1 && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=server /app /app
COPY --from=build /app/node_modules/@tensorflow/tfjs-node-gpu node_modules/@tensorflow/tfjs-node-gpu
RUN install -d -o 1000 -g 1000 /data /artifacts
USER 1000:1000
ENV TANDEM_HOME=/data XDG_CACHE_HOME=/data/cache TANDEM_ARTIFACTS=/artifacts NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics
ENTRYPOINT ["node", "/app/dist/tandem.js"]
CMD ["train-worker"]
