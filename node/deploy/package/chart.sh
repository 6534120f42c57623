#!/bin/sh
# chart.sh VERSION IMAGE DIR packs the Helm chart as DIR/slugring-VERSION.tgz, with IMAGE:VERSION as its default image.
set -eu
copy=$(mktemp -d)
trap 'rm -r "$copy"' EXIT
chart=$(dirname "$0")/../helm
cp -r "$chart/." "$copy"
sed "s|^  repository: slugring\$|  repository: $2|" "$chart/values.yaml" >"$copy/values.yaml"
helm package "$copy" --version "$1" --app-version "$1" --destination "$3"
