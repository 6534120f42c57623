paths:
  /api/v1/links/{slug}/try:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    post:
      operationId: tryLink
      summary: Say what a given visitor would get
      description: It counts no click and spends no visit.
      security: [{token: []}]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Trial"}
      responses:
        "200":
          description: What the visit would get.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TrialResult"}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    StartsAt:
      anyOf: [{type: integer}, {type: string, nullable: true}]
      nullable: true
      description: Written as expiresAt is. Before it, the link answers as an unknown one does.
    MaxVisits: {type: integer, nullable: true, minimum: 1, description: The redirects that the link will ever give. Then it is expired.}
    LinkPassword: {type: string, nullable: true, maxLength: 256, description: "What visitors must type. It is stored as a hash, and never returned."}
    FallbackUrl: {type: string, nullable: true, description: "Where visitors go while the link has not started, or is expired or used up."}
    QueryMode:
      type: string
      nullable: true
      enum: [append, replace, null]
      description: With forwardQuery and replace, a visitor's parameter takes the place of the destination's.
    Rules:
      type: array
      nullable: true
      maxItems: 50
      description: The first rule whose conditions all hold wins.
      items:
        type: object
        required: [if, destination]
        additionalProperties: false
        properties:
          if: {$ref: "#/components/schemas/Conditions"}
          destination: {type: string}
    Conditions:
      type: object
      description: At least one. One value of each list must fit, and a list has 1 to 250.
      additionalProperties: false
      properties:
        system: {type: array, items: {type: string, enum: [ios, android, windows, macos, linux, chromeos]}}
        device: {type: array, items: {type: string, enum: [mobile, tablet, desktop]}}
        browser:
          type: array
          items:
            type: string
            enum: [chrome, safari, firefox, edge, opera, operamini, samsung, android, ie, vivaldi, silk, falkon, nintendo,
              yandex, huawei, miui, uc, duckduckgo, facebook, instagram, tiktok, curl, wget, httpie]
        language: {type: array, items: {type: string}, description: The visitor's first preference. de covers de-AT.}
        country: {type: array, items: {type: string}, description: Two-letter codes. It needs --country-db or --country-header.}
        network: {type: array, items: {type: string}, description: Addresses or CIDR ranges.}
        query: {type: object, additionalProperties: {type: string}, description: "Parameters that the visit must all have. The value * is any value."}
        after: {anyOf: [{type: integer}, {type: string}], description: From this time on.}
        before: {anyOf: [{type: integer}, {type: string}]}
    Split:
      type: array
      nullable: true
      maxItems: 20
      description: Shares out the visits that no rule takes. A visitor's variant follows from their address and User-Agent.
      items:
        type: object
        required: [destination, weight]
        additionalProperties: false
        properties:
          destination: {type: string}
          weight: {type: integer, minimum: 1, maximum: 10000}
    Card:
      type: object
      nullable: true
      description: What link previewers get in place of a redirect. It is public, also for a link with a password.
      additionalProperties: false
      properties:
        title: {type: string, maxLength: 200}
        description: {type: string, maxLength: 500}
        imageUrl: {type: string}
    Behaviour:
      type: object
      description: The options that are not set are absent.
      properties:
        startsAt: {type: string, format: date-time}
        maxVisits: {type: integer, minimum: 1}
        visitsLeft: {type: integer, minimum: 0, description: Absent too while too few replicas of the counter answer.}
        hasPassword: {type: boolean}
        fallbackUrl: {type: string}
        rules: {$ref: "#/components/schemas/Rules"}
        split: {$ref: "#/components/schemas/Split"}
        card: {$ref: "#/components/schemas/Card"}
        queryMode: {type: string, enum: [append, replace]}
    Trial:
      type: object
      additionalProperties: false
      properties:
        userAgent: {type: string}
        system: {type: string, description: "Overrides what userAgent says, as device and browser do."}
        device: {type: string}
        browser: {type: string}
        language: {type: string, description: As in Accept-Language.}
        country: {type: string, description: "By default, that of address."}
        address: {type: string}
        query: {type: string, description: "Such as src=qr&ref=mail."}
        time: {anyOf: [{type: integer}, {type: string}], description: "By default, now."}
        changes: {$ref: "#/components/schemas/Edit"}
    TrialResult:
      type: object
      required: [outcome]
      properties:
        outcome: {type: string, enum: [redirect, fallback, card, button, notStarted, expired, usedUp, blocked]}
        destination: {type: string}
        rule: {type: integer, description: "The index, from 0, of the rule that chose the destination."}
        variant: {type: integer, description: "The index, from 0, of the variant."}
        needsPassword: {type: boolean}
