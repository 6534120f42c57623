# With ACME, port 80 leads to a port of its own on the nodes, for challenges and for short links in plain HTTP.

resource "aws_lb_target_group" "plain" {
  count                = local.acme ? 1 : 0
  name_prefix          = "plain-"
  vpc_id               = aws_vpc.this.id
  target_type          = "ip"
  protocol             = "TCP"
  port                 = local.ports.plain
  preserve_client_ip   = true
  deregistration_delay = 30

  health_check {
    protocol            = "HTTP"
    path                = "/readyz"
    matcher             = "200"
    interval            = local.check.interval
    timeout             = 3
    healthy_threshold   = local.check.threshold
    unhealthy_threshold = local.check.threshold
  }
}

resource "aws_lb_target_group_attachment" "plain" {
  count            = local.acme ? var.node_count : 0
  target_group_arn = aws_lb_target_group.plain[0].arn
  target_id        = local.nodes[count.index].address

  depends_on = [aws_subnet.nodes]
}

resource "aws_lb_listener" "plain" {
  count             = local.acme ? 1 : 0
  load_balancer_arn = aws_lb.this.arn
  protocol          = "TCP"
  port              = 80

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.plain[0].arn
  }
}
