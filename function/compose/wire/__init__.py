"""Between Crossplane's protobuf messages and the planner's values."""
