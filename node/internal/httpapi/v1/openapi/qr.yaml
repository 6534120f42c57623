paths:
  /api/v1/links/{slug}/qr.png:
    parameters:
      - $ref: "#/components/parameters/Slug"
    get:
      operationId: getQRCodePNG
      summary: A short link's QR code, as PNG
      parameters:
        - name: size
          in: query
          description: Width and height in pixels.
          schema: {type: integer, minimum: 128, maximum: 2048, default: 512}
      responses:
        "200":
          description: Black on white, with its margin.
          content:
            image/png: {}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}/qr.svg:
    parameters:
      - $ref: "#/components/parameters/Slug"
    get:
      operationId: getQRCodeSVG
      summary: A short link's QR code, as SVG
      responses:
        "200":
          description: Black on white, with its margin.
          content:
            image/svg+xml: {}
        default: {$ref: "#/components/responses/Problem"}
