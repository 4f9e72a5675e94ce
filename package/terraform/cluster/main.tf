# In the cluster's account: the roles of the function and of ACK, and ACK's EC2 controller.

terraform {
  required_version = ">= 1.7"
  required_providers {
    aws  = { source = "hashicorp/aws", version = "~> 6.0" }
    helm = { source = "hashicorp/helm", version = "~> 3.0" }
  }
}

locals {
  irsa   = var.oidc_provider_arn != null
  issuer = local.irsa ? split(":oidc-provider/", var.oidc_provider_arn)[1] : ""

  # Each key is also the name of a policy in package/iam.
  service_accounts = {
    function = { namespace = var.crossplane_namespace, name = "function-vpc-peering" }
    ack      = { namespace = var.ack_namespace, name = "ack-ec2-controller" }
  }

  irsa_trust = { for party, account in local.service_accounts : party => jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Federated = var.oidc_provider_arn }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = { StringEquals = {
        "${local.issuer}:aud" = "sts.amazonaws.com"
        "${local.issuer}:sub" = "system:serviceaccount:${account.namespace}:${account.name}"
      } }
    }]
  }) }

  pod_identity_trust = { for party, account in local.service_accounts : party => jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = { StringEquals = {
        "aws:RequestTag/eks-cluster-name"           = var.cluster_name
        "aws:RequestTag/kubernetes-namespace"       = account.namespace
        "aws:RequestTag/kubernetes-service-account" = account.name
      } }
    }]
  }) }
}

resource "aws_iam_role" "this" {
  for_each           = local.service_accounts
  name               = "${var.cluster_name}-vpc-peering-${each.key}"
  assume_role_policy = local.irsa ? local.irsa_trust[each.key] : local.pod_identity_trust[each.key]
}

resource "aws_iam_role_policy" "this" {
  for_each = local.service_accounts
  name     = "vpc-peering"
  role     = aws_iam_role.this[each.key].name
  policy   = file("${path.module}/../../iam/${each.key}.json")
}

resource "aws_eks_pod_identity_association" "this" {
  for_each        = { for party, account in local.service_accounts : party => account if !local.irsa }
  cluster_name    = var.cluster_name
  namespace       = each.value.namespace
  service_account = each.value.name
  role_arn        = aws_iam_role.this[each.key].arn
}

resource "helm_release" "ack" {
  name             = "ack-ec2-controller"
  namespace        = var.ack_namespace
  create_namespace = true
  repository       = var.ack_chart_repository
  chart            = "ec2-chart"
  version          = var.ack_chart_version

  values = concat([
    file("${path.module}/../../install/ack-values.yaml"),
    yamlencode({
      aws = { region = var.region }
      serviceAccount = {
        name        = local.service_accounts.ack.name
        annotations = local.irsa ? { "eks.amazonaws.com/role-arn" = aws_iam_role.this["ack"].arn } : {}
      }
    }),
  ], var.ack_values)

  # A pod gets its credentials only if the association is there when it starts.
  depends_on = [aws_eks_pod_identity_association.this, aws_iam_role_policy.this]
}
