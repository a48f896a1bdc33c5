#!/bin/sh
# Start a stack, test its web server, and end it again.
#
#   examples/stack/smoke-test.sh
#
# It needs python3. PORT chooses the first port; in one of Shepherd's worktrees the ports and the names are that worktree's own.
set -eu
cd "$(dirname "$0")"

# The first line reads like: web  port 5000  started  python3 …
entries=$(shepherd up)
trap 'shepherd down >/dev/null' EXIT
read -r web _ port _ <<END
$entries
END

shepherd wait "$web" --output 'Serving HTTP' --timeout 1m >/dev/null
shepherd run --wait -- python3 -c "
import http.client
server = http.client.HTTPConnection('127.0.0.1', $port)
server.request('GET', '/Procfile')
print('$web answers on port $port with', server.getresponse().status)"
