#!/usr/bin/env bash
# Installs Tandem outside the checkout and uses it: tools/check-package.sh [TARBALL | GIT_URL]
# Without an argument it packs the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; } || true; rm -rf "$work"' EXIT
source=${1:-$work/$(cd "$checkout" && npm pack --silent --pack-destination "$work" | tail -n 1)}

cd "$work"
echo '{ "type": "module" }' >package.json
ONNXRUNTIME_NODE_INSTALL=skip npm install --allow-git=root --loglevel=error --no-audit --no-fund "$source" typescript@7 @types/node@26
export TANDEM_HOME=$work/home PATH=$work/node_modules/.bin:$PATH

tandem up --port 0 >up.log &
server=$!
until grep -q Dashboard up.log; do kill -0 "$server" && sleep 0.2 || exit 1; done
url=$(grep -om1 'http://[0-9.:]*' up.log)
tandem import sample node_modules/tandem/examples/sample
tandem tune sample --budget 0.05 --promote always | tail -n 1
node -e '
  const get = async (path) => (await fetch(process.argv[1] + path)).text();
  get("/").then((page) => get(/src="([^"]+)"/.exec(page)[1])).then((code) => assert(code.includes("/trpc")));
' "$url"

# The example must compile against the package's types, and a mistake must not.
cp "$checkout/examples/client.ts" .
sed 's/limit: 3/limit: "3"/; s/id, score, passage }/id, score, passage, nothing }/' client.ts >wrong.ts
tsc --strict --skipLibCheck --module nodenext --types node client.ts wrong.ts >errors.log || true
[ "$(grep -c '^wrong.ts' errors.log) $(grep -c '^client.ts' errors.log)" = '2 0' ] || { cat errors.log; exit 1; }
TANDEM_URL=$url node client.js 'error E12' | grep vent-jam
echo "The package works, as $(id -un) on Node $(node --version)."
