data "aws_partition" "this" {}

resource "aws_iam_role" "node" {
  name_prefix = "slugring-${var.name}-"

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_instance_profile" "node" {
  name_prefix = "slugring-${var.name}-"
  role        = aws_iam_role.node.name
}

resource "aws_iam_role_policy_attachment" "systems_manager" {
  role       = aws_iam_role.node.name
  policy_arn = "arn:${data.aws_partition.this.partition}:iam::aws:policy/AmazonSSMManagedInstanceCore"
}

resource "aws_iam_role_policy" "node" {
  role = aws_iam_role.node.name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["ssm:GetParameter"]
        Resource = values(data.aws_ssm_parameter.secret)[*].arn
      },
      {
        # The managed policy above would let a node read every parameter of the account.
        Effect      = "Deny"
        Action      = ["ssm:GetParameter*"]
        NotResource = values(data.aws_ssm_parameter.secret)[*].arn
      },
      {
        Effect   = "Allow"
        Action   = ["s3:GetObject"]
        Resource = ["${aws_s3_bucket.releases.arn}/*"]
      },
      {
        Effect   = "Allow"
        Action   = ["logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"]
        Resource = ["${aws_cloudwatch_log_group.this.arn}:*"]
      },
      {
        # This action cannot be limited to a resource.
        Effect   = "Allow"
        Action   = ["elasticloadbalancing:DescribeTargetHealth"]
        Resource = ["*"]
      },
    ]
  })
}

locals {
  backup_path = var.backup_to == null ? "" : trimsuffix(trimprefix(var.backup_to, "s3://"), "/")
}

resource "aws_iam_role_policy" "backups" {
  count = var.backup_to == null ? 0 : 1
  role  = aws_iam_role.node.name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["s3:ListBucket", "s3:ListBucketMultipartUploads"]
        Resource = ["arn:${data.aws_partition.this.partition}:s3:::${split("/", local.backup_path)[0]}"]
      },
      {
        Effect   = "Allow"
        Action   = ["s3:PutObject", "s3:GetObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
        Resource = ["arn:${data.aws_partition.this.partition}:s3:::${local.backup_path}/*"]
      },
    ]
  })
}
