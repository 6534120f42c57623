variable "name" {
  description = "Names every resource, and the two secrets: /slugring/<name>/cluster-secret and /slugring/<name>/admin-token."
  type        = string

  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,21}[a-z0-9])?$", var.name))
    error_message = "name takes up to 23 lower-case letters, digits and inner hyphens, and starts with a letter."
  }
}

variable "region" {
  description = "AWS region."
  type        = string
}

variable "zones" {
  description = "Three availability zones of the region. Node i lives in zone i mod 3, so never reorder them."
  type        = list(string)

  validation {
    condition     = length(var.zones) == 3 && length(distinct(var.zones)) == 3
    error_message = "zones must name three different availability zones."
  }
}

variable "node_count" {
  description = "Number of nodes. Each zone holds one whole copy of the links, so a multiple of 3 loads them evenly."
  type        = number
  default     = 3

  validation {
    condition     = var.node_count >= 3 && var.node_count <= 99 && floor(var.node_count) == var.node_count
    error_message = "node_count must be a whole number from 3 to 99."
  }
}

variable "binary" {
  description = "Path of a Linux build of slugring for var.architecture. A new file is rolled out node by node."
  type        = string
  default     = "slugring"

  validation {
    condition     = fileexists(var.binary)
    error_message = "There is no such file. In terraform/, run: CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -o slugring ../node/cmd/slugring"
  }
}

variable "architecture" {
  description = "arm64 or x86_64, to match binary and instance_type. Fixed for the life of the cluster."
  type        = string
  default     = "arm64"

  validation {
    condition     = contains(["arm64", "x86_64"], var.architecture)
    error_message = "architecture must be arm64 or x86_64."
  }
}

variable "instance_type" {
  description = "A Nitro instance type. A change reaches a node only when that node is replaced."
  type        = string
  default     = "t4g.small"
}

variable "volume_gib" {
  description = "Size of each node's data volume. It can grow but not shrink."
  type        = number
  default     = 20
}

variable "join_only" {
  description = "Set it once the cluster exists. Nodes with empty volumes then wait for that cluster, and never found a second."
  type        = bool
  default     = false
}

variable "keep_data" {
  description = "Protect the load balancer from deletion, and snapshot a data volume before it is destroyed."
  type        = bool
  default     = true
}

variable "certificate_arn" {
  description = "ACM certificate for base_url's host. With it the load balancer serves HTTPS and redirects HTTP there."
  type        = string
  default     = null

  validation {
    condition     = var.certificate_arn == null || can(regex("^https://", var.base_url))
    error_message = "With a certificate, set base_url to the https:// address that it is for."
  }
}

variable "acme_email" {
  description = "Nodes get a certificate for each registered domain, behind a Network Load Balancer. Choose before the first apply."
  type        = string
  default     = null

  validation {
    condition     = var.acme_email == null || (can(regex("^[\\w.+-]+@[\\w.-]+$", var.acme_email)) && var.certificate_arn == null && can(regex("^https://", var.base_url)))
    error_message = "acme_email must be an address. It needs an https:// base_url, and no certificate_arn."
  }
}

variable "base_url" {
  description = "Prefix of short links, such as https://sho.rt. The default is the load balancer's own address."
  type        = string
  default     = null

  validation {
    condition     = var.base_url == null || can(regex("^https?://[^\\s'\"]+$", var.base_url))
    error_message = "base_url must start with http:// or https://, and hold no space or quote."
  }
}

variable "anonymous" {
  description = "Let anyone create links without a token."
  type        = bool
  default     = false
}

variable "settings" {
  description = "More flags of `slugring serve`, such as { cache-size = \"1GiB\" }. They are not kept secret."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for flag, value in var.settings : can(regex("^[a-z][a-z-]*$", flag)) && !can(regex("['\r\n]", value))])
    error_message = "Write each flag without its leading dashes, and its value with no single quote or line break."
  }

  validation {
    condition = length(setintersection(keys(var.settings), [
      "cluster-secret", "cluster-secret-file", "admin-token", "admin-token-file", "name", "zone", "advertise", "join",
      "bootstrap-expect", "data-dir", "listen", "gossip-listen", "peer-listen", "metrics-listen", "tls-cert", "tls-key",
      "anonymous", "base-url", "oidc-client-secret", "acme-email", "http-listen", "backup-to",
    ])) == 0
    error_message = "settings cannot hold a secret, a node's identity, its ports or TLS. anonymous, base_url, acme_email and backup_to are variables of their own."
  }
}

variable "secrets" {
  description = "More SecureString parameters under /slugring/<name>/. Each is named after the flag that it sets."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.secrets, ["oidc-client-secret", "viral-secret", "acme-ca"])) == 0
    error_message = "secrets may name oidc-client-secret, viral-secret and acme-ca."
  }
}

variable "backup_to" {
  description = "s3://BUCKET/PREFIX, for scheduled backups. The bucket is your own, in this region, so it outlives the cluster."
  type        = string
  default     = null

  validation {
    condition     = var.backup_to == null || can(regex("^s3://[a-z0-9.-]+(/[\\w.=-]+)*/?$", var.backup_to))
    error_message = "backup_to must be s3://BUCKET/PREFIX, with letters, digits and . _ = - in the prefix."
  }
}

variable "backup_every" {
  description = "How often a backup is taken, such as 6h or 7d."
  type        = string
  default     = "24h"

  validation {
    condition     = can(regex("^(\\d+[smhd])+$", var.backup_every))
    error_message = "backup_every must be a duration, such as 6h or 7d."
  }
}

variable "backup_keep" {
  description = "How many backups are kept."
  type        = number
  default     = 14

  validation {
    condition     = var.backup_keep >= 1 && floor(var.backup_keep) == var.backup_keep
    error_message = "backup_keep must be a whole number, 1 or more."
  }
}

variable "vpc_cidr" {
  description = "A /16 for the new VPC."
  type        = string
  default     = "10.80.0.0/16"

  validation {
    condition     = can(cidrnetmask(var.vpc_cidr)) && endswith(var.vpc_cidr, "/16")
    error_message = "vpc_cidr must be an IPv4 /16, such as 10.80.0.0/16."
  }
}

variable "user_cidrs" {
  description = "Who may reach the load balancer."
  type        = set(string)
  default     = ["0.0.0.0/0"]
}

variable "metrics_cidrs" {
  description = "Who may read /metrics on the nodes' port 7948, which asks for no token."
  type        = set(string)
  default     = []
}

variable "log_retention_days" {
  description = "How long CloudWatch keeps the logs."
  type        = number
  default     = 30
}
