#!/bin/bash
# User data: prepares an instance once, then installs the current release. It holds no secret.
set -euo pipefail

# Logs come first, so that a failure below can be read in CloudWatch.
mkdir -p /opt/slugring /var/lib/slugring /var/log/slugring /etc/logrotate.d /etc/systemd/system/slugring.service.d
cat >/opt/slugring/cloudwatch.json <<'END'
{"logs": {"logs_collected": {"files": {"collect_list": [
  {"file_path": "/var/log/slugring/node.log", "log_group_name": "${log_group}", "log_stream_name": "${node.name}"},
  {"file_path": "/var/log/slugring-install.log", "log_group_name": "${log_group}", "log_stream_name": "${node.name}/install"},
  {"file_path": "/var/log/cloud-init-output.log", "log_group_name": "${log_group}", "log_stream_name": "${node.name}/boot"}
]}}}}
END
cat >/etc/logrotate.d/slugring <<'END'
/var/log/slugring/*.log {
  daily
  rotate 3
  compress
  copytruncate
  missingok
}
END
# Another first-boot job may hold the package database for a moment.
until dnf install -y -q amazon-cloudwatch-agent logrotate; do sleep 5; done
systemctl enable --now logrotate.timer
/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl -a fetch-config -m ec2 -s -c file:/opt/slugring/cloudwatch.json

device=/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${volume}
until [ -e "$device" ]; do
  echo "waiting for the data volume to be attached"
  sleep 5
done
# Without -f, mkfs.xfs refuses a volume that holds a file system, even if blkid failed to see it.
blkid "$device" || mkfs.xfs "$device"
echo "$device /var/lib/slugring xfs noatime,nofail 0 2" >>/etc/fstab
systemctl daemon-reload
mount /var/lib/slugring

useradd --system --user-group --no-create-home --shell /sbin/nologin slugring
chown -R slugring:slugring /var/lib/slugring

cat >/etc/systemd/system/slugring.service.d/node.conf <<'END'
[Service]
Environment=SLUGRING_NAME=${node.name}
Environment=SLUGRING_ZONE=${node.zone}
Environment=SLUGRING_ADVERTISE=${node.address}
StandardOutput=append:/var/log/slugring/node.log
END

# A new role can take some seconds to be honoured.
until ${install}; do sleep 10; done
