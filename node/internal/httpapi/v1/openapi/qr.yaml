paths:
  /api/v1/links/{slug}/qr.png:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: getQRCodePNG
      summary: A short link's QR code, as PNG
      parameters:
        - name: size
          in: query
          description: Width and height in pixels.
          schema: {type: integer, minimum: 128, maximum: 2048, default: 512}
        - $ref: "#/components/parameters/QRSource"
        - $ref: "#/components/parameters/QRColor"
        - $ref: "#/components/parameters/QRBackground"
      responses:
        "200":
          description: The code, with its margin.
          content:
            image/png: {}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}/qr.svg:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: getQRCodeSVG
      summary: A short link's QR code, as SVG
      parameters:
        - $ref: "#/components/parameters/QRSource"
        - $ref: "#/components/parameters/QRColor"
        - $ref: "#/components/parameters/QRBackground"
      responses:
        "200":
          description: The code, with its margin.
          content:
            image/svg+xml: {}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    QRSource: {name: src, in: query, description: "Adds ?src= to the short link in the code, so that statistics and rules can tell scans.", schema: {type: string, maxLength: 63}}
    QRColor: {name: color, in: query, description: "Hexadecimal, and much darker than the background.", schema: {type: string, default: "000000"}}
    QRBackground: {name: background, in: query, description: "Hexadecimal, or transparent.", schema: {type: string, default: ffffff}}
