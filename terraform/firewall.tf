locals {
  cluster_ports = {
    gossip-tcp = { protocol = "tcp", port = local.ports.gossip }
    gossip-udp = { protocol = "udp", port = local.ports.gossip }
    peer       = { protocol = "tcp", port = local.ports.peer }
  }
  user_ports = local.https || local.acme ? [80, 443] : [80]
  # The plain port is the one below the HTTP port.
  lowest_node_port = local.acme ? local.ports.plain : local.ports.http
}

resource "aws_security_group" "nodes" {
  name   = "slugring-${var.name}-nodes"
  vpc_id = aws_vpc.this.id
}

resource "aws_security_group" "balancer" {
  name   = "slugring-${var.name}-balancer"
  vpc_id = aws_vpc.this.id
}

resource "aws_vpc_security_group_ingress_rule" "users" {
  for_each = {
    for pair in setproduct(var.user_cidrs, local.user_ports) : "${pair[0]}:${pair[1]}" => { cidr = pair[0], port = pair[1] }
  }
  security_group_id = aws_security_group.balancer.id
  cidr_ipv4         = each.value.cidr
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port
}

resource "aws_vpc_security_group_egress_rule" "balancer" {
  security_group_id            = aws_security_group.balancer.id
  referenced_security_group_id = aws_security_group.nodes.id
  ip_protocol                  = "tcp"
  from_port                    = local.lowest_node_port
  to_port                      = local.ports.http
}

resource "aws_vpc_security_group_ingress_rule" "http" {
  security_group_id            = aws_security_group.nodes.id
  referenced_security_group_id = aws_security_group.balancer.id
  ip_protocol                  = "tcp"
  from_port                    = local.lowest_node_port
  to_port                      = local.ports.http
}

resource "aws_vpc_security_group_ingress_rule" "cluster" {
  for_each                     = local.cluster_ports
  security_group_id            = aws_security_group.nodes.id
  referenced_security_group_id = aws_security_group.nodes.id
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_egress_rule" "cluster" {
  for_each                     = local.cluster_ports
  security_group_id            = aws_security_group.nodes.id
  referenced_security_group_id = aws_security_group.nodes.id
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_ingress_rule" "metrics" {
  for_each          = var.metrics_cidrs
  security_group_id = aws_security_group.nodes.id
  cidr_ipv4         = each.value
  ip_protocol       = "tcp"
  from_port         = local.ports.metrics
  to_port           = local.ports.metrics
}

resource "aws_vpc_security_group_egress_rule" "https" {
  description       = "S3, Systems Manager, CloudWatch, packages, ACME, single sign-on and webhooks"
  security_group_id = aws_security_group.nodes.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}
