paths:
  /metrics:
    get:
      operationId: getMetrics
      summary: This node's metrics, for Prometheus
      security: [{token: []}]
      responses:
        "200":
          description: Prometheus's text format. Admin only.
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Problem"}
