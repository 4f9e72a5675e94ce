"""Between Crossplane's protobuf messages and a decision's values."""
