#!/bin/sh
# An upgrade runs this too. On a removal dpkg passes "remove", and rpm 0. The links and the user stay.
set -e
case $1 in
remove | 0)
  if [ -d /run/systemd/system ]; then
    systemctl disable --now slugring
  fi
  ;;
esac
