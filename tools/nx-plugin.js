// Gives each app and lib its targets, whose commands and inputs are in nx.json.
// A test folder is a project of its own, NAME-tests. Tests import libs and apps that their project's source may not, and
// as its imports those would make cycles in the graph, and inputs of everything that depends on it.
import { basename, dirname } from 'node:path';

function projectsOf(file) {
  if (basename(file) === 'project.json') return { [dirname(file)]: { targets: { lint: {}, typecheck: {} } } };
  const [kind, owner] = file.split('/');
  const name = `${owner}-tests`;
  const test = { executor: 'nx:noop', dependsOn: [`${name}:test`], cache: false, inputs: [] };
  return {
    [`${kind}/${owner}`]: { targets: { test } },
    [`${kind}/${owner}/test`]: { name, tags: ['tests', `${kind}-tests`], targets: { test: {} } },
  };
}

export const createNodes = [
  '{apps,libs}/*/{project.json,test/**/*.test.ts}',
  (files) => files.map((file) => [file, { projects: projectsOf(file) }]),
];
