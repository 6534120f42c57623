locals {
  # Nothing about a node depends on node_count, so raising it changes no node that exists.
  nodes = [for index in range(var.node_count) : {
    name    = "node${index + 1}"
    zone    = var.zones[index % 3]
    address = cidrhost(local.node_cidrs[index % 3], 10 + floor(index / 3))
  }]
  founders = slice(local.nodes, 0, 3)
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-${var.architecture}"
}

resource "aws_ebs_volume" "data" {
  count             = var.node_count
  availability_zone = local.nodes[count.index].zone
  type              = "gp3"
  size              = var.volume_gib
  encrypted         = true
  final_snapshot    = var.keep_data
  tags              = { Name = "slugring-${var.name}-${local.nodes[count.index].name}" }

  lifecycle {
    # A change of zones would otherwise replace every volume with an empty one.
    ignore_changes = [availability_zone]

    postcondition {
      condition     = self.availability_zone == local.nodes[count.index].zone
      error_message = "zones cannot change once the data volumes exist. Put the old list back."
    }
  }
}

resource "aws_instance" "node" {
  count                  = var.node_count
  ami                    = data.aws_ssm_parameter.image.insecure_value
  instance_type          = var.instance_type
  subnet_id              = aws_subnet.nodes[count.index % 3].id
  private_ip             = local.nodes[count.index].address
  vpc_security_group_ids = [aws_security_group.nodes.id]
  iam_instance_profile   = aws_iam_instance_profile.node.name
  # For calls out to AWS, in place of three NAT gateways. The security group lets nothing in through it.
  associate_public_ip_address = true

  user_data = templatefile("${path.module}/templates/boot.sh", {
    node      = local.nodes[count.index]
    volume    = replace(aws_ebs_volume.data[count.index].id, "-", "")
    log_group = aws_cloudwatch_log_group.this.name
    install   = local.install_command
  })

  metadata_options {
    http_tokens = "required"
  }

  root_block_device {
    encrypted = true
  }

  tags = {
    Name               = "slugring-${var.name}-${local.nodes[count.index].name}"
    "slugring:node-of" = var.name
  }

  lifecycle {
    # Each of these would stop every node at once. Replace nodes one by one to apply them.
    ignore_changes = [ami, instance_type, user_data, associate_public_ip_address]

    # User data names the volume, and runs only at first boot.
    replace_triggered_by = [aws_ebs_volume.data[count.index].id]
  }

  depends_on = [
    aws_route.internet,
    aws_vpc_security_group_egress_rule.https,
    aws_iam_role_policy.node,
    aws_s3_object.install,
  ]
}

resource "aws_volume_attachment" "data" {
  count                          = var.node_count
  instance_id                    = aws_instance.node[count.index].id
  volume_id                      = aws_ebs_volume.data[count.index].id
  device_name                    = "/dev/sdf"
  stop_instance_before_detaching = true
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/slugring/${var.name}"
  retention_in_days = var.log_retention_days
}
