#!/bin/bash
# Makes this release the running one. It restarts the node only while all nodes
# are healthy, and goes back to the last release if the node does not come up.
set -euo pipefail
umask 022
exec > >(tee -a /var/log/slugring-install.log) 2>&1
export AWS_DEFAULT_REGION=${region}

current=/opt/slugring/current
release=/opt/slugring/releases/$(sha256sum <"$0" | cut -c1-16)
previous=$(readlink "$current" || true)

download() {
  mkdir -p "$release"
  aws s3 cp --quiet ${binary_url} "$release/slugring"
  echo "${binary_sha256}  $release/slugring" | sha256sum --check --quiet
  chmod 755 "$release/slugring"
  # Catches a build for another system while the old one still runs.
  "$release/slugring" version

%{ for file, parameter in secrets ~}
  install -m 640 -g slugring /dev/null "$release/${file}"
  aws ssm get-parameter --with-decryption --name ${parameter} --query Parameter.Value --output text >"$release/${file}"
%{ endfor ~}

  cat >"$release/env" <<'END'
%{ for name, value in environment ~}
${name}='${value}'
%{ endfor ~}
END
  cat >"$release/slugring.service" <<'END'
${unit}
END
}

activate() {
  ln -sfn "$1" "$current"
  ln -sfn "$current" /etc/slugring
  ln -sfn "$current/slugring" /usr/local/bin/slugring
  cp "$current/slugring.service" /etc/systemd/system/slugring.service
  systemctl daemon-reload
  systemctl enable slugring
  systemctl restart slugring
}

ready() {
  "$current/slugring" health ${health_flags} "$@"
}

all_nodes_healthy() {
  aws elbv2 wait target-in-service --target-group-arn ${target_group}
}

if [ "$previous" = "$release" ]; then
  echo "$release is installed already"
  exit 0
fi
download

if [ -z "$previous" ] || ! ready; then
  # A node that is not serving has nothing to lose, and founders become ready only together, so do not wait.
  activate "$release"
  exit 0
fi

if ! all_nodes_healthy; then
  echo "not restarting while another node is down: mend or remove that node, then run the rollout again"
  exit 1
fi
if ! { activate "$release" && ready --wait 2m; }; then
  echo "$release did not become ready: going back to $previous"
  activate "$previous"
  exit 1
fi
find /opt/slugring/releases -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -r {} +
all_nodes_healthy
echo "$release is serving"
