name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the list of changes
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the image after the repository
        run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2 # as in .ci/deploy
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
          MAINTAINER: ${{ vars.MAINTAINER }}
      - name: Add the Helm chart
        run: |
          node/deploy/package/chart.sh "${GITHUB_REF_NAME#v}" "$IMAGE" dist
          (cd dist && sha256sum slugring-*.tgz >>checksums.txt)
          gh release upload --clobber "$GITHUB_REF_NAME" dist/slugring-*.tgz dist/checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
