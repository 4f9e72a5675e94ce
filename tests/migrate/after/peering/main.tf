variable "near" {}
variable "far" {}

module "far" {
  source     = "../routes"
  region     = var.far.region
  tables     = var.far.tables
  cidr       = var.near.cidr
  connection = "PARTNER_ID"
}
