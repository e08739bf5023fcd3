#!/usr/bin/env bash
# Builds @tensorflow/tfjs-node-gpu against conda-forge's CPU libtensorflow, so that the `tensorflow` device can be
# tested where the package's own download of libtensorflow is out of reach. Needs micromamba and a C++ compiler.
# That library wants a newer libstdc++ than Debian 12 has. If Node's is too old for it, the script prints the one to name in
# LD_PRELOAD. Otherwise it prints nothing, since conda-forge's may be older than the one that Node needs.
set -euo pipefail
cd "$(dirname "$0")/.."
package=node_modules/@tensorflow/tfjs-node-gpu
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tandem/libtensorflow

loads() {
  node -e "require('./$package')" 2>/dev/null && return
  LD_PRELOAD=$prefix/lib/libstdc++.so.6 node -e "require('./$package')" && echo "$prefix/lib/libstdc++.so.6"
}

loads 2>/dev/null && exit
[ -d "$prefix" ] || micromamba create -y -q -p "$prefix" --override-channels -c conda-forge 'libtensorflow=2.19.1=cpu*' >&2
npm install --ignore-scripts --no-save >&2
mkdir -p "$package/deps"
ln -sfn "$prefix/lib" "$package/deps/lib"
ln -sfn "$prefix/include" "$package/deps/include"
node_prefix=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
(cd "$package" && npx --no-install node-pre-gyp rebuild --nodedir="$node_prefix" --loglevel=error >/dev/null)
loads
