paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process is alive
      responses:
        "200": {description: It is., content: {text/plain: {schema: {type: string}}}}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the node is a member, serves redirects and is not stopping
      responses:
        "200": {description: It is., content: {text/plain: {schema: {type: string}}}}
        "503": {$ref: "#/components/responses/Problem"}
