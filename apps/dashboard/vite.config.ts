import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const server = 'http://127.0.0.1:4180';

export default defineConfig({
  root: import.meta.dirname,
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  logLevel: 'warn',
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // The libs' index files also reach modules for Node, which the page never uses and the bundle drops.
    rolldownOptions: {
      external: [/^node:/],
      treeshake: { moduleSideEffects: (id, isExternal) => !isExternal && !id.includes('/libs/') },
    },
  },
  server: { proxy: { '/trpc': server, '/session': server, '/artifacts': server } },
});
