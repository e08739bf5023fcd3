import { globSync } from 'node:fs';
import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const infrastructure = ['@prisma/*', 'pg', 'bullmq', 'ioredis', 'fastify', '@trpc/*', '@opensearch-project/*'];
const libraries = ['contracts', 'base', 'compute', 'model', 'engine', 'formats', 'platform'];

const layers = [
  { sourceTag: 'contracts', onlyDependOnLibsWithTags: [], bannedExternalImports: infrastructure },
  { sourceTag: 'base', onlyDependOnLibsWithTags: ['contracts'], bannedExternalImports: infrastructure },
  { sourceTag: 'compute', onlyDependOnLibsWithTags: ['contracts', 'base'], bannedExternalImports: infrastructure },
  {
    sourceTag: 'model',
    onlyDependOnLibsWithTags: ['contracts', 'base', 'compute', 'model'],
    bannedExternalImports: infrastructure,
  },
  { sourceTag: 'engine', onlyDependOnLibsWithTags: ['contracts', 'base', 'model', 'http'] },
  { sourceTag: 'formats', onlyDependOnLibsWithTags: ['contracts', 'base'], bannedExternalImports: infrastructure },
  { sourceTag: 'platform', onlyDependOnLibsWithTags: ['contracts', 'base', 'platform'] },
  { sourceTag: 'app', onlyDependOnLibsWithTags: libraries },
  { sourceTag: 'dashboard', onlyDependOnLibsWithTags: ['contracts', 'base', 'formats', 'app'] },
  { sourceTag: 'cli', onlyDependOnLibsWithTags: [...libraries, 'app'] },
];

// Types are most of the cost. Nx's lint of one project loads only that project's, and a lint of all loads each file once.
const own = globSync(`{apps,libs}/${process.env.NX_TASK_TARGET_PROJECT}/tsconfig.json`);
const project = own.length ? own : ['./tsconfig.json', './apps/dashboard/tsconfig.json'];

export default defineConfig(
  { ignores: ['dist', '.nx', '.cache', 'libs/store/src/generated'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', performance: 'readonly' } },
  },
  {
    files: ['{apps,libs}/*/src/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project } },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints: layers, checkDynamicDependenciesExceptions: ['@tandem/.*'] },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // An async method that implements an asynchronous interface need not await anything.
      '@typescript-eslint/require-await': 'off',
    },
  },
  {
    // These run in browsers too. Their types are Node's, which has built-ins that the browsers Vite builds for lack.
    files: ['apps/dashboard/src/**/*.{ts,tsx}', 'libs/{contracts,lists,report}/src/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        { property: 'getOrInsert' },
        { property: 'getOrInsertComputed' },
        { object: 'Error', property: 'isError' },
        { object: 'RegExp', property: 'escape' },
      ],
      'no-restricted-globals': ['error', 'Temporal', 'Float16Array'],
    },
  },
);
