# docs/CONTRIBUTING.md says how a release is made. Two variables are optional:
#   IMAGE        the image's name, with its registry
#   MAINTAINER   the packages' "Name <address>"
version: 2
project_name: slugring

builds:
  - main: ./node/cmd/slugring
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-buildvcs=false, -trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/node/internal/server/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files:
      - README.md
      - docs/*
      - {src: node/deploy/*.*, dst: node/deploy, strip_parent: true}
      - {src: node/internal/cli/completion/slugring.*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    # GitHub would rename a release candidate's file that has a tilde, and its checksum would then name no file.
    file_name_template: '{{ replace .ConventionalFileName "~" "-" }}'
    description: URL shortener that runs as a cluster of identical nodes
    maintainer: '{{ envOrDefault "MAINTAINER" "" }}'
    section: web
    dependencies: [ca-certificates]
    contents:
      - {src: node/deploy/slugring.service, dst: /usr/lib/systemd/system/slugring.service}
      - {src: node/deploy/package/env, dst: /etc/slugring/env, type: config|noreplace, file_info: {mode: 0600}}
      - {src: node/internal/cli/completion/slugring.bash, dst: /usr/share/bash-completion/completions/slugring}
      - {src: node/internal/cli/completion/slugring.fish, dst: /usr/share/fish/vendor_completions.d/slugring.fish}
      - {src: node/internal/cli/completion/slugring.zsh, dst: /usr/share/zsh/vendor-completions/_slugring, packager: deb}
      - {src: node/internal/cli/completion/slugring.zsh, dst: /usr/share/zsh/site-functions/_slugring, packager: rpm}
      - {src: node/deploy/alerts.yml, dst: /usr/share/slugring/alerts.yml}
      - {src: node/deploy/dashboard.json, dst: /usr/share/slugring/dashboard.json}
      - {src: README.md, dst: /usr/share/doc/slugring/README.md}
      - {src: docs/*, dst: /usr/share/doc/slugring/docs/}
    scripts:
      postinstall: node/deploy/package/postinstall.sh
      preremove: node/deploy/package/preremove.sh
    overrides:
      deb: {dependencies: [ca-certificates, passwd]}
      rpm: {dependencies: [ca-certificates, /usr/sbin/useradd]}

# The image is the one that the compose file builds. Its Dockerfile cross-compiles, so it needs no emulator.
dockers:
  - &image
    goarch: amd64
    use: buildx
    dockerfile: node/Dockerfile
    extra_files: [go.mod, go.sum, keyspace, ring, kv, node]
    image_templates: ['{{ envOrDefault "IMAGE" "slugring" }}:{{ .Version }}-amd64']
    build_flag_templates:
      - --platform=linux/amd64
      - &version --build-arg=VERSION=v{{ .Version }}
      - &revision --label=org.opencontainers.image.revision={{ .FullCommit }}
      # With an attestation the image would be a list, which a manifest cannot hold.
      - &plain --provenance=false
  - <<: *image
    goarch: arm64
    image_templates: ['{{ envOrDefault "IMAGE" "slugring" }}:{{ .Version }}-arm64']
    build_flag_templates: [--platform=linux/arm64, *version, *revision, *plain]

docker_manifests:
  - name_template: '{{ envOrDefault "IMAGE" "slugring" }}:{{ .Version }}'
    image_templates: &platforms
      - '{{ envOrDefault "IMAGE" "slugring" }}:{{ .Version }}-amd64'
      - '{{ envOrDefault "IMAGE" "slugring" }}:{{ .Version }}-arm64'
  - name_template: '{{ envOrDefault "IMAGE" "slugring" }}:latest'
    image_templates: *platforms
    skip_push: auto # not for a release candidate

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
