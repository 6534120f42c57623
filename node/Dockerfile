# Build from the repository's root: docker build -f node/Dockerfile -t slugring .
# It needs BuildKit, the default since Docker 23. Before that, set DOCKER_BUILDKIT=1.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
# The version defaults to the commit. Only Git's references are copied in, and git wants an objects directory beside them.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    [ -d .git ] && mkdir -p .git/objects .git/refs; \
    VERSION=${VERSION:-$(git --git-dir=.git rev-parse --quiet --verify --short=12 HEAD)}; \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -buildvcs=false -trimpath -o /out/slugring \
    -ldflags "-s -w -X github.com/slugring/slugring/node/internal/server/version.release=$VERSION" ./node/cmd/slugring
RUN mkdir -p /out/data /out/backups /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/slugring /usr/local/bin/slugring
# A new volume takes its owner from the directory that it is mounted on.
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/backups /backups
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
ENV SLUGRING_DATA_DIR=/data SLUGRING_LISTEN=:8080
VOLUME /data
EXPOSE 8080 7946 7946/udp 7947
# A new node is ready only once it has copied its share of the links.
HEALTHCHECK --interval=5s --timeout=5s --start-period=5m CMD ["/usr/local/bin/slugring", "health"]
ENTRYPOINT ["/usr/local/bin/slugring"]
CMD ["serve"]
