paths:
  /debug/pprof/{profile}:
    get:
      operationId: getProfile
      summary: A Go profile of this node
      security: [{token: []}]
      parameters:
        - {name: profile, in: path, required: true, schema: {type: string}, description: "profile (CPU), heap, allocs, goroutine, mutex or trace."}
        - {name: seconds, in: query, schema: {type: integer}, description: How long to record; at most 30 for a trace. A mutex profile records only for this long.}
        - {name: debug, in: query, schema: {type: integer}, description: 1 or 2 for text.}
      responses:
        "200":
          description: Input for `go tool pprof` or `go tool trace`. Admin only.
          content:
            application/octet-stream: {}
            text/plain: {}
        default:
          description: A refusal.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
            text/plain: {}
