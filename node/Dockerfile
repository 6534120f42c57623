# Build from the repository's root: docker build -f node/Dockerfile -t slugring .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -o /out/slugring \
    -ldflags "-s -w -X github.com/slugring/slugring/node/internal/version.release=$VERSION" ./node/cmd/slugring
RUN mkdir -p /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/slugring /usr/local/bin/slugring
# A new volume takes its owner from the directory that it is mounted on.
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
ENV SLUGRING_DATA_DIR=/data SLUGRING_LISTEN=:8080
VOLUME /data
EXPOSE 8080 7946 7946/udp 7947
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s CMD ["/usr/local/bin/slugring", "health"]
ENTRYPOINT ["/usr/local/bin/slugring"]
CMD ["serve"]
