#!/bin/bash
# Systems Manager runs this on one node at a time, for release ${release}.
cloud-init status --wait
set -eu

# EBS resizes a volume some time after Terraform has asked it to.
device=$(findmnt --noheadings --output SOURCE /var/lib/slugring)
waits=0
until [ "$(blockdev --getsize64 "$device")" -ge $((${volume_gib} << 30)) ]; do
  if [ $((waits += 1)) -gt 60 ]; then
    echo "$device has not reached ${volume_gib} GiB in ten minutes: run the rollout again when it has"
    exit 1
  fi
  sleep 10
done
xfs_growfs /var/lib/slugring

${install}
