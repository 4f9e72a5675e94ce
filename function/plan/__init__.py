"""Pure decisions, from values to values. Nothing here imports protobuf or boto3."""
