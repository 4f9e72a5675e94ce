variable "vpcs" {
  type = map(object({ id = string, region = string, cidr = string, tables = list(string) }))
}

variable "nat" {
  type = string
}

variable "odd_key" {
  type = string
}
