# A release is the binary, its settings and the versions of its secrets, all named in one install script.
# A node runs that script at first boot, and Systems Manager runs it on one node at a time when it changes.

# Read without decrypting, so that no secret reaches the state or a plan.
data "aws_ssm_parameter" "secret" {
  for_each        = setunion(["cluster-secret", "admin-token"], var.secrets)
  name            = "/slugring/${var.name}/${each.key}"
  with_decryption = false

  lifecycle {
    postcondition {
      condition     = self.type == "SecureString"
      error_message = "Create ${self.name} with --type SecureString."
    }
  }
}

locals {
  secret_flags = { for name in var.secrets : (name == "acme-ca" ? name : "${name}-file") => "/etc/slugring/${name}" }
  backup_flags = var.backup_to == null ? {} : { backup-to = var.backup_to, backup-every = var.backup_every, backup-keep = tostring(var.backup_keep) }
  # A Network Load Balancer passes connections on unread, so nobody's forwarding headers are to be believed.
  front_flags = local.acme ? { acme-email = var.acme_email, http-listen = ":${local.ports.plain}" } : { trusted-proxies = join(",", local.balancer_cidrs) }

  flags = merge({
    listen              = ":${local.ports.http}"
    gossip-listen       = ":${local.ports.gossip}"
    peer-listen         = ":${local.ports.peer}"
    metrics-listen      = ":${local.ports.metrics}"
    join                = join(",", [for node in local.founders : "${node.address}:${local.ports.gossip}"])
    bootstrap-expect    = length(local.founders)
    join-only           = var.join_only
    cluster-secret-file = "/etc/slugring/cluster-secret"
    admin-token-file    = "/etc/slugring/admin-token"
    base-url            = local.base_url
    anonymous           = var.anonymous
    shutdown-delay      = "${local.shutdown_delay_seconds}s"
    log-format          = "json"
  }, local.secret_flags, local.backup_flags, local.front_flags, var.settings)

  install_script = templatefile("${path.module}/templates/install.sh", {
    region        = var.region
    binary_url    = "s3://${aws_s3_object.binary.bucket}/${aws_s3_object.binary.key}"
    binary_sha256 = filesha256(var.binary)
    environment   = merge({ AWS_REGION = var.region }, { for flag, value in local.flags : "SLUGRING_${upper(replace(flag, "-", "_"))}" => value })
    secrets       = { for file, parameter in data.aws_ssm_parameter.secret : file => "${parameter.name}:${parameter.version}" }
    unit          = trimspace(file("${path.module}/../node/deploy/slugring.service"))
    health_flags  = "--listen ${local.flags.listen}${local.acme ? " --acme-email ${var.acme_email}" : ""}"
    target_group  = aws_lb_target_group.nodes.arn
  })

  release = substr(sha256(aws_s3_object.install.content), 0, 16)

  install_command = join(" && ", [
    "aws s3 cp --quiet --region ${var.region} s3://${aws_s3_bucket.releases.bucket}/install.sh /opt/slugring/install.sh",
    "bash /opt/slugring/install.sh",
  ])
}

resource "aws_s3_bucket" "releases" {
  bucket_prefix = "slugring-${var.name}-"
  force_destroy = true
}

resource "aws_s3_bucket_public_access_block" "releases" {
  bucket                  = aws_s3_bucket.releases.bucket
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_object" "binary" {
  bucket      = aws_s3_bucket.releases.bucket
  key         = "slugring"
  source      = var.binary
  source_hash = filesha256(var.binary)
}

resource "aws_s3_object" "install" {
  bucket  = aws_s3_bucket.releases.bucket
  key     = "install.sh"
  content = local.install_script
}

resource "aws_ssm_association" "rollout" {
  association_name = "slugring-${var.name}"
  name             = "AWS-RunShellScript"
  max_concurrency  = "1"
  max_errors       = "0"

  targets {
    key    = "tag:slugring:node-of"
    values = [var.name]
  }

  # An association runs again whenever its parameters change, as they do with the release and the size of the volumes.
  parameters = {
    commands = templatefile("${path.module}/templates/rollout.sh", {
      release    = local.release
      volume_gib = var.volume_gib
      install    = local.install_command
    })
  }

  depends_on = [aws_volume_attachment.data, aws_lb_target_group_attachment.node, aws_lb_listener.http, aws_lb_listener.https, aws_lb_listener.plain]
}
