locals {
  https    = var.certificate_arn != null
  acme     = var.acme_email != null
  base_url = coalesce(var.base_url, "http://${aws_lb.this.dns_name}")

  check = { interval = 5, threshold = 2 }
  # A stopping node serves on until the load balancer must have seen enough failed checks.
  shutdown_delay_seconds = local.check.interval * (local.check.threshold + 1)
}

resource "aws_lb" "this" {
  name                       = "slugring-${var.name}"
  load_balancer_type         = local.acme ? "network" : "application"
  subnets                    = aws_subnet.balancer[*].id
  security_groups            = [aws_security_group.balancer.id]
  drop_invalid_header_fields = local.acme ? null : true
  # Each zone's address leads to every node, so it works on while that zone's node restarts.
  enable_cross_zone_load_balancing = local.acme ? true : null
  enable_deletion_protection       = var.keep_data

  depends_on = [aws_route.internet]
}

resource "aws_lb_target_group" "nodes" {
  name                 = "slugring-${var.name}"
  vpc_id               = aws_vpc.this.id
  target_type          = "ip"
  protocol             = local.acme ? "TCP" : "HTTP"
  preserve_client_ip   = local.acme ? true : null
  port                 = local.ports.http
  deregistration_delay = 30

  health_check {
    protocol            = "HTTP"
    port                = local.acme ? local.ports.plain : "traffic-port"
    path                = "/readyz"
    matcher             = "200"
    interval            = local.check.interval
    timeout             = 3
    healthy_threshold   = local.check.threshold
    unhealthy_threshold = local.check.threshold
  }
}

resource "aws_lb_target_group_attachment" "node" {
  count            = var.node_count
  target_group_arn = aws_lb_target_group.nodes.arn
  target_id        = local.nodes[count.index].address

  depends_on = [aws_subnet.nodes]
}

# The listener that every configuration has. With ACME it carries TLS to the nodes.
resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.this.arn
  protocol          = local.acme ? "TCP" : "HTTP"
  port              = local.acme ? 443 : 80

  default_action {
    type             = local.https ? "redirect" : "forward"
    target_group_arn = local.https ? null : aws_lb_target_group.nodes.arn

    dynamic "redirect" {
      for_each = local.https ? [443] : []
      content {
        protocol    = "HTTPS"
        port        = redirect.value
        status_code = "HTTP_301"
      }
    }
  }
}

resource "aws_lb_listener" "https" {
  count             = local.https ? 1 : 0
  load_balancer_arn = aws_lb.this.arn
  protocol          = "HTTPS"
  port              = 443
  ssl_policy        = "ELBSecurityPolicy-TLS13-1-2-2021-06"
  certificate_arn   = var.certificate_arn

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.nodes.arn
  }
}
