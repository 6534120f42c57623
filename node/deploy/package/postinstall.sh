#!/bin/sh
# This starts and restarts nothing. A node that started before it was configured would found
# a cluster of its own, and unattended upgrades could restart all nodes at once.
set -e
getent passwd slugring >/dev/null ||
  useradd --system --user-group --no-create-home --home-dir /var/lib/slugring --shell /usr/sbin/nologin slugring
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
fi
